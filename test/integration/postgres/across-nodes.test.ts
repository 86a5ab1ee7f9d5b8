import { expect, onTestFinished, test } from 'vitest';
import { Accounts, VHOSTS } from '../../../src/core/access/accounts.ts';
import { deleteVhost } from '../../../src/core/access/vhost-commands.ts';
import { startServer } from '../../../src/server.ts';
import { contentFor, timed } from '../../control/setup.ts';
import { HOUR, MINUTE, START, startBroker } from '../../support/broker.ts';
import { connectClient, deadTo, headersOf, range } from '../../support/client.ts';

/** A client and a control on each of two nodes. */
async function twoNodes() {
  const broker = await startBroker({ cluster: true });
  const onPeer = Object.create(broker, { connect: { value: (path) => broker.connect(path, broker.peer) } });
  const [a, b] = [await connectClient(broker), await connectClient(onPeer)];
  a.control = broker.session().control;
  b.control = broker.session('/', broker.peer).control;
  await a.queue('q');
  return { broker, a, b };
}

test('what one node schedules, another lists, moves, cancels and delivers', async () => {
  const { a, b } = await twoNodes();
  const [, { id }] = await a.control.schedule(['paid', 'moved', 'unpaid'].map((key) => timed('q', key, MINUTE)));
  expect((await b.control.list({}, { limit: 9 })).items.map(({ key }) => key)).toEqual(['paid', 'moved', 'unpaid']);
  await b.publish('tarry.cancel', 'paid', '');
  await b.control.reschedule({ id }, { delayMs: HOUR });
  const consumer = await b.consume('q');
  await a.advance(MINUTE);
  expect(await consumer.news()).toEqual(['unpaid']);
  expect((await a.control.overview()).totals).toEqual({ scheduled: 1, held: 0, ready: 0, leased: 1, parked: 0 });
});

test('a notification alone wakes a consumer and a long poll on another node', async () => {
  const { a, b } = await twoNodes();
  await a.queue('polled');
  const polled = b.control.receive('polled', { max: 1, leaseMs: MINUTE, until: new AbortController().signal });
  const consumed = new Promise((resolve) => b.channel.consume('q', resolve));
  await b.settle();
  await Promise.all([a.send('q', 'pushed'), a.send('polled', 'pulled')]);
  const [{ message, receipt }] = await polled;
  expect([String((await consumed).content), String(message.body)]).toEqual(['pushed', 'pulled']);
  expect(await a.control.dispose('polled', [receipt], { action: 'ack' })).toEqual({ stale: [] });
});

test('a change to the topology holds on the other node at once, also a queue that was made anew', async () => {
  const { a, b } = await twoNodes();
  await a.exchange('x', 'topic');
  await a.bind('q', 'x', 'order.*');
  await b.publish('x', 'order.1', 'old');
  await a.channel.deleteQueue('q');
  await a.bind('q', 'x', 'order.*');
  await b.publish('x', 'order.2', 'new');
  await a.channel.unbindQueue('q', 'x', 'order.*');
  await b.publish('x', 'order.3', 'unbound');
  expect(await a.drain('q')).toEqual(['new']);

  const consumer = await b.consume('q');
  await a.channel.deleteQueue('q');
  await b.settle();
  expect(consumer.cancelled).toBe(true);
});

test('a length limit is exact for publishers on both nodes', async () => {
  const { a, b } = await twoNodes();
  await a.queue('strict', { 'x-max-length': 25, 'x-overflow': 'reject-publish' });
  await a.queue('ring', { 'x-max-length': 25, ...deadTo('q') });
  const toBoth = (queue) => Promise.all(range(60).map((n) => (n % 2 ? a : b).publish('', queue, n)));
  expect((await toBoth('strict')).filter(Boolean)).toHaveLength(25);
  await toBoth('ring');
  expect([(await b.drain('ring')).length, (await b.drain('q')).length]).toEqual([25, 35]);
});

test('a group is with one consumer at a time', async () => {
  const { a, b } = await twoNodes();
  await a.send('q', ['1', '2'], { headers: { 'x-message-group': 'g' } });
  const [first, second] = [await a.consume('q'), await b.consume('q')];
  expect([await first.news(), await second.news()]).toEqual([['1'], []]);
  await first.cancel();
  first.channel.ackAll();
  await a.settle();
  expect(await second.news()).toEqual(['2']);
});

