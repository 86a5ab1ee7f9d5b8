import { describe, expect, test } from 'vitest';
import { bodyOf, deadTo, historyOf, startClient } from '../../support/client.ts';

async function withQueue(args) {
  const client = await startClient();
  await client.queue('dead');
  await client.queue('jobs', { ...deadTo('dead'), ...args });
  return client;
}

const offer = (client, bodies) => Promise.all(bodies.map((body) => client.publish('', 'jobs', body)));

describe.each(['classic', 'quorum'])('a %s queue', (type) => {
  test.each([
    ['drop-head', [true, true, true, true], ['c', 'd'], ['a', 'b']],
    ['reject-publish', [true, true, false, false], ['a', 'b'], []],
    ['reject-publish-dlx', [true, true, false, false], ['a', 'b'], ['c', 'd']],
  ])('overflows by %s', async (overflow, confirmed, kept, dead) => {
    const client = await withQueue({ 'x-queue-type': type, 'x-max-length': 2, 'x-overflow': overflow });
    expect(await offer(client, [...'abcd'])).toEqual(confirmed);
    expect(await client.drain('jobs')).toEqual(kept);
    expect(await client.drain('dead', (message) => [bodyOf(message), ...historyOf(message)])).toEqual(
      dead.map((body) => [body, 'jobs maxlen 1']),
    );
    expect(await offer(client, ['e'])).toEqual([true]);
  });
});

test('bytes are those of bodies, and the tighter limit decides', async () => {
  const client = await withQueue({ 'x-max-length': 3, 'x-max-length-bytes': 6 });
  await client.send('jobs', [...'abcd'], { headers: { padding: 'x'.repeat(100) } });
  expect(await client.drain('dead')).toEqual(['a']);
  await client.send('jobs', 'large');
  expect(await client.drain('dead')).toEqual(['b', 'c']);
  await client.send('jobs', 'too large');
  expect(await client.drain('dead')).toEqual(['d', 'large', 'too large']);
});

test('a message that does not fit is refused, and a smaller one behind it is not', async () => {
  const client = await withQueue({ 'x-max-length-bytes': 4, 'x-overflow': 'reject-publish' });
  expect(await offer(client, ['abc', 'de', 'f', ''])).toEqual([true, false, true, true]);
});

test('a limit of 0 still serves a consumer with room', async () => {
  const client = await withQueue({ 'x-max-length': 0 });
  const worker = await client.consume('jobs', { prefetch: 1 });
  await client.send('jobs', ['taken', 'dropped']);
  expect([await worker.news(), await client.drain('dead')]).toEqual([['taken'], ['dropped']]);
});

test.each([
  ['drop-head', ['b', 'c'], ['a']],
  ['reject-publish', ['a', 'b', 'c'], []],
])('a leased message does not count, until it comes back to a %s queue', async (overflow, kept, dead) => {
  const client = await withQueue({ 'x-max-length': 2, 'x-overflow': overflow });
  await client.send('jobs', 'a');
  const held = await client.get('jobs');
  await client.send('jobs', ['b', 'c']);
  client.channel.nack(held);
  expect([await client.drain('jobs'), await client.drain('dead')]).toEqual([kept, dead]);
});

test('the head of a priority queue is its most urgent message', async () => {
  const client = await withQueue({ 'x-max-length': 2, 'x-max-priority': 5 });
  for (const priority of [1, 2, 3, 0]) await client.send('jobs', `${priority}`, { priority });
  expect([await client.drain('jobs'), await client.drain('dead')]).toEqual([
    ['1', '0'],
    ['3', '2'],
  ]);
});

test('a nack from one queue does not take the message from another, or return it', async () => {
  const client = await withQueue({ 'x-max-length': 0, 'x-overflow': 'reject-publish' });
  await client.queue('roomy');
  expect(await client.publish('', 'jobs', 'shared', { CC: 'roomy', mandatory: true })).toBe(false);
  expect([await client.drain('roomy'), client.returned]).toEqual([['shared'], []]);
});

test('a dead letter that overflows its new queue pushes the next one along', async () => {
  const client = await withQueue({ 'x-max-length': 1 });
  await client.queue('front', { 'x-max-length': 1, ...deadTo('jobs') });
  await client.send('front', [...'abc']);
  expect([await client.drain('front'), await client.drain('jobs')]).toEqual([['c'], ['b']]);
  expect(await client.drain('dead', historyOf)).toEqual([['jobs maxlen 1', 'front maxlen 1']]);
});
