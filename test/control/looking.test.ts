/* What the console shows. In a cluster it is asked of the other node than the one that made it so. */
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../../src/client/index.ts';
import { HOUR, MINUTE, SECOND, START, startBroker } from '../support/broker.ts';

const iso = (afterStartMs) => new Date(START + afterStartMs).toISOString();
const named = (items, name) => items.find((item) => item.name === name);
const bodies = (messages) => messages.map(({ body }) => body);

async function start(settings) {
  const broker = await startBroker(settings);
  const as = (user, { httpPort } = broker.peer ?? broker.server) => {
    const client = connect(`http://${user}:${user}@127.0.0.1:${httpPort}`);
    onTestFinished(() => client.close());
    return client;
  };
  return { broker, as, tarry: as('guest', broker.server), other: as('guest') };
}

test('the topology has the rules that hold, from arguments and policies', async () => {
  const { tarry, other } = await start({ delayLevelsMs: [SECOND, MINUTE] });
  const delayed = { 'x-delayed-type': 'topic', 'alternate-exchange': 'rest' };
  await tarry.exchanges.declare('later', { type: 'x-delayed-message', arguments: delayed });
  await tarry.queues.declare('work', { arguments: { 'x-message-ttl': HOUR, 'x-retry-delays': 'levels' } });
  const definition = { 'message-ttl': MINUTE, 'max-length': 5, 'dead-letter-exchange': 'dlx' };
  await tarry.admin.policies.put('short', { pattern: '^work$', definition });
  await tarry.admin.release.pause({ exchange: 'later' });
  const binding = { queue: 'work', routingKey: 'order.*', arguments: { n: 1 } };
  await tarry.exchanges.bind('later', binding);
  await tarry.schedule({ exchange: 'later', routingKey: 'order.paid', delay: '1h' });

  const { exchanges, queues, bindings } = await other.topology();
  expect(named(exchanges, 'later')).toMatchObject({ builtIn: false, scheduled: 1, release: { paused: true } });
  expect(named(exchanges, 'later').rules).toEqual({ match: 'topic', delayed: true, alternate: 'rest' });
  expect(['', 'amq.topic'].map((name) => named(exchanges, name).builtIn)).toEqual([true, true]);
  expect(queues).toMatchObject([{ name: 'work', policy: 'short', release: { paused: false } }]);
  expect(queues[0].rules).toEqual({
    type: 'classic',
    ttl: MINUTE,
    lengthMax: 5,
    overflow: 'drop-head',
    deadLetter: { exchange: 'dlx' },
    retryDelays: [SECOND, MINUTE],
    singleActiveConsumer: false,
  });
  const destination = { kind: 'queue', name: 'work' };
  expect(bindings).toEqual([{ source: 'later', destination, routingKey: 'order.*', arguments: { n: 1 } }]);

  await tarry.exchanges.unbind('later', binding);
  expect((await other.topology()).bindings).toEqual([]);
  await expect(tarry.exchanges.bind('later', {})).rejects.toMatchObject({ field: 'queue' });
  await expect(tarry.exchanges.bind('later', { ...binding, exchange: 'x' })).rejects.toMatchObject({
    field: 'exchange',
  });
  await expect(tarry.exchanges.declare('later')).rejects.toMatchObject({ code: 'conflict' });
  await tarry.exchanges.delete('later');
  expect(named((await other.topology()).exchanges, 'later')).toBeUndefined();
});

test('a dead-letter target is a queue that dead letters can reach', async () => {
  const { tarry } = await start();
  const dying = (name, exchange, key) =>
    tarry.queues.declare(name, { arguments: { 'x-dead-letter-exchange': exchange, 'x-dead-letter-routing-key': key } });
  await tarry.exchanges.declare('dlx');
  await dying('fixed', 'dlx', 'a');
  await dying('own', 'dlx');
  await dying('direct', '', 'by-name');
  await dying('spread', 'amq.fanout');
  await tarry.queues.declare('by-name');
  for (const [queue, source, routingKey] of [
    ['by-fixed-key', 'dlx', 'a'],
    ['by-own-key', 'dlx', 'own'],
    ['bystander', 'dlx', 'unused'],
    ['by-fanout', 'amq.fanout', ''],
  ]) {
    await tarry.queues.declare(queue);
    await tarry.exchanges.bind(source, { queue, routingKey });
  }
  const targets = (await tarry.topology()).queues.filter((queue) => queue.deadLetterTarget).map(({ name }) => name);
  expect(targets).toEqual(['by-fanout', 'by-fixed-key', 'by-name', 'by-own-key']);
});

