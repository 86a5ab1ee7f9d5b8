import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SECOND } from '../../support/broker.ts';
import { deadTo, historyOf, QUORUM, range, startClient } from '../../support/client.ts';

const SOON = { headers: { 'x-deliver-in': 10 } };
const parkingLines = (client) => client.broker.log.lines.filter(({ msg }) => msg.startsWith('message parked'));

async function expectOneParked(client, fields) {
  expect(await client.counts()).toMatchObject({ scheduled: 0, leased: 0, parked: 1 });
  expect(parkingLines(client)).toMatchObject([{ level: 'warn', vhost: '/', count: 1, ...fields }]);
}

test.each([
  ['an exchange with no binding', 'amq.direct', { exchange: 'amq.direct' }],
  ['a queue that does not exist', '', { queue: 'absent' }],
])('no-route: a message falls due for %s', async (_, exchange, lane) => {
  const client = await startClient();
  await client.publish(exchange, 'absent', '', SOON);
  await client.advance(10);
  await expectOneParked(client, { reason: 'no-route', ...lane });
});

test('no-exchange: the exchange was deleted during the delay', async () => {
  const client = await startClient();
  await client.exchange('shop', 'fanout');
  await client.publish('shop', '', '', SOON);
  await client.channel.deleteExchange('shop');
  await client.advance(10);
  await expectOneParked(client, { reason: 'no-exchange', exchange: 'shop' });
});

test.each([
  ['no-exchange', 'absent'],
  ['no-route', 'amq.direct'],
])('%s: a dead letter is sent to %s', async (reason, exchange) => {
  const client = await startClient();
  await client.queue('jobs', { 'x-dead-letter-exchange': exchange });
  await client.send('jobs', '');
  await client.reject('jobs');
  await expectOneParked(client, { reason, exchange });
});

test('cycle: a message expires back into a queue that it expired from', async () => {
  const client = await startClient();
  await client.queue('ping', { 'x-message-ttl': 10, ...deadTo('pong') });
  await client.queue('pong', { 'x-message-ttl': 10, ...deadTo('ping') });
  await client.send('ping', '');
  await client.advance(10);
  await client.advance(10);
  await expectOneParked(client, { reason: 'cycle', queue: 'ping' });
});

test('queue-full: one queue refuses a due message, and the other has it', async () => {
  const client = await startClient();
  await client.queue('full', { 'x-max-length': 0, 'x-overflow': 'reject-publish' });
  await client.channel.bindQueue('full', 'amq.fanout', '');
  await client.bind('roomy', 'amq.fanout');
  await client.publish('amq.fanout', '', 'due', SOON);
  await client.advance(10);
  await expectOneParked(client, { reason: 'queue-full', exchange: 'amq.fanout', queue: 'full' });
  expect(await client.drain('roomy')).toEqual(['due']);
});

test.each(['drop-head', 'reject-publish-dlx'])(
  'a due message is not parked where %s dead-letters it',
  async (overflow) => {
    const client = await startClient();
    await client.queue('dead');
    await client.queue('full', { 'x-max-length': 0, 'x-overflow': overflow, ...deadTo('dead') });
    await client.send('full', '', SOON);
    await client.advance(10);
    expect(await client.drain('dead', historyOf)).toEqual([['full maxlen 1']]);
    expect(await client.counts()).toMatchObject({ parked: 0 });
  },
);

test('delivery-limit: a quorum queue with no limit of its own has delivered 21 times', async () => {
  const client = await startClient();
  await client.queue('jobs', QUORUM);
  await client.send('jobs', 'poison');
  for (let round = 0; round < 21; round++) client.channel.nack(await client.channel.get('jobs'));
  await expectOneParked(client, { reason: 'delivery-limit', queue: 'jobs' });
});

test('bad-delay: a dead letter brings an unreadable x-delay to a delayed exchange', async () => {
  const client = await startClient();
  await client.delayedExchange('later');
  await client.queue('jobs', { 'x-dead-letter-exchange': 'later' });
  await client.send('jobs', '', { headers: { 'x-delay': 'soon' } });
  await client.reject('jobs');
  await expectOneParked(client, { reason: 'bad-delay', exchange: 'later' });
});

test('corrupt: a body was damaged on disk, and its neighbour was not', async () => {
  const client = await startClient();
  await client.queue('jobs');
  await client.send('jobs', ['to be damaged', 'intact'], SOON);
  const { data } = client.broker.config;
  await client.broker.database?.sql(`update contents set bytes = overlay(bytes placing 'DAMAGED' from position('damaged' in bytes))
    where position('damaged' in bytes) > 0`);
  for (const name of await readdir(data, { recursive: true })) {
    if (!/\.\d+\.log$/.test(name)) continue;
    const bytes = await readFile(join(data, name));
    if (bytes.includes('damaged')) bytes.write('DAMAGED', bytes.indexOf('damaged'));
    await writeFile(join(data, name), bytes, { flag: 'r+' });
  }
  await client.restart({ downMs: 10 });
  expect(await client.drain('jobs')).toEqual(['intact']);
  expect(await client.counts()).toMatchObject({ parked: 1 });
  expect(client.broker.log.takeErrors()).toContainEqual(expect.objectContaining({ reason: 'corrupt', count: 1 }));
});

test('a burst is logged at once, and the rest of it as one line a second later', async () => {
  // Each node sums up its own.
  const client = await startClient({ cluster: false });
  await client.send('absent', range(3000), SOON);
  await client.advance(10);
  expect(parkingLines(client)).toHaveLength(1);
  await client.advance(SECOND);
  const [first, rest, ...more] = parkingLines(client);
  expect([first.count + rest.count, more]).toEqual([3000, []]);
});
