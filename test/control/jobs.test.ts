import { expect, test } from 'vitest';
import { DAY, MINUTE, SECOND, START } from '../support/broker.ts';
import { deadTo, historyOf, range } from '../support/client.ts';
import { listAll, outcomeOf, start, timed } from './setup.ts';

async function withPending(count) {
  const client = await start();
  await client.queue('q');
  await client.control.schedule(
    range(count).map((n) => timed('q', `${n % 2 ? 'odd' : 'even'}:${n}`, MINUTE + Number(n), { body: n })),
  );
  return client;
}

async function finish(client, order) {
  const { id } = await client.control.startJob(order);
  await client.settle();
  return client.control.job(id);
}

test('a bulk cancel takes what its filter chooses, and nothing that comes after it began', async () => {
  const client = await withPending(3000);
  const started = client.control.startJob({ action: 'cancel', filter: { keyPrefix: 'odd:' } });
  const { id } = await started;
  await client.control.schedule([timed('q', 'odd:new', MINUTE)]);
  await client.settle();
  expect(await client.control.job(id)).toMatchObject({ state: 'finished', done: 1500, endedAt: START });
  expect([await client.control.count({ keyPrefix: 'odd:' }), await client.control.count({})]).toEqual([1, 1501]);
});

test('a bulk reschedule moves each message once and keeps their order', async () => {
  const client = await withPending(1200);
  expect(await finish(client, { action: 'reschedule', filter: {}, when: { delayMs: DAY } })).toMatchObject({
    done: 1200,
    total: 1200,
  });
  const listed = await listAll(client.control);
  expect(listed.map(({ dueAt, content }) => `${dueAt} ${content.body}`)).toEqual(
    range(1200).map((n) => `${START + DAY} ${n}`),
  );
});

test('a bulk replay ends even if its messages are parked again', async () => {
  const client = await withPending(600);
  await client.channel.deleteQueue('q');
  await client.advance(2 * MINUTE);
  const replay = { action: 'release', filter: { state: 'parked' } };
  expect([(await finish(client, replay)).done, (await client.counts()).parked]).toEqual([600, 600]);
  await client.queue('q');
  await finish(client, replay);
  expect(await client.drain('q')).toEqual(range(600));
});

test('a job goes on after a restart, and is forgotten a day after it ends', async () => {
  const client = await withPending(10_000);
  const { id } = await client.control.startJob({ action: 'cancel', filter: {} });
  await client.broker.restart();
  expect(await client.control.jobs()).toMatchObject([{ id, state: 'running' }]);
  await client.broker.advance(SECOND);
  expect([await client.control.job(id), await client.control.count({})]).toMatchObject([
    { state: 'finished', done: 10_000 },
    0,
  ]);
  await client.broker.advance(DAY);
  expect(await outcomeOf(client.control.job(id))).toBe('not-found');
});

test('a stopped job says how far it came', async () => {
  const client = await withPending(5000);
  const { id } = await client.control.startJob({ action: 'cancel', filter: {} });
  const { state, done } = await client.control.stopJob(id);
  await client.advance(SECOND);
  expect([state, await client.control.count({})]).toEqual(['stopped', 5000 - done]);
  expect(done).toBeLessThan(5000);
});

test('a redrive sends each dead letter back where it died, and leaves those with nowhere to go', async () => {
  const client = await start();
  await client.queue('dead');
  await client.send('dead', 'never died');
  for (const name of ['a', 'gone', 'b']) {
    await client.queue(name, deadTo('dead'));
    await client.send(name, `from ${name}`);
    await client.reject(name);
  }
  await client.channel.deleteQueue('gone');
  expect(await finish(client, { action: 'redrive', queue: 'dead' })).toMatchObject({
    state: 'finished',
    done: 2,
    skipped: 2,
    total: 4,
  });
  const view = (message) => [message.fields.routingKey, historyOf(message)];
  expect(await client.drain('a', view)).toEqual([['a', ['a rejected 1']]]);
  await finish(client, { action: 'redrive', queue: 'dead', to: 'b' });
  expect([await client.drain('b'), await client.drain('dead')]).toEqual([['from b', 'never died', 'from gone'], []]);
});

test('a long redrive keeps the order, and pushes nothing out of a queue that fills up', async () => {
  const client = await start();
  await client.queue('dead');
  await client.queue('q', { 'x-max-length': 1000 });
  await client.send('dead', range(1100));
  expect(await finish(client, { action: 'redrive', queue: 'dead', to: 'q' })).toMatchObject({
    done: 1000,
    skipped: 100,
  });
  expect([await client.drain('q'), await client.drain('dead')]).toEqual([range(1000), range(100, 1000)]);
});

test('a bulk cancel also takes what is parked while it runs', async () => {
  const client = await withPending(3000);
  await client.channel.deleteQueue('q');
  const { id } = await client.control.startJob({ action: 'cancel', filter: { keyPrefix: 'odd:' } });
  client.broker.clock.advance(2 * MINUTE);
  await client.settle();
  expect([(await client.control.job(id)).done, await client.control.count({ keyPrefix: 'odd:' })]).toEqual([1500, 0]);
});

test('a redrive gets past a message of high priority that has nowhere to go', async () => {
  const client = await start();
  await client.queue('dead', { 'x-max-priority': 9 });
  await client.queue('q', deadTo('dead'));
  await client.send('q', 'died');
  await client.reject('q');
  await client.send('dead', 'never died', { priority: 9 });
  expect(await finish(client, { action: 'redrive', queue: 'dead' })).toMatchObject({ done: 1, skipped: 1 });
});

test('a redrive keeps the order of a group of which some were set aside', async () => {
  const client = await start();
  for (const name of ['dead', 'q']) await client.queue(name);
  const grouped = { headers: { 'x-message-group': 'g' } };
  await client.send('dead', ['a', 'b'], grouped);
  const [{ receipt }] = await client.control.receive('dead', { max: 9, leaseMs: MINUTE });
  await client.control.dispose('dead', [receipt], { action: 'nack' });
  await client.send('dead', 'c', grouped);
  await finish(client, { action: 'redrive', queue: 'dead', to: 'q' });
  const order = [];
  while (order.length < 3) order.push(String((await client.reject('q')).content));
  expect(order).toEqual(['a', 'b', 'c']);
});