test('everything says what its caller may do', async () => {
  const { broker, as, tarry } = await start();
  const permission = { configure: '^own$', write: '^own$', read: '^(own|shared)$' };
  await broker.addUser('ann', { '/': permission });
  await broker.addUser('mona', {}, ['monitoring']);
  for (const queue of ['own', 'shared']) {
    await tarry.queues.declare(queue);
    await tarry.schedule({ queue, delay: '1h' });
  }
  const [ann, mona] = [as('ann'), as('mona')];
  const allowed = async (user) =>
    (await user.topology()).queues.map(({ may }) => Object.keys(may).filter((action) => may[action]));
  expect(await allowed(ann)).toEqual([['configure', 'write', 'read', 'schedule', 'pause'], ['read']]);
  expect(await allowed(mona)).toEqual([[], []]);
  expect(await ann.lanes()).toMatchObject([true, false].map((mayChange) => ({ mayRead: true, mayChange })));
  expect(await mona.lanes()).toMatchObject(Array(2).fill({ mayRead: false, mayChange: false }));
  expect((await ann.page()).messages).toMatchObject([{ mayChange: true }, { mayChange: false }]);
  expect(await ann.whoami()).toEqual({ user: 'ann', roles: [], permission });
  expect(await mona.whoami()).toEqual({ user: 'mona', roles: ['monitoring'] });
});

test('a peek is no delivery, and no use of the queue', async () => {
  const { broker, tarry, other } = await start();
  await tarry.queues.declare('q', { arguments: { 'x-max-priority': 1, 'x-expires': HOUR } });
  await tarry.scheduleBatch([
    { queue: 'q', body: 'a', key: 'k', delay: 0, ttl: '2h' },
    { queue: 'q', body: 'b' },
    { queue: 'q', body: 'urgent', priority: 1 },
  ]);
  await broker.idle();
  const peeked = await other.queues.peek('q');
  expect(bodies(peeked)).toEqual(['urgent', 'a', 'b']);
  expect(peeked[1]).toMatchObject({ key: 'k', dueAt: iso(0), expiresAt: iso(2 * HOUR), deliveries: 0 });
  expect(await other.queues.peek('q', { limit: 2 })).toEqual(peeked.slice(0, 2));
  expect(await tarry.receive('q', { max: 3 })).toMatchObject(peeked.map(({ id, body }) => ({ id, body, attempt: 1 })));
  expect(await other.queues.peek('q')).toEqual([]);

  await broker.advance(59 * MINUTE);
  expect(await other.queues.peek('q')).toMatchObject(Array(3).fill({ deliveries: 1 }));
  await broker.advance(2 * MINUTE);
  await expect(other.queues.peek('q')).rejects.toMatchObject({ code: 'not-found' });
});

