import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.concurrent.CountDownLatch;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyStatus;
import org.apache.rocketmq.client.consumer.listener.MessageListenerConcurrently;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.common.message.Message;

/** Two events of an order, of which the warehouse wants only the payment. */
public class Normal {
  public static void main(String[] args) throws Exception {
    var address = args.length > 0 ? args[0] : "127.0.0.1:9876";

    var producer = new DefaultMQProducer("shop");
    producer.setNamesrvAddr(address);
    producer.start();
    for (var tag : new String[] {"placed", "paid"}) {
      producer.send(new Message("order-events", tag, ("order 1001 " + tag).getBytes(UTF_8)));
      System.out.println("sent: order 1001 " + tag);
    }
    producer.shutdown();

    // The topic has retained both, so a consumer group that comes later misses nothing.
    var done = new CountDownLatch(1);
    var consumer = new DefaultMQPushConsumer("warehouse");
    consumer.setNamesrvAddr(address);
    consumer.setAwaitTerminationMillisWhenShutdown(5000);
    consumer.subscribe("order-events", "paid");
    consumer.registerMessageListener((MessageListenerConcurrently) (messages, context) -> {
      for (var message : messages) System.out.println("received: " + new String(message.getBody(), UTF_8));
      done.countDown();
      return ConsumeConcurrentlyStatus.CONSUME_SUCCESS;
    });
    consumer.start();
    done.await();
    consumer.shutdown();
  }
}
