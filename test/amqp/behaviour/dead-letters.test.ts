import { expect, test } from 'vitest';
import { MINUTE, START } from '../../support/broker.ts';
import { deadTo, headersOf, historyOf, range, startClient, typed } from '../../support/client.ts';

test('a dead letter says where, why and when it died, and loses its expiration', async () => {
  const client = await startClient();
  await client.queue('jobs', { 'x-dead-letter-exchange': 'graves' });
  await client.channel.bindQueue('jobs', 'amq.direct', 'order');
  await client.exchange('graves', 'direct', {}, { internal: true });
  await client.bind('dead', 'graves', 'order');
  await client.publish('amq.direct', 'order', 'unpaid', { expiration: '02500', headers: { shop: 7 } });
  await client.advance(2500);
  const dead = await client.get('dead');
  expect(dead.fields).toMatchObject({ exchange: 'graves', routingKey: 'order', redelivered: false });
  expect(dead.properties.expiration).toBeUndefined();
  expect(headersOf(dead)).toEqual({
    shop: 7,
    'x-death': [
      {
        count: 1,
        reason: 'expired',
        queue: 'jobs',
        time: typed('timestamp', START / 1000 + 2),
        exchange: 'amq.direct',
        'routing-keys': ['order'],
        'original-expiration': '2500',
      },
    ],
    'x-first-death-reason': 'expired',
    'x-first-death-queue': 'jobs',
    'x-first-death-exchange': 'amq.direct',
    'x-last-death-reason': 'expired',
    'x-last-death-queue': 'jobs',
    'x-last-death-exchange': 'amq.direct',
  });
});

test('only what is rejected without requeueing dies, in the order of delivery', async () => {
  const client = await startClient();
  await client.queue('dead');
  await client.queue('jobs', deadTo('dead'));
  await client.send('jobs', range(5));
  const { channel, messages, cancel } = await client.consume('jobs');
  await cancel();
  channel.ack(messages[1]);
  channel.nack(messages[2]);
  channel.nack(messages[4], true, false);
  expect(await client.drain('dead')).toEqual(['0', '3', '4']);
});

test('a retry loop keeps one entry for each queue and reason, with its first time', async () => {
  const client = await startClient();
  await client.queue('jobs', deadTo('wait'));
  await client.queue('wait', { 'x-message-ttl': MINUTE, ...deadTo('jobs') });
  await client.send('jobs', 'flaky');
  for (let round = 0; round < 3; round++) {
    await client.reject('jobs');
    await client.advance(MINUTE);
  }
  const message = await client.get('jobs');
  expect(historyOf(message)).toEqual(['wait expired 3', 'jobs rejected 3']);
  const headers = headersOf(message);
  expect(headers['x-death'].map(({ time }) => time.value - START / 1000)).toEqual([60, 0]);
  expect(headers['x-death'][0]).not.toHaveProperty('original-expiration');
  expect(headers).toMatchObject({ 'x-first-death-queue': 'jobs', 'x-last-death-queue': 'wait' });
});

test('an x-death that a client sends is carried, and never believed', async () => {
  const client = await startClient();
  await client.queue('dead');
  await client.queue('jobs', { 'x-message-ttl': 1, ...deadTo('dead') });
  const headers = { 'x-death': [{ queue: 'dead', reason: 'expired', count: 9 }], 'x-first-death-queue': 'dead' };
  await client.send('jobs', range(2), { headers });
  expect(headersOf(await client.get('jobs'))).toEqual(headers);
  await client.advance(1);
  const dead = await client.get('dead');
  expect([historyOf(dead), headersOf(dead)['x-first-death-queue']]).toEqual([['jobs expired 1'], 'jobs']);
});

test.each([
  ['keeps its CC and BCC routes', undefined, ['to', 'copy', 'blind']],
  ['with a new key follows that alone', 'new', ['new']],
  ['with an empty new key follows that alone', '', ['']],
])('a dead letter %s', async (_, key, reached) => {
  const client = await startClient();
  await client.queue('to', { 'x-dead-letter-exchange': 'amq.direct', 'x-dead-letter-routing-key': key });
  const keys = ['to', 'copy', 'blind', 'new', ''];
  for (const each of keys) await client.bind(`dead ${each}`, 'amq.direct', each);
  await client.send('to', 'memo', { CC: 'copy', BCC: 'blind' });
  await client.reject('to');
  const view = (message) => {
    const { CC, BCC, 'x-death': deaths } = headersOf(message);
    return { key: message.fields.routingKey, CC, BCC, diedWith: deaths[0]['routing-keys'] };
  };
  const expected = { key: key ?? 'to', CC: ['copy'], diedWith: ['to', 'copy'] };
  for (const each of keys) {
    expect(await client.drain(`dead ${each}`, view), each).toEqual(reached.includes(each) ? [expected] : []);
  }
});

test('dead letters can be routed by their death headers, and through an alternate', async () => {
  const client = await startClient();
  await client.exchange('graves', 'headers', { 'alternate-exchange': 'amq.fanout' });
  await client.bind('rejected', 'graves', '', { 'x-match': 'all-with-x', 'x-last-death-reason': 'rejected' });
  await client.bind('others', 'amq.fanout');
  await client.queue('jobs', { 'x-dead-letter-exchange': 'graves', 'x-max-length': 1 });
  await client.send('jobs', ['pushed out', 'refused']);
  await client.reject('jobs');
  expect([await client.drain('rejected'), await client.drain('others')]).toEqual([['refused'], ['pushed out']]);
});

test('an earlier rejection does not excuse a later cycle', async () => {
  const client = await startClient();
  await client.bind('witness', 'amq.fanout');
  await client.queue('jobs', { 'x-dead-letter-exchange': 'amq.fanout', 'x-message-ttl': 10 });
  await client.channel.bindQueue('jobs', 'amq.fanout', '');
  await client.send('jobs', 'loop');
  await client.reject('jobs');
  await client.advance(10);
  expect(await client.drain('witness', historyOf)).toEqual([
    ['jobs rejected 1'],
    ['jobs expired 1', 'jobs rejected 1'],
  ]);
  expect(await client.counts()).toMatchObject({ ready: 0, parked: 1 });
});
