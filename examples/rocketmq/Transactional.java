import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyStatus;
import org.apache.rocketmq.client.consumer.listener.MessageListenerConcurrently;
import org.apache.rocketmq.client.producer.LocalTransactionState;
import org.apache.rocketmq.client.producer.TransactionListener;
import org.apache.rocketmq.client.producer.TransactionMQProducer;
import org.apache.rocketmq.common.message.Message;
import org.apache.rocketmq.common.message.MessageExt;

/** A payment is announced only if it was recorded. */
public class Transactional {
  /** In place of a database. */
  static final Set<String> PAID = ConcurrentHashMap.newKeySet();

  static class Payments implements TransactionListener {
    /** Runs once Tarry holds the message. */
    public LocalTransactionState executeLocalTransaction(Message message, Object cardAccepted) {
      if ((boolean) cardAccepted) PAID.add(message.getKeys());
      return stateOf(message);
    }

    /** Runs on any producer of the group, if Tarry has heard no decision. */
    public LocalTransactionState checkLocalTransaction(MessageExt message) {
      return stateOf(message);
    }

    static LocalTransactionState stateOf(Message message) {
      var paid = PAID.contains(message.getKeys());
      System.out.println((paid ? "committed: order " : "rolled back: order ") + message.getKeys());
      return paid ? LocalTransactionState.COMMIT_MESSAGE : LocalTransactionState.ROLLBACK_MESSAGE;
    }
  }

  public static void main(String[] args) throws Exception {
    var address = args.length > 0 ? args[0] : "127.0.0.1:9876";

    var done = new CountDownLatch(1);
    var consumer = new DefaultMQPushConsumer("receipts");
    consumer.setNamesrvAddr(address);
    consumer.setAwaitTerminationMillisWhenShutdown(5000);
    consumer.subscribe("payments", "*");
    consumer.registerMessageListener((MessageListenerConcurrently) (messages, context) -> {
      for (var message : messages) System.out.println("received: " + new String(message.getBody(), UTF_8));
      done.countDown();
      return ConsumeConcurrentlyStatus.CONSUME_SUCCESS;
    });
    consumer.start();

    var producer = new TransactionMQProducer("checkout");
    producer.setNamesrvAddr(address);
    producer.setTransactionListener(new Payments());
    producer.start();
    producer.sendMessageInTransaction(new Message("payments", "", "1001", "order 1001 paid".getBytes(UTF_8)), false);
    producer.sendMessageInTransaction(new Message("payments", "", "1002", "order 1002 paid".getBytes(UTF_8)), true);

    done.await();
    producer.shutdown();
    consumer.shutdown();
  }
}
