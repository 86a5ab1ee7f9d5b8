import { expect, test } from 'vitest';
import { bodyOf, QUORUM, range, startClient } from '../../support/client.ts';

const SINGLE = { 'x-single-active-consumer': true };

async function withQueue(args) {
  const client = await startClient();
  await client.queue('jobs', args);
  return client;
}

test('equal consumers take turns, and a full one is passed over', async () => {
  const client = await withQueue();
  const workers = [];
  for (const prefetch of [0, 1, 0]) workers.push(await client.consume('jobs', { prefetch }));
  await client.send('jobs', range(7));
  expect(await Promise.all(workers.map((worker) => worker.news()))).toEqual([['0', '3', '5'], ['1'], ['2', '4', '6']]);
});

test('a consumer of lower priority gets the overflow', async () => {
  const client = await withQueue();
  const spare = await client.consume('jobs', { priority: -1 });
  const main = await client.consume('jobs', { prefetch: 2 });
  await client.send('jobs', range(3));
  expect([await main.news(), await spare.news()]).toEqual([['0', '1'], ['2']]);
});

test('a cancelled consumer keeps what it has, and frees its tag', async () => {
  const client = await withQueue();
  const worker = await client.consume('jobs', { consumerTag: 'worker' });
  await client.send('jobs', 'before');
  await worker.cancel();
  await client.send('jobs', 'after');
  expect(await client.counts()).toMatchObject({ ready: 1, leased: 1 });
  worker.channel.ack(worker.messages[0]);
  const again = await client.consume('jobs', { channel: worker.channel, consumerTag: 'worker' });
  expect(await again.news((message) => [bodyOf(message), message.fields.consumerTag])).toEqual([['after', 'worker']]);
  expect(await client.counts()).toMatchObject({ ready: 0, leased: 1 });
});

test('a tag is made up if none is given, and using one twice ends the connection', async () => {
  const client = await withQueue();
  const refusal = await client.refusal(async (channel) => {
    const { consumerTag } = await channel.consume('jobs', () => {});
    await channel.consume('jobs', () => {}, { consumerTag });
  });
  expect(refusal).toMatch(/^530 attempt to reuse consumer tag 'amq\.ctag-/);
});

test('consumers hear that their queue was deleted, waiting ones too', async () => {
  const client = await withQueue(SINGLE);
  const workers = [await client.consume('jobs'), await client.consume('jobs')];
  await client.channel.deleteQueue('jobs');
  await client.settle();
  expect(workers.map(({ cancelled, channel }) => [cancelled, channel.failure])).toEqual(
    Array(2).fill([true, undefined]),
  );
});

test('a consume is refused for a missing queue, a bad argument or a clash with an exclusive consumer', async () => {
  const client = await withQueue();
  await client.queue('single', SINGLE);
  const consume = (queue, options) => client.refusal((channel) => channel.consume(queue, () => {}, options));
  expect(await consume('absent')).toMatch(/^404/);
  expect(await consume('jobs', { arguments: { 'x-priority': 'high' } })).toMatch(/^406 .*x-priority/);
  expect(await consume('jobs', { arguments: { 'x-stream-offset': 'first' } })).toMatch(/^406 .*streams/);
  expect(await consume('single', { exclusive: true })).toMatch(/^403/);
  const shared = await client.consume('jobs');
  expect(await consume('jobs', { exclusive: true })).toMatch(/^403/);
  await shared.cancel();
  await client.consume('jobs', { exclusive: true });
  expect(await consume('jobs')).toMatch(/^403 .*exclusive use/);
});

test('the oldest consumer of a classic queue is its single active one, and hands over in order', async () => {
  const client = await withQueue(SINGLE);
  const first = await client.consume('jobs', { prefetch: 1 });
  const second = await client.consume('jobs');
  const keen = await client.consume('jobs', { priority: 9 });
  await client.send('jobs', range(3));
  expect([await first.news(), await second.news()]).toEqual([['0'], []]);
  await first.channel.close();
  expect([await second.news(), await keen.news()]).toEqual([['0*', '1', '2'], []]);
});

test('in a quorum queue a higher priority takes over, once the active consumer has finished', async () => {
  const client = await withQueue({ ...SINGLE, ...QUORUM });
  const low = await client.consume('jobs');
  await client.send('jobs', ['a', 'b']);
  const high = await client.consume('jobs', { priority: 5 });
  const middle = await client.consume('jobs', { priority: 3 });
  await client.send('jobs', 'c');
  low.channel.ack(low.messages[0]);
  expect([await low.news(), await high.news()]).toEqual([['a', 'b'], []]);
  low.channel.ack(low.messages[1]);
  expect(await high.news()).toEqual(['c']);
  await high.channel.close();
  expect([await middle.news(), await low.news()]).toEqual([['c*'], []]);
});

test.each([
  ['closes its channel', (low) => low.channel.close(), ['a*', 'b']],
  ['requeues', (low) => low.channel.nackAll(), ['a*', 'b']],
  ['is cancelled', (low) => low.cancel(), ['b']],
])('the successor starts when an outranked consumer %s', async (_, finish, expected) => {
  const client = await withQueue({ ...SINGLE, ...QUORUM });
  const low = await client.consume('jobs', { prefetch: 1 });
  await client.send('jobs', ['a', 'b']);
  const high = await client.consume('jobs', { priority: 5 });
  await finish(low);
  expect(await high.news()).toEqual(expected);
});
