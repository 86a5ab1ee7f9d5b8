import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.*;
import java.io.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Lends a client library to the tests, so that one JVM serves many. Each line either way is JSON. See ../rocketmq.ts.
 *
 *   in: {id, action, name, ...}        out: {id, result} or {id, error}
 *   out: {question, name, message}     in: {question, answer}
 */
abstract class Driver {
  static final Gson JSON = new Gson();

  record Sent(String topic, String tag, String keys, String body, Map<String, String> properties, JsonObject settings,
      String orderKey) {
    byte[] bytes() {
      return Base64.getDecoder().decode(body);
    }
  }

  record Key(String id, String secret) {}

  record Request(long id, String action, String name, String address, String group, Key key, String namespace,
      boolean binary, String compression, boolean orderly, boolean transactional, JsonObject settings, String topic,
      String tags, String sql, String how, List<Sent> messages, String outcome, String messageId, Long question,
      String answer) {}

  final Map<String, Object> clients = new ConcurrentHashMap<>();
  private final Map<Long, CompletableFuture<String>> questions = new ConcurrentHashMap<>();
  private final AtomicLong asked = new AtomicLong();
  private final PrintStream out = new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8);

  abstract Object producer(Request request) throws Exception;

  abstract Object consumer(Request request) throws Exception;

  abstract Object send(Object producer, Request request) throws Exception;

  abstract void close(Object client) throws Exception;

  Object act(Request request) throws Exception {
    switch (request.action()) {
      case "producer" -> clients.put(request.name(), producer(request));
      case "consumer" -> clients.put(request.name(), consumer(request));
      case "close" -> close(clients.remove(request.name()));
      case "send" -> {
        return send(clients.get(request.name()), request);
      }
      default -> throw new IllegalArgumentException("no such action: " + request.action());
    }
    return true;
  }

  /** Ends with its input, so that it cannot outlive the tests. */
  void serve() throws IOException {
    System.setOut(System.err);
    var threads = Executors.newCachedThreadPool();
    var in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      var request = JSON.fromJson(line, Request.class);
      if (request.question() != null) questions.remove(request.question()).complete(request.answer());
      else threads.execute(() -> reply(request));
    }
    Runtime.getRuntime().halt(0);
  }

  /** Blocks the client's listener until the test has decided. */
  String ask(String name, Map<String, Object> message) {
    long question = asked.incrementAndGet();
    var answer = new CompletableFuture<String>();
    questions.put(question, answer);
    out.println(JSON.toJson(Map.of("question", question, "name", name, "message", message)));
    return answer.join();
  }

  static Map<String, Object> shown(String id, String topic, String tag, String keys, byte[] body, int retries,
      Map<?, ?> properties) {
    var message = new HashMap<String, Object>(Map.of("id", id, "topic", topic, "retries", retries));
    message.put("tag", tag);
    message.put("keys", keys);
    message.put("body", Base64.getEncoder().encodeToString(body));
    message.put("properties", properties);
    return message;
  }

  /** Calls a setter for each. That reaches what only one version has, or has in another package. */
  static <T> T configure(T target, JsonObject settings) throws Exception {
    for (var setting : settings.entrySet()) {
      var setter = Arrays.stream(target.getClass().getMethods())
          .filter(method -> method.getName().equalsIgnoreCase("set" + setting.getKey()))
          .findFirst()
          .orElseThrow(() -> new NoSuchMethodException("set" + setting.getKey()));
      setter.invoke(target, JSON.fromJson(setting.getValue(), setter.getParameterTypes()[0]));
    }
    return target;
  }

  private void reply(Request request) {
    try {
      out.println(JSON.toJson(Map.of("id", request.id(), "result", act(request))));
    } catch (Throwable error) {
      var causes = new StringJoiner("\ncaused by ");
      for (var cause = error; cause != null; cause = cause.getCause()) causes.add(cause.toString());
      out.println(JSON.toJson(Map.of("id", request.id(), "error", causes.toString())));
    }
  }
}
