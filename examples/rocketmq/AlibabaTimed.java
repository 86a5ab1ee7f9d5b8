import static java.nio.charset.StandardCharsets.UTF_8;

import com.aliyun.openservices.ons.api.Action;
import com.aliyun.openservices.ons.api.Message;
import com.aliyun.openservices.ons.api.ONSFactory;
import com.aliyun.openservices.ons.api.PropertyKeyConst;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;

/** A message with a deliver time, through Alibaba's ons-client. */
public class AlibabaTimed {
  public static void main(String[] args) throws Exception {
    var properties = new Properties();
    // Without an address, the client asks Alibaba for one.
    properties.put(PropertyKeyConst.NAMESRV_ADDR, args.length > 0 ? args[0] : "127.0.0.1:9876");
    properties.put(PropertyKeyConst.MsgTraceSwitch, "false");
    // This key works from loopback only. "tarry access-keys create" makes others.
    properties.put(PropertyKeyConst.AccessKey, "guest");
    properties.put(PropertyKeyConst.SecretKey, "guest");
    properties.put(PropertyKeyConst.GROUP_ID, "GID_coupons");

    var done = new CountDownLatch(1);
    var consumer = ONSFactory.createConsumer(properties);
    consumer.subscribe("coupons", "expiry", (message, context) -> {
      System.out.println("received: " + new String(message.getBody(), UTF_8));
      done.countDown();
      return Action.CommitMessage;
    });
    consumer.start();

    var producer = ONSFactory.createProducer(properties);
    producer.start();
    var message = new Message("coupons", "expiry", "coupon 7 has expired".getBytes(UTF_8));
    message.setStartDeliverTime(System.currentTimeMillis() + 1500);
    producer.send(message);

    done.await();
    producer.shutdown();
    consumer.shutdown();
  }
}
