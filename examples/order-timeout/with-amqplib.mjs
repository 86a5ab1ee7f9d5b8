// Closes an order that is still unpaid after a delay, using Tarry's x-deliver-in header.
//
//   node with-amqplib.mjs [seconds]
import amqp from 'amqplib';

const url = process.env.AMQP_URL ?? 'amqp://guest:guest@127.0.0.1:5672';
const delay = `${process.argv[2] ?? 3}s`; // A real shop would write '30m'.
const queue = 'node.order-timeouts';

const orders = new Map(); // Stands in for the shop's database.

const connection = await amqp.connect(url);
const channel = await connection.createConfirmChannel();
await channel.assertQueue(queue, { durable: true });

async function placeOrder(id) {
  orders.set(id, 'unpaid');
  channel.sendToQueue(queue, Buffer.from(JSON.stringify({ orderId: id })), {
    persistent: true,
    contentType: 'application/json',
    headers: { 'x-deliver-in': delay },
  });
  await channel.waitForConfirms(); // From here on, the check survives a crash of the broker.
  console.log(`order ${id} placed, to be checked in ${delay}`);
}

// A check can come twice, so it changes only an order that is still unpaid.
function checkOrder(id) {
  if (orders.get(id) === 'unpaid') {
    orders.set(id, 'closed');
    console.log(`order ${id} closed: not paid in time`);
  } else {
    console.log(`order ${id} left alone: ${orders.get(id) ?? 'unknown'}`);
  }
}

await placeOrder(1001);
await placeOrder(1002);
orders.set(1001, 'paid');
console.log('order 1001 paid');

// In a shop, the rest is a worker that runs for ever.
const unchecked = new Set(orders.keys());
await channel.prefetch(10);
await channel.consume(queue, async (message) => {
  if (message === null) throw new Error(`the queue ${queue} was deleted`);
  const { orderId } = JSON.parse(message.content);
  checkOrder(orderId);
  channel.ack(message); // Only after the work: if the worker dies first, the check comes again.
  if (unchecked.delete(orderId) && unchecked.size === 0) {
    await channel.close(); // Closing only the connection could overtake the last ack.
    await connection.close();
  }
});
