import com.aliyun.openservices.ons.api.*;
import com.aliyun.openservices.ons.api.order.*;
import com.aliyun.openservices.ons.api.transaction.*;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;

/** Alibaba's ons-client. */
public class OnsDriver extends Driver {
  static final Map<String, TransactionStatus> OUTCOMES = Map.of(
      "commit", TransactionStatus.CommitTransaction,
      "rollback", TransactionStatus.RollbackTransaction,
      "unknown", TransactionStatus.Unknow);

  public static void main(String[] args) throws Exception {
    new OnsDriver().serve();
  }

  @Override
  Object producer(Request request) {
    var properties = properties(request);
    LocalTransactionChecker checker = message -> OUTCOMES.get(ask(request.name(), shown(message)));
    Admin producer = request.transactional() ? ONSFactory.createTransactionProducer(properties, checker)
        : request.orderly() ? ONSFactory.createOrderProducer(properties)
        : ONSFactory.createProducer(properties);
    producer.start();
    return producer;
  }

  @Override
  Object consumer(Request request) {
    if (request.orderly()) {
      var consumer = ONSFactory.createOrderedConsumer(properties(request));
      consumer.subscribe(request.topic(), request.tags(), (message, context) ->
          ask(request.name(), shown(message)).equals("done") ? OrderAction.Success : OrderAction.Suspend);
      consumer.start();
      return consumer;
    }
    var consumer = ONSFactory.createConsumer(properties(request));
    consumer.subscribe(request.topic(), request.tags(), (message, context) ->
        ask(request.name(), shown(message)).equals("done") ? Action.CommitMessage : Action.ReconsumeLater);
    consumer.start();
    return consumer;
  }

  @Override
  Object send(Object client, Request request) throws Exception {
    var sent = request.messages().get(0);
    var message = configure(new Message(sent.topic(), sent.tag(), sent.keys(), sent.bytes()), sent.settings());
    sent.properties().forEach(message::putUserProperties);
    if (client instanceof OrderProducer producer) return producer.send(message, sent.orderKey()).getMessageId();
    if (client instanceof TransactionProducer producer) {
      return producer.send(message, (_message, outcome) -> OUTCOMES.get(outcome), request.outcome()).getMessageId();
    }
    var producer = (Producer) client;
    return switch (request.how()) {
      case "sync" -> producer.send(message).getMessageId();
      case "async" -> sendAsync(producer, message).getMessageId();
      case "oneway" -> {
        producer.sendOneway(message);
        yield message.getMsgID();
      }
      default -> throw new IllegalArgumentException("no such way to send: " + request.how());
    };
  }

  static SendResult sendAsync(Producer producer, Message message) throws Exception {
    var result = new CompletableFuture<SendResult>();
    producer.sendAsync(message, new SendCallback() {
      public void onSuccess(SendResult sent) {
        result.complete(sent);
      }

      public void onException(OnExceptionContext context) {
        result.completeExceptionally(context.getException());
      }
    });
    return result.get();
  }

  @Override
  void close(Object client) {
    ((Admin) client).shutdown();
  }

  /** Without an address it would ask Alibaba for one, and it traces unless it is told not to. */
  static Properties properties(Request request) {
    var properties = new Properties();
    var key = Objects.requireNonNullElse(request.key(), new Key("guest", "guest"));
    request.settings().entrySet().forEach(setting -> properties.put(setting.getKey(), setting.getValue().getAsString()));
    properties.put(PropertyKeyConst.NAMESRV_ADDR, request.address());
    properties.put(PropertyKeyConst.MsgTraceSwitch, "false");
    properties.put(PropertyKeyConst.GROUP_ID, request.group());
    properties.put(PropertyKeyConst.AccessKey, key.id());
    properties.put(PropertyKeyConst.SecretKey, key.secret());
    if (request.namespace() != null) properties.put(PropertyKeyConst.INSTANCE_ID, request.namespace());
    return properties;
  }

  static Map<String, Object> shown(Message message) {
    var shown = shown(message.getMsgID(), message.getTopic(), message.getTag(), message.getKey(), message.getBody(),
        message.getReconsumeTimes(), message.getUserProperties());
    shown.put("startDeliverTime", message.getStartDeliverTime());
    shown.put("shardingKey", message.getShardingKey());
    return shown;
  }
}
