import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.concurrent.CountDownLatch;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.consumer.listener.ConsumeOrderlyStatus;
import org.apache.rocketmq.client.consumer.listener.MessageListenerOrderly;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.client.producer.selector.SelectMessageQueueByHash;
import org.apache.rocketmq.common.message.Message;

/** The steps of an order arrive in sequence, although the second fails once. */
public class Ordered {
  public static void main(String[] args) throws Exception {
    var address = args.length > 0 ? args[0] : "127.0.0.1:9876";
    var steps = new String[] {"placed", "paid", "shipped"};

    var producer = new DefaultMQProducer("shop");
    producer.setNamesrvAddr(address);
    producer.start();
    for (var step : steps) {
      // Messages with the same argument go to the same queue, and keep their order.
      var message = new Message("order-steps", step, ("order 1001 " + step).getBytes(UTF_8));
      producer.send(message, new SelectMessageQueueByHash(), 1001);
    }
    producer.shutdown();

    var done = new CountDownLatch(steps.length);
    var consumer = new DefaultMQPushConsumer("tracking");
    consumer.setNamesrvAddr(address);
    consumer.setAwaitTerminationMillisWhenShutdown(5000);
    consumer.subscribe("order-steps", "*");
    consumer.registerMessageListener((MessageListenerOrderly) (messages, context) -> {
      var message = messages.get(0);
      var fails = message.getTags().equals("paid") && message.getReconsumeTimes() == 0;
      System.out.println((fails ? "failed: " : "received: ") + new String(message.getBody(), UTF_8));
      if (fails) return ConsumeOrderlyStatus.SUSPEND_CURRENT_QUEUE_A_MOMENT;
      done.countDown();
      return ConsumeOrderlyStatus.SUCCESS;
    });
    consumer.start();
    done.await();
    consumer.shutdown();
    System.exit(0); // An orderly consumer of 5.3 leaves a thread running.
  }
}
