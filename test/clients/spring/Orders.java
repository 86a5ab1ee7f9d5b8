import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.springframework.amqp.AmqpRejectAndDontRequeueException;
import org.springframework.amqp.core.*;
import org.springframework.amqp.rabbit.annotation.EnableRabbit;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.config.SimpleRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.connection.CorrelationData;
import org.springframework.amqp.rabbit.core.RabbitAdmin;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;

/** Spring AMQP: a delayed exchange, retries through a TTL and a dead-letter exchange, and direct reply-to. */
@EnableRabbit
public class Orders {
  static final CountDownLatch handled = new CountDownLatch(2);
  static volatile long startMs;

  @Bean
  CachingConnectionFactory connections() {
    var factory = new CachingConnectionFactory(URI.create(System.getenv("AMQP_URL")));
    factory.setPublisherConfirmType(CachingConnectionFactory.ConfirmType.CORRELATED);
    return factory;
  }

  @Bean
  RabbitAdmin admin(CachingConnectionFactory connections) {
    return new RabbitAdmin(connections);
  }

  @Bean
  SimpleRabbitListenerContainerFactory rabbitListenerContainerFactory(CachingConnectionFactory connections) {
    var factory = new SimpleRabbitListenerContainerFactory();
    factory.setConnectionFactory(connections);
    factory.setErrorHandler(error -> {});
    return factory;
  }

  @Bean
  Declarables topology() {
    DirectExchange shop = ExchangeBuilder.directExchange("shop").delayed().build();
    Queue orders = QueueBuilder.durable("orders").deadLetterExchange("").deadLetterRoutingKey("waiting").build();
    Queue waiting = QueueBuilder.durable("waiting").ttl(400).deadLetterExchange("").deadLetterRoutingKey("orders").build();
    return new Declarables(shop, orders, waiting, new Queue("echo"), BindingBuilder.bind(orders).to(shop).with("close"));
  }

  @RabbitListener(queues = "orders")
  void close(Message message) {
    String name = new String(message.getBody());
    MessageProperties properties = message.getMessageProperties();
    List<Map<String, ?>> deaths = properties.getXDeathHeader();
    if (name.equals("retry") && (deaths == null || (Long) deaths.get(0).get("count") < 2))
      throw new AmqpRejectAndDontRequeueException("not yet");
    report(name.equals("retry") ? name : name + "-of-" + Math.abs(properties.getReceivedDelayLong()));
    handled.countDown();
  }

  @RabbitListener(queues = "echo")
  String echo(Message message) {
    return message.getMessageProperties().getReplyTo().startsWith(Address.AMQ_RABBITMQ_REPLY_TO) ? "direct-reply" : "reply";
  }

  static void report(Object name) {
    System.out.println(name + " " + (System.currentTimeMillis() - startMs));
  }

  static void send(RabbitTemplate template, String name, Long delayMs) throws Exception {
    var message = MessageBuilder.withBody(name.getBytes()).build();
    message.getMessageProperties().setDelayLong(delayMs);
    var confirm = new CorrelationData();
    template.send("shop", "close", message, confirm);
    if (!confirm.getFuture().get().ack()) throw new IllegalStateException("not confirmed: " + name);
  }

  public static void main(String[] args) throws Exception {
    try (var context = new AnnotationConfigApplicationContext(Orders.class)) {
      var template = new RabbitTemplate(context.getBean(CachingConnectionFactory.class));
      template.setReplyTimeout(60_000);
      startMs = System.currentTimeMillis();
      send(template, "in-40-days", 40 * 86_400_000L);
      send(template, "delay", 1000L);
      send(template, "retry", null);
      report(template.convertSendAndReceive("echo", (Object) "?"));
      handled.await();
      template.stop();
    }
  }
}
