import { expect, test } from 'vitest';
import { bodyOf, range, startClient } from '../../support/client.ts';

async function withTwoQueues() {
  const client = await startClient();
  await client.queue('letters');
  await client.queue('digits');
  await client.send('letters', [...'abcdef']);
  await client.send('digits', range(6));
  return { client, channel: await client.openChannel() };
}

test('each consumer has the limit that was set when it started', async () => {
  const { client, channel } = await withTwoQueues();
  const letters = await client.consume('letters', { channel, prefetch: 1 });
  const digits = await client.consume('digits', { channel, prefetch: 3 });
  expect([await letters.news(), await digits.news()]).toEqual([['a'], ['0', '1', '2']]);
  channel.ack(letters.messages[0]);
  expect([await letters.news(), await digits.news()]).toEqual([['b'], []]);
});

test('a global limit is shared, and can be raised and lifted while it is in use', async () => {
  const { client, channel } = await withTwoQueues();
  await channel.prefetch(2, true);
  await client.consume('letters', { channel });
  await client.consume('digits', { channel });
  expect(await client.counts()).toMatchObject({ leased: 2 });
  await channel.prefetch(5, true);
  expect(await client.counts()).toMatchObject({ leased: 5 });
  await channel.prefetch(0, true);
  expect(await client.counts()).toMatchObject({ leased: 12 });
});

test('queues take turns under a global limit', async () => {
  const { client, channel } = await withTwoQueues();
  await channel.prefetch(1, true);
  const letters = await client.consume('letters', { channel });
  const digits = await client.consume('digits', { channel });
  for (let acks = 0; acks < 4; acks++) {
    channel.ackAll();
    await client.settle();
  }
  expect([await letters.news(), await digits.news()]).toEqual([
    ['a', 'b', 'c'],
    ['0', '1'],
  ]);
});

test.each([
  [
    'both hold if the global one is set last',
    [
      [2, false],
      [3, true],
    ],
    ['0'],
  ],
  [
    'the global one is lifted if it is set first',
    [
      [3, true],
      [2, false],
    ],
    ['0', '1'],
  ],
])('of the two limits, %s', async (_, settings, expected) => {
  const { client, channel } = await withTwoQueues();
  for (const [count, global] of settings) await channel.prefetch(count, global);
  expect(await (await client.consume('letters', { channel })).news()).toEqual(['a', 'b']);
  expect(await (await client.consume('digits', { channel })).news()).toEqual(expected);
});

test('no limit holds back get or a no-ack consumer', async () => {
  const { client, channel } = await withTwoQueues();
  await channel.prefetch(1);
  await channel.prefetch(1, true);
  await client.consume('letters', { channel });
  expect(bodyOf(await client.get('letters', channel))).toBe('b');
  expect(await (await client.consume('digits', { channel, noAck: true })).news()).toEqual(range(6));
});
