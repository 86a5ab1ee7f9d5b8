// Closes an order that is not paid in time. Paying cancels the timeout.
//
//   node with-tarrymq.mjs [seconds]
import { connect } from 'tarrymq';

const delay = `${process.argv[2] ?? 3}s`; // A real shop would write '30m'.
const queue = 'order-timeouts';
const orders = new Map(); // Stands in for the shop's database.

const tarry = connect(process.env.TARRY_URL);
await tarry.queues.declare(queue);

async function placeOrder(id) {
  orders.set(id, 'unpaid');
  await tarry.schedule({ queue, key: `order:${id}`, delay, body: id });
  console.log(`order ${id} placed, to be paid within ${delay}`);
}

async function pay(id) {
  orders.set(id, 'paid');
  const cancelled = await tarry.cancel({ key: `order:${id}` });
  console.log(`order ${id} paid, ${cancelled ? 'and its timeout cancelled' : 'as its timeout fell due'}`);
}

await placeOrder('1001');
await placeOrder('1002');
await pay('1001');

// In a shop, the worker runs for ever.
await new Promise((done) => {
  tarry.work(queue, ({ body: id }) => {
    // A timeout can come twice, or just before a payment's cancel, so it changes only an unpaid order.
    if (orders.get(id) !== 'unpaid') return;
    orders.set(id, 'closed');
    console.log(`order ${id} closed: not paid in time`);
    done();
  });
});
await tarry.close(); // Waits for the ack.
