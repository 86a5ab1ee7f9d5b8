// Times out unpaid orders with nothing but a Kafka client. Tarry runs beside Kafka, with tarry.yaml.
import { randomUUID } from 'node:crypto';
import { Admin, Consumer, Producer, stringDeserializers, stringSerializers } from '@platformatic/kafka';

const [broker = '127.0.0.1:9092', delay = '3s'] = process.argv.slice(2);
const client = { clientId: 'shop', bootstrapBrokers: [broker] };

const admin = new Admin(client);
const existing = await admin.listTopics();
const topics = ['delays', 'order-timeouts'].filter((topic) => !existing.includes(topic));
if (topics.length > 0) await admin.createTopics({ topics, partitions: 3, replicas: 1 });
await admin.close();

// A record and its cancel have the same Kafka key, which keeps them in one partition, and so in order.
const producer = new Producer({ ...client, serializers: stringSerializers });
const send = (key, value, headers) => producer.send({ messages: [{ topic: 'delays', key, value, headers }] });
const run = randomUUID();

for (const order of ['1001', '1002']) {
  await send(order, run, { 'x-deliver-in': delay, 'x-target-topic': 'order-timeouts', 'x-schedule-key': order });
  console.log(`order ${order} placed, to time out in ${delay}`);
}
await send('1001', '', { 'x-schedule-cancel': '1001' });
console.log('order 1001 paid');
await producer.close();

// This is an ordinary consumer. It passes over what earlier runs have left in the topic.
const consumer = new Consumer({
  ...client,
  groupId: `shop-${run}`,
  deserializers: stringDeserializers,
  maxWaitTime: 500,
});
const records = await consumer.consume({ topics: ['order-timeouts'], mode: 'earliest', autocommit: false });
for await (const { key, value } of records) {
  if (value !== run) continue;
  console.log(`order ${key} closed: not paid in time`);
  break;
}
await consumer.close(true);
