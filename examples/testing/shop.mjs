// The code under test. It takes a client, and need not know whether that is `connect()` or `openEmbedded()`.
export async function openShop(tarry) {
  const queue = 'order-timeouts';
  const orders = new Map();

  await tarry.queues.declare(queue);
  tarry.work(queue, ({ body: id }) => {
    if (orders.get(id) === 'unpaid') orders.set(id, 'closed');
  });

  return {
    stateOf: (id) => orders.get(id),
    async place(id) {
      orders.set(id, 'unpaid');
      await tarry.schedule({ queue, key: `order:${id}`, delay: '30m', body: id });
    },
    async pay(id) {
      orders.set(id, 'paid');
      await tarry.cancel({ key: `order:${id}` });
    },
  };
}
