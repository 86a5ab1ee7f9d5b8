import { expect, test } from 'vitest';
import { STEP } from '../../../src/core/engine/step.ts';
import { DAY } from '../../support/broker.ts';
import { bodyOf, deadTo, historyOf, range, startClient } from '../../support/client.ts';

test('a backlog too large for memory keeps its order through priorities, requeues and a restart', async () => {
  const client = await startClient();
  await client.queue('jobs', { 'x-max-priority': 2 });
  const bodies = range(20_000);
  await Promise.all(bodies.map((body) => client.publish('', 'jobs', body, { priority: body % 3 })));
  const expected = bodies.toSorted((a, b) => (b % 3) - (a % 3));

  const hoarder = await client.consume('jobs', { prefetch: 10_000 });
  expect(await hoarder.news()).toEqual(expected.slice(0, 10_000));
  await hoarder.cancel();
  for (const message of hoarder.messages.slice(1000).reverse()) hoarder.channel.nack(message);
  await client.restart();

  const worker = await client.consume('jobs', { noAck: true });
  expect(await worker.news()).toEqual(expected.map((body, index) => (index < 10_000 ? `${body}*` : body)));
  expect(await client.counts()).toMatchObject({ ready: 0, leased: 0 });
});

test('short TTLs run out on time deep inside a backlog', async () => {
  const client = await startClient();
  await client.queue('dead');
  await client.queue('jobs', deadTo('dead'));
  await client.send('jobs', range(10_000), { expiration: `${DAY}` });
  await client.send('jobs', 'short', { expiration: '10' });
  await client.advance(9);
  expect(await client.drain('dead')).toEqual([]);
  await client.advance(1);
  expect(await client.drain('dead')).toEqual(['short']);
});

test('one large message pushes out more small ones than a step can drop', async () => {
  const client = await startClient();
  const small = range(STEP.dropsPerQueue + 2000, 10_000);
  const limitBytes = small.length * 5;
  await client.queue('dead');
  await client.queue('jobs', { 'x-max-length-bytes': limitBytes, ...deadTo('dead') });
  await client.send('jobs', small);
  await client.send('jobs', 'x'.repeat(limitBytes - 5));
  expect(await client.drain('jobs', (message) => bodyOf(message).slice(0, 5))).toEqual([small.at(-1), 'xxxxx']);
  expect(await (await client.consume('dead', { noAck: true })).news()).toEqual(small.slice(0, -1));
});

test('dead letters that multiply past the bound of a step all arrive', async () => {
  const client = await startClient();
  const width = 33;
  const tiers = ['a', 'b', 'c'];
  // Each copy in the last tier makes one more as it dies.
  expect(2 * width ** tiers.length).toBeGreaterThan(4 * STEP.copies);
  await client.queue('end');
  for (const [depth, tier] of tiers.entries()) {
    await client.exchange(tier, 'fanout');
    const next = tiers[depth + 1];
    for (const index of range(width)) {
      await client.queue(tier + index, {
        'x-message-ttl': 0,
        ...(next ? { 'x-dead-letter-exchange': next } : deadTo('end')),
      });
      await client.channel.bindQueue(tier + index, tier, '');
    }
  }
  await client.publish('a', '', 'seed');
  expect(await client.counts()).toEqual({ scheduled: 0, ready: width ** tiers.length, leased: 0, parked: 0 });
  expect(historyOf(await client.get('end'))).toHaveLength(tiers.length);
});