test('a single active consumer, an exclusive one and auto-delete count the consumers of every node', async () => {
  const { a, b } = await twoNodes();
  await a.queue('single', { 'x-single-active-consumer': true }, { autoDelete: true });
  const [first, second] = [await a.consume('single'), await b.consume('single')];
  await b.send('single', ['1', '2']);
  expect([await first.news(), await second.news()]).toEqual([['1', '2'], []]);
  await first.channel.close();
  expect(await second.news()).toEqual(['1*', '2*']);
  await second.channel.close();
  expect(await a.hasQueue('single')).toBe(false);

  await a.consume('q', { exclusive: true });
  expect(await b.refusal((channel) => channel.consume('q', () => {}))).toMatch(/^403/);
});

test('an exclusive queue is locked to the other node, and goes when its own stops', async () => {
  const { broker, a, b } = await twoNodes();
  await b.queue('mine', {}, { exclusive: true });
  await a.send('mine', 'm');
  expect(await b.drain('mine')).toEqual(['m']);
  expect(await a.refusal((channel) => channel.checkQueue('mine'))).toMatch(/^405/);
  await a.send('q', 'held');
  await b.get('q');
  await broker.peer.close();
  broker.peer = undefined;
  expect([await a.hasQueue('mine'), await a.drain('q', (message) => message.fields.redelivered)]).toEqual([
    false,
    [true],
  ]);
});

test('a direct reply finds its caller on the other node', async () => {
  const { a, b } = await twoNodes();
  const replies = await a.consume('amq.rabbitmq.reply-to', { channel: a.channel, noAck: true });
  await a.send('q', 'ping', { replyTo: 'amq.rabbitmq.reply-to' });
  await b.send((await b.get('q')).properties.replyTo, 'pong');
  expect(await replies.news()).toEqual(['pong']);
});

test('a recurring schedule runs once, whichever node gets to it, and so does a request that is repeated on another', async () => {
  const { a, b } = await twoNodes();
  await a.control.putRecurrence('hourly', { repeat: { everyMs: HOUR }, missed: 'all' }, contentFor('q', 'tick'));
  for (const _ of range(5)) await a.advance(HOUR);
  expect(await b.drain('q', (message) => (headersOf(message)['x-due-at'] - START) / HOUR)).toEqual([1, 2, 3, 4, 5]);

  const send = ({ control }) =>
    control.schedule([{ content: contentFor('q', 'once') }], { idempotency: { key: 'k', fingerprint: 'f' } });
  const [one, other] = await Promise.all([send(a), send(b)]);
  expect([other, await a.drain('q')]).toEqual([one, ['once']]);
});

test('a TTL of 0 reaches a consumer that waits on the other node, and runs out if that is full', async () => {
  const { a, b } = await twoNodes();
  await a.queue('now', { 'x-message-ttl': 0, ...deadTo('q') });
  const consumer = await b.consume('now', { prefetch: 1 });
  await a.send('now', ['taken', 'left']);
  expect(await consumer.news()).toEqual(['taken']);
  await a.advance(1000);
  expect(await a.drain('q')).toEqual(['left']);
});

test('a node that starts as an outage ends does not take over from those that live', async () => {
  const { broker, a } = await twoNodes();
  await a.queue('transient', {}, { durable: false });
  await broker.database.sql(`update nodes set seen_at = now() - interval '1 minute'`);
  const late = await startServer(broker.config, { log: broker.log, clock: broker.clock });
  onTestFinished(() => late.close());
  expect([await a.hasQueue('transient'), (await broker.database.sql('select from nodes')).length]).toEqual([true, 3]);
});

test('a node finishes deleting a vhost when the node that began has gone', async () => {
  const broker = await startBroker({ cluster: true });
  await broker.directory.putVhost('shop');
  const { control } = broker.session('shop');
  const messages = range(600).map((key) => timed('q', key, HOUR));
  await control.schedule(messages, { import: { id: 'file', offset: 0 } });
  await control.putRecurrence('hourly', { repeat: { everyMs: HOUR }, missed: 'all' }, contentFor('q', 'tick'));
  await broker.session().control.schedule([timed('q', 'kept', HOUR)]);
  const [{ engine, store }] = broker.server.broker.services;
  const [first] = broker.peer.broker.services;
  // Only the first commit of a deletion.
  await first.engine.command((edit) => deleteVhost(edit, new Accounts(edit.topology.registry, new Set()), 'shop'));
  expect(await broker.counts()).toMatchObject({ scheduled: 601 });
  await expect(broker.directory.putVhost('shop')).rejects.toThrow(/still being deleted/);

  const gone = new Promise((resolve) => {
    engine.onTopology.add(() => engine.topology.registry.get(VHOSTS, '', 'shop') ?? resolve());
  });
  await broker.peer.close();
  broker.peer = undefined;
  await gone;
  expect(await broker.counts()).toMatchObject({ scheduled: 1 });
  expect(await store.pageMemos({ prefix: '', limit: 9 })).toEqual([]);
  expect(await broker.directory.putVhost('shop')).toEqual({ created: true });
});
