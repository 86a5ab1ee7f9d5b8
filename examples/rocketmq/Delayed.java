import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.concurrent.CountDownLatch;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyStatus;
import org.apache.rocketmq.client.consumer.listener.MessageListenerConcurrently;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.common.message.Message;

/** One message with a delay level, and one with a time of its own. */
public class Delayed {
  public static void main(String[] args) throws Exception {
    var address = args.length > 0 ? args[0] : "127.0.0.1:9876";

    var done = new CountDownLatch(2);
    var consumer = new DefaultMQPushConsumer("timeouts");
    consumer.setNamesrvAddr(address);
    consumer.setAwaitTerminationMillisWhenShutdown(5000);
    consumer.subscribe("order-timeouts", "*");
    consumer.registerMessageListener((MessageListenerConcurrently) (messages, context) -> {
      for (var message : messages) System.out.println("received: " + new String(message.getBody(), UTF_8));
      done.countDown();
      return ConsumeConcurrentlyStatus.CONSUME_SUCCESS;
    });
    consumer.start();

    var producer = new DefaultMQProducer("shop");
    producer.setNamesrvAddr(address);
    producer.start();

    var reminder = new Message("order-timeouts", "remind order 1001".getBytes(UTF_8));
    reminder.setDelayTimeLevel(1); // 1 s. Level 16 is 30 minutes.
    producer.send(reminder);

    var timeout = new Message("order-timeouts", "close order 1001".getBytes(UTF_8));
    timeout.setDeliverTimeMs(System.currentTimeMillis() + 1500); // Up to 10 years ahead.
    producer.send(timeout);

    done.await();
    producer.shutdown();
    consumer.shutdown();
  }
}
