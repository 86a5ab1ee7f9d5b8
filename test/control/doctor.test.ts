import { expect, inject, test } from 'vitest';
import { ROUND_MS } from '../../src/core/doctor/watch.ts';
import { HOUR, MINUTE, SECOND, START } from '../support/broker.ts';
import { deadTo, range, startClient } from '../support/client.ts';
import { userSession } from './watching.ts';

const TTL = { 'x-message-ttl': 30 * MINUTE };
const deadVia = (exchange, key) => ({ 'x-dead-letter-exchange': exchange, 'x-dead-letter-routing-key': key });
const named = (advisories) => advisories.map(({ code, subject }) => `${code} ${subject.name}`);

/** Asked of the other node, where there is one. */
async function advisories(client, vhost = '/') {
  await client.settle();
  return client.broker.session(vhost, client.broker.peer).doctor.advisories();
}

async function bound(client, queue, args, exchange, key) {
  await client.queue(queue, args);
  await client.channel.bindQueue(queue, exchange, key);
}

test('each mistake in a declaration is named, and is gone when it is mended', async () => {
  const client = await startClient();
  await client.queue('orders');
  await client.queue('vanishing', TTL);
  await client.queue('consumed', { ...TTL, ...deadTo('orders') });
  const consumer = await client.consume('consumed');
  await client.queue('exclusive', { ...TTL, ...deadTo('orders') }, { exclusive: true });
  await client.queue('auto', { ...TTL, ...deadTo('orders') }, { autoDelete: true });
  await client.queue('short-lived', { ...TTL, ...deadTo('orders'), 'x-expires': MINUTE });
  await client.queue('orphan', deadVia('dlx'));
  await client.queue('to-nobody', deadTo('nobody'));
  await client.queue('unbound', deadVia('amq.fanout'));
  await client.bind('orders', 'amq.direct', 'timeout');
  await client.queue('wrong-key', deadVia('amq.direct', 'time-out'));
  await client.exchange('in', 'direct');
  await bound(client, 'own-key', deadVia('amq.direct'), 'in', 'wait');
  await bound(client, 'self', { ...TTL, ...deadVia('amq.topic') }, 'amq.topic', 'order.*');
  await client.queue('ping', { ...TTL, ...deadTo('pong') });
  await client.queue('pong', { ...TTL, ...deadTo('ping') });
  await client.queue('slip', { x_dead_letter_exchange: 'dlx', 'x-ttl': 5 });
  await client.exchange('slipped', 'direct', { 'x-alternate-exchange': 'in' });

  const found = await advisories(client);
  expect(named(found)).toEqual([
    'consumer-on-waiting-queue consumed',
    ...['ping', 'pong', 'self'].map((name) => `dead-letter-cycle ${name}`),
    'dead-letter-exchange-missing orphan',
    ...['own-key', 'to-nobody', 'unbound', 'wrong-key'].map((name) => `dead-letter-unroutable ${name}`),
    'expires-before-ttl short-lived',
    'misspelt-argument slipped',
    'misspelt-argument slip',
    'temporary-waiting-queue auto',
    'temporary-waiting-queue exclusive',
    'ttl-without-dead-letter vanishing',
  ]);
  const about = (name) => found.find(({ subject }) => subject.name === name);
  expect(about('slip').remedy).toContain('Write x-dead-letter-exchange and x-message-ttl.');
  expect(about('slipped').remedy).toContain('Write alternate-exchange.');
  expect(about('vanishing').explanation).toContain('has a TTL of 30m');

  await consumer.cancel();
  await client.exchange('dlx', 'fanout');
  await client.bind('orders', 'dlx');
  await client.bind('orders', 'amq.direct', 'wait');
  const definition = { 'dead-letter-exchange': 'dlx' };
  await client.broker.session().admin.putPolicy('keep', { pattern: '^vanishing$', definition });
  const mended = ['consumed', 'orphan', 'own-key', 'vanishing'];
  expect(await advisories(client)).toEqual(found.filter(({ subject }) => !mended.includes(subject.name)));
});