test('a dead letter shows where and why it died, whatever its sender claimed', async () => {
  const { broker, tarry, other } = await start();
  const deadLetters = { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': 'dead' };
  await tarry.queues.declare('dead');
  await tarry.queues.declare('q', { arguments: { ...deadLetters, 'x-message-ttl': MINUTE } });
  await tarry.schedule({ queue: 'dead', headers: { 'x-death': [{ queue: 'q', reason: 'rejected', count: 1 }] } });
  await tarry.schedule({ queue: 'q' });
  await broker.advance(MINUTE);
  expect((await other.queues.peek('dead')).map(({ death }) => death)).toEqual([
    undefined,
    { queue: 'q', reason: 'expired', count: 1, firstAt: iso(MINUTE) },
  ]);
});

test('parked messages are counted, listed and changed by reason', async () => {
  const { broker, as, tarry, other } = await start();
  await tarry.exchanges.declare('x');
  const send = (count, delay) => tarry.scheduleBatch(Array(count).fill({ exchange: 'x', delay, body: delay }));
  await send(300, '1s');
  await send(2, '1m');
  await send(1, '1h');
  await broker.advance(SECOND);
  await tarry.exchanges.delete('x');
  await broker.advance(MINUTE);
  expect(await other.lanes()).toMatchObject([{ parked: 302, parkedByReason: { 'no-route': 300, 'no-exchange': 2 } }]);

  await broker.restart();
  const again = as('guest');
  const counts = (filter) =>
    Promise.all(['no-route', 'no-exchange', 'cycle'].map((reason) => again.count({ reason, ...filter })));
  expect([await counts(), await counts({ dueBefore: iso(2 * HOUR) })]).toEqual(Array(2).fill([300, 2, 0]));
  // They lie behind more than a page of others.
  const first = await again.page({ reason: 'no-exchange', limit: 1 });
  const second = await again.page({ reason: 'no-exchange', limit: 1, cursor: first.next });
  expect([bodies(first.messages), bodies(second.messages), second.next]).toEqual([['1m'], ['1m'], undefined]);
  await expect(again.page({ reason: 'cycle', state: 'scheduled' })).rejects.toMatchObject({ field: 'reason' });

  const { id } = await again.jobs.start({ action: 'cancel', filter: { reason: 'no-route' } });
  expect(await again.jobs.wait(id)).toMatchObject({ done: 300, total: 300 });
  const [{ scheduled, parkedByReason }] = await again.lanes();
  expect([scheduled, parkedByReason]).toEqual([1, { 'no-exchange': 2 }]);
});

test('a cut body stays text or bytes, and tells its whole length', async () => {
  const { broker, tarry } = await start();
  await tarry.queues.declare('q');
  await tarry.schedule({ queue: 'q', key: 'text', delay: '1h', body: '订单42' });
  await tarry.schedule({ queue: 'q', key: 'bytes', delay: '1h', body: Buffer.from('abcde\xff', 'latin1') });
  const limit = { bodyBytesMax: 5 };
  const cut = [
    { body: '订', bodyBytes: 8 },
    { bodyBase64: btoa('abcde'), bodyBytes: 6 },
  ];
  expect((await tarry.page(limit)).messages).toMatchObject(cut);
  expect(await tarry.get({ key: 'text' }, { bodyBytesMax: 0 })).toMatchObject({ body: '', bodyBytes: 8 });
  expect(await tarry.get({ key: 'text' }, { bodyBytesMax: 99 })).toMatchObject({ body: '订单42', bodyBytes: 8 });
  expect(await tarry.reschedule({ key: 'text' }, { delay: 0 }, limit)).toMatchObject(cut[0]);
  expect(await tarry.release({ key: 'bytes' }, limit)).toMatchObject(cut[1]);
  await broker.idle();
  expect(await tarry.queues.peek('q', limit)).toMatchObject(cut);
  expect(bodies(await tarry.receive('q'))).toEqual(['订单42']);
});

test('a page holds more large messages when their bodies are cut', async () => {
  const { tarry } = await start();
  const bodyBytes = 4 << 20;
  await tarry.scheduleBatch(Array(3).fill({ queue: 'q', delay: '1h', body: 'x'.repeat(bodyBytes) }));
  expect((await tarry.page()).messages.length).toBe(2);
  expect((await tarry.page({ bodyBytesMax: 2 })).messages).toMatchObject(Array(3).fill({ body: 'xx', bodyBytes }));
});

test('a due time is previewed as it would be scheduled', async () => {
  const { tarry } = await start({ delayLevelsMs: [SECOND, MINUTE] });
  expect(await tarry.delayLevels()).toEqual([SECOND, MINUTE]);
  const local = { at: '2030-01-01 09:00', timezone: 'Asia/Shanghai' };
  const whens = [{ delay: '30分钟' }, { delay: 5 }, { level: 2 }, local, { at: new Date(START - HOUR) }];
  const previews = await Promise.all(whens.map((when) => tarry.due(when)));
  expect(previews).toEqual([30 * MINUTE, 5, MINUTE, HOUR, 0].map(iso));
  await expect(tarry.due({ level: 3 })).rejects.toMatchObject({ code: 'invalid-time', field: 'level' });
  await expect(tarry.due({ at: local.at })).rejects.toMatchObject({ code: 'invalid-time', field: 'at' });
  await expect(tarry.due({})).rejects.toMatchObject({ field: 'delay' });
  expect(await tarry.count()).toBe(0);
});

test('consumers are those of every node, and connections those of this node and vhost', async () => {
  const { broker, as, tarry, other } = await start({ vhosts: ['/', 'other'] });
  await broker.addUser('ann', { '/': '.*' });
  await tarry.queues.declare('q');
  await broker.connect('/other');
  const channel = await broker.channel();
  await channel.prefetch(7);
  await channel.consume('q', () => {}, { consumerTag: 'worker', priority: -1 });

  const [connection, ...more] = await tarry.connections();
  expect([connection, more]).toMatchObject([{ user: 'guest', channels: 1, connectedAt: iso(0), tls: false }, []]);
  const [consumer] = await other.consumers();
  expect(consumer).toMatchObject({ queue: 'q', tag: 'worker', prefetch: 7, priority: -1, connection: connection.name });
  const { user, connection: _name, channel: _number, ...anonymous } = consumer;
  expect([await as('ann').consumers(), await as('ann', broker.server).connections()]).toEqual([[anonymous], []]);

  const nodes = await tarry.nodes();
  expect(nodes).toHaveLength(broker.peer ? 2 : 1);
  expect(nodes.filter(({ self }) => self)).toMatchObject([
    { id: consumer.node, consumers: 1, self: { connections: 2 } },
  ]);
});

test('activity has the rates and the lateness of the last minutes', async () => {
  const { broker, tarry } = await start({ cluster: false });
  await tarry.queues.declare('q');
  await tarry.scheduleBatch([...Array(9).fill({ queue: 'q', delay: 1990 }), { queue: 'q', delay: 1000 }]);
  await broker.advance(2 * SECOND);
  const { from, bucket, rates, lateness } = await tarry.activity();
  expect(Date.parse(from) + rates.scheduled.length * bucket).toBe(START + 2 * SECOND);
  expect([rates.scheduled.slice(-2), rates.released.at(-1)]).toEqual([[0, 5], 0]);
  expect(lateness).toEqual({ count: 10, p50: 10, p99: 1000, max: 1000 });
});
