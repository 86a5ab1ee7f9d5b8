import { expect, test } from 'vitest';
import { DAY } from '../../support/broker.ts';
import { deadTo, historyOf, QUORUM, startClient } from '../../support/client.ts';

async function withQueue(args) {
  const client = await startClient();
  await client.queue('dead');
  await client.queue('jobs', { ...deadTo('dead'), ...args });
  return client;
}

test.each([
  ['classic', {}],
  ['priority', { 'x-max-priority': 5 }],
  ['quorum', QUORUM],
])('in a %s queue each message expires at the sooner of its two TTLs, wherever it stands', async (_, args) => {
  const client = await withQueue({ ...args, 'x-message-ttl': 3000 });
  await client.send('jobs', 'capped', { expiration: '9000', priority: 5 });
  await client.send('jobs', 'middle', { expiration: '2000' });
  await client.send('jobs', 'short', { expiration: '1000' });
  for (const expected of ['short', 'middle', 'capped']) {
    await client.advance(999);
    expect(await client.drain('dead')).toEqual([]);
    await client.advance(1);
    expect(await client.drain('dead')).toEqual([expected]);
  }
});

test('with no dead-letter exchange an expired message is gone, and frees its place', async () => {
  const client = await startClient();
  await client.queue('jobs', { 'x-max-length': 2, 'x-overflow': 'reject-publish' });
  await client.send('jobs', 'lasting');
  await client.send('jobs', 'fleeting', { expiration: '5' });
  await client.advance(5);
  await client.send('jobs', 'new');
  expect(await client.drain('jobs')).toEqual(['lasting', 'new']);
  expect(await client.counts()).toMatchObject({ parked: 0 });
});

test('a TTL of 0 reaches only a consumer with room', async () => {
  const client = await withQueue({ 'x-message-ttl': 0 });
  await client.send('jobs', 'nobody there');
  const worker = await client.consume('jobs', { prefetch: 1 });
  await client.send('jobs', ['taken', 'no room']);
  expect(await worker.news()).toEqual(['taken']);
  expect(await client.drain('dead')).toEqual(['nobody there', 'no room']);
});

test('a consumer keeps a message past its deadline, which a requeue does not move', async () => {
  const client = await withQueue({ 'x-message-ttl': 1000 });
  await client.send('jobs', ['early', 'late']);
  const [early, late] = [await client.get('jobs'), await client.get('jobs')];
  await client.advance(500);
  client.channel.nack(early);
  await client.advance(499);
  expect(await client.drain('dead')).toEqual([]);
  await client.advance(1);
  expect(await client.drain('dead')).toEqual(['early']);
  client.channel.nack(late);
  expect(await client.drain('dead', historyOf)).toEqual([['jobs expired 1']]);
});

test('each copy has the TTL of its own queue', async () => {
  const client = await withQueue({ 'x-message-ttl': 10 });
  await client.queue('archive');
  await client.send('jobs', 'copy', { CC: 'archive' });
  await client.advance(10);
  expect([await client.drain('jobs'), await client.drain('archive')]).toEqual([[], ['copy']]);
});

test('the longest TTL is kept to the millisecond', async () => {
  const client = await withQueue();
  await client.send('jobs', 'decade', { expiration: `${3650 * DAY}` });
  await client.advance(3650 * DAY - 1);
  expect(await client.drain('dead')).toEqual([]);
  await client.advance(1);
  expect(await client.drain('dead')).toEqual(['decade']);
});

test('an expiration is a whole number of milliseconds, up to 10 years', async () => {
  const client = await startClient();
  for (const expiration of ['', '-1', '1.5', '1e3', ' 5', '30m', `${3650 * DAY + 1}`]) {
    expect(await client.publishRefusal('', 'jobs', { expiration }), expiration).toMatch(/^406 expiration/);
  }
});
