import { expect, test } from 'vitest';
import { managementOf, startManagement } from '../http/rabbit/api.ts';

test("what one node's management API has confirmed, another's shows at once", async () => {
  const one = await startManagement();
  const { broker } = one;
  const other = managementOf(broker, { node: broker.peer ?? broker.server });
  await one.put('/users/ann', { tags: '' });
  expect(await other.names('/users')).toEqual(['ann', 'guest']);

  await one.put('/queues/%2F/q', { durable: true });
  await one.put('/policies/%2F/short', { pattern: '^q$', definition: { 'max-length': 2 } });
  for (const payload of ['a', 'b', 'c']) await one.publish('', 'q', payload);
  expect(await other.get('/queues/%2F/q')).toMatchObject({ messages_ready: 2, policy: 'short' });
  expect(await other.take('q', { ackmode: 'ack_requeue_true' })).toMatchObject([{ payload: 'b' }, { payload: 'c' }]);

  await (await broker.channel()).consume('q', () => {}, { consumerTag: 'worker' });
  expect(await other.get('/consumers')).toMatchObject([{ consumer_tag: 'worker' }]);
});