test('sound set-ups that look like mistakes raise nothing', async () => {
  const client = await startClient();
  await client.queue('work', deadTo('wait'));
  await client.queue('wait', { ...TTL, ...deadTo('work'), 'x-expires': HOUR, 'x-owner': 'shop' });
  await client.consume('work');
  await client.queue('replies', { ...TTL, 'x-expires': MINUTE }, { autoDelete: true });
  await client.queue('now-or-never', { 'x-message-ttl': 0 });
  await client.bind('dead', 'amq.headers', '', { kind: 'order' });
  await client.queue('by-headers', deadVia('amq.headers'));
  await client.bind('dead', 'amq.fanout');
  await client.exchange('dlx', 'direct', { 'alternate-exchange': 'amq.fanout' });
  await client.queue('by-alternate', deadVia('dlx'));
  await client.bind('dead', 'amq.direct', 'order.paid');
  await bound(client, 'by-topic', deadVia('amq.direct'), 'amq.topic', 'order.*');

  await client.delayedExchange('delayed', 'fanout');
  await client.bind('dead', 'delayed');
  await client.exchange('front', 'fanout');
  await client.channel.bindExchange('delayed', 'front', '');
  await client.queue('delayed-when-dead', deadVia('delayed'));
  const delay = (ms) => ({ headers: { 'x-delay': ms } });
  for (const exchange of ['delayed', 'front']) await client.publish(exchange, '', 'm', delay(5000));
  await client.send('delayed-when-dead', 'm', delay(5000));
  await client.send('dead', 'passed on', { ...delay(-5000), timestamp: (START - HOUR) / SECOND });
  await client.send('wait', 'm', { expiration: 5000, timestamp: START });
  await client.send('replies', 'm', { expiration: 5000, timestamp: START * 1000 });
  expect(await advisories(client)).toEqual([]);
});

test('mistakes in traffic are shown by every node, logged once, and lapse after an hour', async () => {
  const client = await startClient({ vhosts: ['/', 'other'] });
  await client.bind('q', 'amq.direct');
  await client.queue('loop', deadTo('loop'));
  await client.queue('keyless');
  await bound(client, 'strays', deadVia('amq.direct'), 'amq.topic', '#');
  const mistakes = async () => {
    await client.publish('amq.direct', '', 'm', { headers: { 'x-delay': 5000 } });
    await client.send('q', 'm', { headers: { 'x-delay': '5000' } });
    await client.send('q', 'm', { timestamp: (START - 8 * HOUR) / SECOND, headers: { 'x-deliver-at': START } });
    for (const queue of ['loop', 'keyless', 'strays']) await client.send(queue, 'm', { expiration: 0 });
  };
  await mistakes();
  const expected = [
    'client-clock-off guest',
    'dead-letter-cycle loop',
    'dead-letter-unroutable strays',
    'ttl-without-dead-letter keyless',
    'x-delay-ignored amq.direct',
    'x-delay-ignored q',
  ];
  const found = await advisories(client);
  expect(named(found)).toEqual(expected);
  expect(found[0]).toMatchObject({ seenAt: START, explanation: expect.stringContaining('8h behind') });
  expect(await advisories(client, 'other')).toEqual([]);
  const { doctor } = await userSession(client, 'reader', { read: '^q$' });
  expect(named(await doctor.advisories())).toEqual(['x-delay-ignored q']);

  await client.advance(MINUTE);
  await mistakes();
  await client.advance(HOUR - 1);
  expect(named(await advisories(client))).toEqual(expected);
  expect(client.broker.log.lines.filter(({ advisory }) => advisory === 'x-delay-ignored')).toHaveLength(2);
  await client.advance(1);
  expect(await advisories(client)).toEqual([]);
});

test('the log names a mistake once, spares a set-up that is half declared, and is not flooded', async () => {
  const client = await startClient();
  const { lines } = client.broker.log;
  const nodes = inject('cluster') ? 2 : 1;
  const rounds = async (count) => {
    for (const _ of range(count)) await client.advance(ROUND_MS);
  };
  await client.queue('vanishing', TTL);
  await client.queue('early', deadTo('late'));
  await rounds(1);
  await client.queue('late');
  await rounds(1);
  await client.queue('unrelated');
  await rounds(2);
  const line = { level: 'warn', advisory: 'ttl-without-dead-letter', vhost: '/', queue: 'vanishing' };
  expect(lines.filter(({ advisory }) => advisory)).toMatchObject(range(nodes).map(() => line));

  for (const name of range(23)) await client.queue(name, TTL);
  await rounds(3);
  expect(lines.filter(({ advisory }) => advisory)).toHaveLength(21 * nodes);
  expect(lines.filter(({ msg }) => msg.includes('more advisories'))).toMatchObject(
    range(nodes).map(() => ({ count: 3 })),
  );
});

test('messages for a queue that does not exist are named, until it is declared', async () => {
  const client = await startClient();
  await client.queue('orders');
  for (const queue of ['orders', 'odrers'])
    await client.publish('', queue, 'x', { headers: { 'x-deliver-in': '30d' } });
  expect(named(await advisories(client))).toEqual(['queue-missing odrers']);
  await client.queue('odrers');
  expect(await advisories(client)).toEqual([]);
});
