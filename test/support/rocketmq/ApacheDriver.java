import java.util.*;
import java.util.concurrent.*;
import org.apache.rocketmq.acl.common.*;
import org.apache.rocketmq.client.ClientConfig;
import org.apache.rocketmq.client.consumer.*;
import org.apache.rocketmq.client.consumer.listener.*;
import org.apache.rocketmq.client.consumer.rebalance.AllocateMessageQueueAveragely;
import org.apache.rocketmq.client.producer.*;
import org.apache.rocketmq.common.message.*;
import org.apache.rocketmq.remoting.RPCHook;
import org.apache.rocketmq.remoting.protocol.*;

/** Apache's rocketmq-client. It uses only what 4.9 and 5.x have in common, so that one class runs with both. */
@SuppressWarnings("deprecation")
public class ApacheDriver extends Driver {
  static final Map<String, LocalTransactionState> OUTCOMES = Map.of(
      "commit", LocalTransactionState.COMMIT_MESSAGE,
      "rollback", LocalTransactionState.ROLLBACK_MESSAGE,
      "unknown", LocalTransactionState.UNKNOW);

  final Map<String, SendResult> results = new ConcurrentHashMap<>();

  public static void main(String[] args) throws Exception {
    new ApacheDriver().serve();
  }

  @Override
  synchronized Object producer(Request request) throws Exception {
    // The one way to choose that both versions have. It is read when a producer is made.
    System.setProperty("rocketmq.message.compressType", Objects.requireNonNullElse(request.compression(), "ZLIB"));
    var producer = request.transactional()
        ? transactional(request)
        : new DefaultMQProducer(request.group(), hook(request));
    aim(producer, request).start();
    return producer;
  }

  DefaultMQProducer transactional(Request request) {
    var producer = new TransactionMQProducer(request.group(), hook(request));
    producer.setTransactionListener(new TransactionListener() {
      public LocalTransactionState executeLocalTransaction(Message message, Object outcome) {
        return OUTCOMES.get(outcome);
      }

      public LocalTransactionState checkLocalTransaction(MessageExt message) {
        var shown = shown(message);
        // Here the library has the producer's id under this name, and the broker's as the message id.
        shown.put("id", message.getTransactionId());
        return OUTCOMES.get(ask(request.name(), shown));
      }
    });
    return producer;
  }

  @Override
  Object consumer(Request request) throws Exception {
    var consumer = new DefaultMQPushConsumer(request.group(), hook(request), new AllocateMessageQueueAveragely());
    aim(consumer, request);
    if (request.sql() == null) consumer.subscribe(request.topic(), request.tags());
    else consumer.subscribe(request.topic(), MessageSelector.bySql(request.sql()));
    if (request.orderly()) {
      consumer.registerMessageListener((MessageListenerOrderly) (messages, context) ->
          ask(request.name(), shown(messages.get(0))).equals("done")
              ? ConsumeOrderlyStatus.SUCCESS
              : ConsumeOrderlyStatus.SUSPEND_CURRENT_QUEUE_A_MOMENT);
    } else {
      consumer.registerMessageListener((MessageListenerConcurrently) (messages, context) -> {
        var answer = ask(request.name(), shown(messages.get(0)));
        if (answer.startsWith("level ")) context.setDelayLevelWhenNextConsume(Integer.parseInt(answer.substring(6)));
        return answer.equals("done")
            ? ConsumeConcurrentlyStatus.CONSUME_SUCCESS
            : ConsumeConcurrentlyStatus.RECONSUME_LATER;
      });
    }
    consumer.start();
    return consumer;
  }

  @Override
  Object send(Object client, Request request) throws Exception {
    var producer = (DefaultMQProducer) client;
    var messages = new ArrayList<Message>();
    for (var sent : request.messages()) messages.add(message(sent));
    var message = messages.get(0);
    var orderKey = request.messages().get(0).orderKey();
    MessageQueueSelector byKey = (queues, _message, key) -> queues.get(Math.floorMod(key.hashCode(), queues.size()));
    var result = switch (request.how()) {
      case "sync" -> orderKey == null ? producer.send(message) : producer.send(message, byKey, orderKey);
      case "batch" -> producer.send(messages);
      case "transaction" -> producer.sendMessageInTransaction(message, request.outcome());
      case "async" -> sendAsync(producer, message);
      case "oneway" -> {
        producer.sendOneway(message);
        yield null;
      }
      default -> throw new IllegalArgumentException("no such way to send: " + request.how());
    };
    if (result == null) return MessageClientIDSetter.getUniqID(message);
    if (result.getSendStatus() != SendStatus.SEND_OK) throw new IllegalStateException(result.toString());
    results.put(result.getMsgId(), result);
    return result.getMsgId();
  }

  static SendResult sendAsync(DefaultMQProducer producer, Message message) throws Exception {
    var result = new CompletableFuture<SendResult>();
    producer.send(message, new SendCallback() {
      public void onSuccess(SendResult sent) {
        result.complete(sent);
      }

      public void onException(Throwable error) {
        result.completeExceptionally(error);
      }
    });
    return result.get();
  }

  @Override
  Object act(Request request) throws Exception {
    return switch (request.action()) {
      case "rewind" -> rewind((DefaultMQPushConsumer) clients.get(request.name()), request.topic());
      case "recall" -> recall(clients.get(request.name()), results.get(request.messageId()));
      default -> super.act(request);
    };
  }

  static long rewind(DefaultMQPushConsumer consumer, String topic) throws Exception {
    return consumer.searchOffset(consumer.fetchSubscribeMessageQueues(topic).iterator().next(), 0);
  }

  /** By reflection, because 4.9 has no such calls. */
  static Object recall(Object producer, SendResult sent) throws Exception {
    var handle = SendResult.class.getMethod("getRecallHandle").invoke(sent);
    return DefaultMQProducer.class.getMethod("recallMessage", String.class, String.class)
        .invoke(producer, sent.getMessageQueue().getTopic(), handle);
  }

  @Override
  void close(Object client) {
    if (client instanceof DefaultMQProducer producer) producer.shutdown();
    else ((DefaultMQPushConsumer) client).shutdown();
  }

  /** With an address, a client does not ask the web for one. With a name, it has connections of its own. */
  static <T extends ClientConfig> T aim(T client, Request request) throws Exception {
    client.setNamesrvAddr(Objects.requireNonNull(request.address()));
    client.setInstanceName(request.name());
    client.setNamespace(request.namespace());
    return configure(client, request.settings());
  }

  static RPCHook hook(Request request) {
    var key = request.key();
    var signer = key == null ? null : new AclClientRPCHook(new SessionCredentials(key.id(), key.secret()));
    if (!request.binary()) return signer;
    // What -Drocketmq.serialize.type=ROCKETMQ does for a whole JVM.
    return new RPCHook() {
      public void doBeforeRequest(String address, RemotingCommand command) {
        command.setSerializeTypeCurrentRPC(SerializeType.ROCKETMQ);
        if (signer != null) signer.doBeforeRequest(address, command);
      }

      public void doAfterResponse(String address, RemotingCommand command, RemotingCommand response) {}
    };
  }

  static Message message(Sent sent) throws Exception {
    var message = new Message(sent.topic(), sent.tag(), sent.keys(), sent.bytes());
    sent.properties().forEach(message::putUserProperty);
    return configure(message, sent.settings());
  }

  static Map<String, Object> shown(MessageExt message) {
    var shown = shown(message.getMsgId(), message.getTopic(), message.getTags(), message.getKeys(), message.getBody(),
        message.getReconsumeTimes(), message.getProperties());
    shown.put("flag", message.getFlag());
    return shown;
  }
}
