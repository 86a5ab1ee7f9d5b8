import { method, RawClient } from '../support/raw-client.ts';

/** A client in confirm mode, with the durable queue `q` declared. */
export async function openPublisher(port) {
  const client = await RawClient.open(port);
  await client.call(1, 'queue.declare', { queue: 'q', durable: true });
  await client.call(1, 'confirm.select');
  return client;
}

/**
 * Publishes `make(0)`, `make(1)` and so on, until all are confirmed or the broker says something else. Returns how many
 * were confirmed, and what it said.
 */
export async function publishConfirmed(client, make, { count, window = 500, onConfirmed = () => {} }) {
  let sent = 0;
  let confirmed = 0;
  while (confirmed < count) {
    const frames = [];
    while (sent < Math.min(count, confirmed + window)) frames.push(make(sent++));
    client.write(...frames);
    const got = await client.next();
    if (got?.name !== 'basic.ack') return { confirmed, last: got };
    confirmed = got.deliveryTag;
    onConfirmed(confirmed);
  }
  return { confirmed };
}

/** A body that starts with its number, which `drainNumbers` reads. */
export const numbered = (index, bytes = 16) => Buffer.alloc(bytes, `${index} `);

export const upTo = (count) => Array.from({ length: count }, (_, index) => index);

/** Takes all that is ready in the queue. */
async function drain(port, queue) {
  const client = await RawClient.open(port);
  const { messageCount } = await client.call(1, 'queue.declare', { queue, passive: true });
  client.write(method(1, 'basic.consume', { queue, noAck: true, noWait: true }));
  const deliveries = [];
  while (deliveries.length < messageCount) deliveries.push(await client.until('basic.deliver'));
  await client.call(0, 'connection.close');
  return deliveries;
}

export async function drainNumbers(port) {
  return (await drain(port, 'q')).map(({ body }) => Number.parseInt(body.toString('latin1', 0, 12), 10));
}
