import { expect, test } from 'vitest';
import { bodyOf, deadTo, headersOf, historyOf, QUORUM, range, startClient } from '../../support/client.ts';

const counted = (message) => [bodyOf(message), headersOf(message)['x-delivery-count']];

test('a quorum queue is durable, named and shared, and takes its own arguments', async () => {
  const client = await startClient();
  const declare = (name, flags, args) =>
    client.refusal((channel) => channel.assertQueue(name, { ...flags, arguments: { ...QUORUM, ...args } }));
  expect(await declare('jobs', { durable: false })).toMatch(/^406 .*non-durable/);
  expect(await declare('jobs', { exclusive: true })).toMatch(/^406 .*exclusive/);
  expect(await declare('jobs', { autoDelete: true })).toMatch(/^406 .*auto-delete/);
  expect(await declare('')).toMatch(/^406 .*needs a name/);
  expect(await declare('jobs', {}, { 'x-max-priority': 5 })).toMatch(/^406 .*x-max-priority/);
  expect(await declare('jobs', {}, { 'x-queue-master-locator': 'random' })).toMatch(/^406 .*master-locator/);
  const tuning = { 'x-quorum-initial-group-size': 3, 'x-dead-letter-strategy': 'at-least-once' };
  expect(await declare('jobs', {}, tuning)).toBe('accepted');
  expect(await declare('jobs', {}, { ...tuning, 'x-queue-mode': 'lazy' })).toBe('accepted');
  expect(await declare('jobs')).toMatch(/^406 inequivalent/);
});

test('nack, recover and a closed channel each count towards the delivery limit', async () => {
  const client = await startClient();
  await client.queue('dead', QUORUM);
  await client.queue('jobs', { ...QUORUM, 'x-delivery-limit': 2, ...deadTo('dead') });
  await client.send('jobs', 'poison');
  const worker = await client.consume('jobs');
  worker.channel.nackAll();
  await client.settle();
  await worker.channel.recover();
  expect(await worker.news(counted)).toEqual([
    ['poison', undefined],
    ['poison', 1],
    ['poison', 2],
  ]);
  await worker.channel.close();
  const dead = await client.get('dead');
  expect(historyOf(dead)).toEqual(['jobs delivery_limit 1']);
  expect(counted(dead)).toEqual(['poison', undefined]);
});

test('a limit that was asked for drops the message if there is no dead-letter exchange', async () => {
  const client = await startClient();
  await client.queue('jobs', { ...QUORUM, 'x-delivery-limit': 0 });
  await client.send('jobs', 'once');
  client.channel.nack(await client.get('jobs'));
  expect(await client.counts()).toEqual({ scheduled: 0, ready: 0, leased: 0, parked: 0 });
});

test.each([
  ['a quorum queue with a limit of -1', { ...QUORUM, 'x-delivery-limit': -1 }, 25],
  ['a classic queue', {}, undefined],
])('%s redelivers without end', async (_, args, count) => {
  const client = await startClient();
  await client.queue('jobs', args);
  await client.send('jobs', ['stubborn', 'next']);
  for (let round = 0; round < 25; round++) client.channel.nack(await client.channel.get('jobs'));
  expect(await client.drain('jobs', counted)).toEqual([
    ['stubborn', count],
    ['next', undefined],
  ]);
});

test('priorities of 5 and more go first', async () => {
  const client = await startClient();
  await client.queue('jobs', QUORUM);
  for (const priority of [0, 4, 5, 200, 1]) await client.send('jobs', `${priority}`, { priority });
  expect(await client.drain('jobs')).toEqual(['5', '200', '0', '4', '1']);
});

test('a requeue does not push a message out of a full quorum queue', async () => {
  const client = await startClient();
  await client.queue('jobs', { ...QUORUM, 'x-max-length': 1 });
  await client.send('jobs', 'a');
  const held = await client.get('jobs');
  await client.send('jobs', 'b');
  client.channel.nack(held);
  expect(await client.drain('jobs')).toEqual(['a', 'b']);
});

test('the exclusive flag of a consumer is ignored', async () => {
  const client = await startClient();
  await client.queue('jobs', QUORUM);
  const workers = [await client.consume('jobs', { exclusive: true }), await client.consume('jobs')];
  await client.send('jobs', range(2));
  expect([await workers[0].news(), await workers[1].news()]).toEqual([['0'], ['1']]);
});
