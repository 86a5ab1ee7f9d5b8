import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.*;

/** Lends Kafka's own clients to the tests over HTTP, so that one JVM serves them all. See ../kafka.ts. */
public class Witness {
  static final ObjectMapper JSON = new ObjectMapper();
  static final int PATIENCE_MS = 40_000;
  static final Map<String, Producer<byte[], byte[]>> OPEN_TRANSACTIONS = new ConcurrentHashMap<>();

  public static void main(String[] args) throws IOException {
    var server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.setExecutor(Executors.newFixedThreadPool(16));
    server.createContext("/", Witness::serve);
    server.start();
    System.out.println("listening at http://127.0.0.1:" + server.getAddress().getPort());
  }

  static void serve(HttpExchange exchange) throws IOException {
    int status = 200;
    Object answer;
    try {
      answer = act(exchange.getRequestURI().getPath(), JSON.readTree(exchange.getRequestBody()));
    } catch (Exception error) {
      status = 500;
      answer = error.toString();
    }
    byte[] body = JSON.writeValueAsBytes(answer);
    exchange.getResponseHeaders().set("connection", "close");
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
    exchange.close();
  }

  static Object act(String action, JsonNode request) throws Exception {
    String topic = request.get("topic").asText();
    var settings = new HashMap<String, Object>();
    settings.put("bootstrap.servers", "127.0.0.1:" + request.get("port").asInt());
    settings.put("retry.backoff.ms", 20);
    settings.put("enable.metrics.push", false);
    return switch (action) {
      case "/produce" -> produce(settings, topic, request);
      case "/consume" -> consume(settings, topic);
      case "/commit" -> {
        try (var producer = OPEN_TRANSACTIONS.remove(topic)) {
          producer.commitTransaction();
          yield true;
        }
      }
      default -> {
        try (var admin = Admin.create(settings)) {
          yield administer(admin, action, topic, request);
        }
      }
    };
  }

  static Object produce(Map<String, Object> settings, String topic, JsonNode request) throws Exception {
    String transaction = request.path("transaction").asText();
    settings.put("compression.type", request.get("compression").asText());
    if (!transaction.isEmpty()) settings.put("transactional.id", UUID.randomUUID().toString());
    var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
    try {
      if (!transaction.isEmpty()) {
        producer.initTransactions();
        producer.beginTransaction();
      }
      var sent = new ArrayList<Future<RecordMetadata>>();
      for (var given : request.get("records")) {
        Integer partition = given.has("partition") ? given.get("partition").asInt() : null;
        var record = new ProducerRecord<>(topic, partition, bytes(given.path("key")), bytes(given.path("value")));
        for (var header : given.path("headers")) record.headers().add(header.get(0).asText(), bytes(header.get(1)));
        sent.add(producer.send(record));
      }
      var places = new ArrayList<Object>();
      for (var each : sent) places.add(Map.of("partition", each.get().partition(), "offset", each.get().offset()));
      switch (transaction) {
        case "commit" -> producer.commitTransaction();
        case "abort" -> producer.abortTransaction();
        case "open" -> OPEN_TRANSACTIONS.put(topic, producer);
      }
      return places;
    } finally {
      if (OPEN_TRANSACTIONS.get(topic) != producer) producer.close();
    }
  }

  static Object consume(Map<String, Object> settings, String topic) throws TimeoutException {
    settings.put("isolation.level", "read_committed");
    settings.put("auto.offset.reset", "earliest");
    settings.put("fetch.max.wait.ms", 10);
    var records = new ArrayList<ConsumerRecord<byte[], byte[]>>();
    try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      var partitions = consumer.partitionsFor(topic).stream().map(each -> new TopicPartition(topic, each.partition())).toList();
      consumer.assign(partitions);
      var ends = consumer.endOffsets(partitions);
      long deadline = System.currentTimeMillis() + PATIENCE_MS;
      while (partitions.stream().anyMatch(each -> consumer.position(each) < ends.get(each))) {
        if (System.currentTimeMillis() > deadline) throw new TimeoutException("the end of " + topic + " was not reached");
        consumer.poll(Duration.ofMillis(20)).forEach(records::add);
      }
    }
    records.sort(Comparator.comparingInt(ConsumerRecord::partition));
    return records.stream().map(Witness::show).toList();
  }

  static Object show(ConsumerRecord<byte[], byte[]> record) {
    var headers = new ArrayList<Object>();
    for (var header : record.headers()) headers.add(Arrays.asList(header.key(), text(header.value())));
    var shown = new HashMap<String, Object>(Map.of("partition", record.partition(), "timestamp", record.timestamp(), "headers", headers));
    shown.put("key", text(record.key()));
    shown.put("value", text(record.value()));
    return shown;
  }

  static Object administer(Admin admin, String action, String topic, JsonNode request) throws Exception {
    switch (action) {
      case "/create" -> {
        var configs = new HashMap<String, String>();
        for (var config : request.get("configs").properties()) configs.put(config.getKey(), config.getValue().asText());
        admin.createTopics(List.of(new NewTopic(topic, request.get("partitions").asInt(), (short) 1).configs(configs))).all().get();
        return true;
      }
      case "/remove" -> {
        var before = RecordsToDelete.beforeOffset(request.get("offset").asLong());
        admin.deleteRecords(Map.of(new TopicPartition(topic, 0), before)).all().get();
        return true;
      }
      case "/describe" -> {
        return describe(admin, request.get("group").asText(), topic);
      }
      default -> throw new IllegalArgumentException(action);
    }
  }

  static Object describe(Admin admin, String group, String topic) throws Exception {
    var latest = new HashMap<TopicPartition, OffsetSpec>();
    for (var each : admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic).partitions()) {
      latest.put(new TopicPartition(topic, each.partition()), OffsetSpec.latest());
    }
    var committed = admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get();
    long lag = 0;
    for (var end : admin.listOffsets(latest).all().get().entrySet()) {
      var offset = committed.get(end.getKey());
      lag += end.getValue().offset() - (offset == null ? 0 : offset.offset());
    }
    var members = admin.describeConsumerGroups(List.of(group)).all().get().get(group).members();
    return Map.of("lag", lag, "members", members.stream().map(each -> each.assignment().topicPartitions().size()).toList());
  }

  static byte[] bytes(JsonNode text) {
    return text.isTextual() ? text.asText().getBytes(ISO_8859_1) : null;
  }

  static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, ISO_8859_1);
  }
}
