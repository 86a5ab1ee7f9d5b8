import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE, START } from '../../support/broker.ts';
import { bodyOf, deadTo, headersOf, historyOf, marked, QUORUM, range, startClient } from '../../support/client.ts';

test('what is durable survives, with messages of either delivery mode', async () => {
  const client = await startClient();
  await client.exchange('shop', 'topic');
  await client.exchange('passing', 'fanout', {}, { durable: false });
  await client.channel.bindExchange('shop', 'amq.topic', '#');
  await client.bind('jobs', 'shop', 'eu.*');
  await client.channel.bindQueue('jobs', 'passing', '');
  await client.queue('transient', {}, { durable: false });
  await client.queue('exclusive', {}, { exclusive: true });
  await client.send('jobs', 'persistent', { persistent: true, CC: ['transient', 'exclusive'] });
  await client.send('jobs', 'forgot to say', { persistent: false });
  await client.restart();
  expect(await client.counts()).toMatchObject({ ready: 2 });
  await client.publish('amq.topic', 'eu.paid', 'routed');
  expect(await client.drain('jobs', marked)).toEqual(['persistent', 'forgot to say', 'routed']);
  expect(await client.hasExchange('passing')).toBe(false);
  expect([await client.hasQueue('transient'), await client.hasQueue('exclusive')]).toEqual([false, false]);
});

test('what was acked, purged, unbound or deleted stays so', async () => {
  const client = await startClient();
  for (const queue of ['acked', 'purged', 'deleted']) await client.bind(queue, 'amq.fanout');
  await client.publish('amq.fanout', '', 'old');
  client.channel.ack(await client.get('acked'));
  await client.channel.purgeQueue('purged');
  await client.channel.unbindQueue('purged', 'amq.fanout', '');
  await client.channel.deleteQueue('deleted');
  await client.restart();
  await client.queue('deleted');
  await client.publish('amq.fanout', '', 'new');
  expect(await client.drain('acked')).toEqual(['new']);
  expect(await client.counts()).toEqual({ scheduled: 0, ready: 0, leased: 0, parked: 0 });
});

test('leased messages are back in their places, marked and counted', async () => {
  const client = await startClient();
  await client.queue('jobs', QUORUM);
  await client.send('jobs', range(3));
  await client.consume('jobs', { prefetch: 2 });
  await client.restart();
  const seen = await client.drain('jobs', (message) => [marked(message), headersOf(message)['x-delivery-count']]);
  expect(seen).toEqual([
    ['0*', 1],
    ['1*', 1],
    ['2', undefined],
  ]);
});

test('consumers are forgotten, and their going deletes no auto-delete queue', async () => {
  const client = await startClient();
  await client.queue('feed', {}, { autoDelete: true });
  await client.send('feed', 'unread');
  await client.consume('feed', { exclusive: true });
  await client.restart();
  expect(await (await client.consume('feed')).news()).toEqual(['unread*']);
});

test('overdue messages come at once and in order, and the others keep their times', async () => {
  const client = await startClient();
  await client.queue('jobs');
  await client.queue('wait', deadTo('jobs'));
  for (const delay of ['2h', '20m', '10m']) await client.send('jobs', delay, { headers: { 'x-deliver-in': delay } });
  await client.send('wait', 'TTL', { expiration: `${3 * HOUR}` });
  await client.restart({ downMs: HOUR });
  expect(await client.drain('jobs', (message) => headersOf(message)['x-due-at'] - START)).toEqual([
    10 * MINUTE,
    20 * MINUTE,
  ]);
  for (const expected of ['2h', 'TTL']) {
    await client.advance(HOUR - 1);
    expect(await client.drain('jobs')).toEqual([]);
    await client.advance(1);
    expect(await client.drain('jobs')).toEqual([expected]);
  }
});

test('a holding queue whose x-expires passed during the downtime still gives up its dead letters', async () => {
  const client = await startClient();
  await client.queue('jobs');
  await client.queue('hold', { 'x-message-ttl': MINUTE, 'x-expires': 2 * MINUTE, ...deadTo('jobs') });
  await client.send('hold', 'order');
  await client.restart({ downMs: DAY });
  expect(await client.drain('jobs')).toEqual(['order']);
  await client.advance(2 * MINUTE - 1);
  await client.send('hold', 'in time', { mandatory: true });
  await client.advance(1);
  await client.send('hold', 'too late', { mandatory: true });
  expect(client.returned.map(bodyOf)).toEqual(['too late']);
});

test('death histories, length limits and parked messages survive', async () => {
  const client = await startClient();
  await client.queue('jobs', { 'x-max-length-bytes': 4, 'x-overflow': 'reject-publish', ...deadTo('jobs') });
  await client.send('jobs', 'full');
  await client.reject('jobs');
  await client.send('absent', '', { headers: { 'x-deliver-in': 0 } });
  await client.restart();
  expect(await client.publish('', 'jobs', 'x')).toBe(false);
  await client.reject('jobs');
  expect(await client.drain('jobs', historyOf)).toEqual([['jobs rejected 2']]);
  expect(await client.counts()).toMatchObject({ parked: 1 });
});
