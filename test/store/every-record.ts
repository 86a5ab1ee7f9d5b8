/*
 * For whatever moves a whole store. A place is `{ settings }`, which name a data directory or a database. The fixtures of
 * test/upgrade/ come from earlier versions of `populate`, so a check of something new must ask whether `left` has it.
 */
import { createHmac } from 'node:crypto';
import { expect } from 'vitest';
import { readItem } from '../../src/bridges/headers.ts';
import { connect } from '../../src/client/index.ts';
import { FrontDoor } from '../../src/core/bridging/front.ts';
import { newContent } from '../../src/core/message/content.ts';
import { openStore } from '../../src/stores.ts';
import { httpUrl } from '../cli/run.ts';
import { contentFor } from '../control/setup.ts';
import { HOUR, MINUTE, startBroker } from '../support/broker.ts';
import { range } from '../support/client.ts';
import { ALL, drive, leased } from './harness.ts';

const SECRET = 'the-secret-of-an-access-key';

export const open = ({ settings }) => drive((parts) => openStore(settings, parts));
export const bodiesOf = (messages) => messages.map(({ body }) => body);

export async function serve({ settings }) {
  const broker = await startBroker({ cluster: false, vhosts: ['/', 'shop'], ...settings });
  return { broker, client: connect(httpUrl(broker)), stop: () => broker.server.close() };
}

export async function change(place, changes, needs) {
  const driver = await open(place);
  await driver.commit(typeof changes === 'function' ? await changes(driver) : changes, needs);
  await driver.close();
}

const settingsOf = ({ users, permissions, tokens, policies, limits, tracing, release }) =>
  Promise.all([
    ...[users, permissions, tokens, policies].map((r) => r.list()),
    limits.get(),
    tracing.get(),
    release.rules(),
  ]);

/** What an operator sets, in a vhost that only the store knows. */
async function administer(broker, client) {
  await client.admin.vhosts.put('made');
  const made = client.withVhost('made');
  await client.admin.users.put('app', { password: 'app-password' });
  await made.admin.permissions.put('app', { configure: '', write: '', read: '^q$' });
  const { token } = await client.admin.tokens.create({ user: 'app' });
  const { id: accessKeyId } = await broker.directory.createAccessKey({ user: 'app', vhost: 'made', secret: SECRET });
  await made.admin.policies.put('short', { pattern: '^q$', definition: { 'max-length': 5 } });
  await made.admin.limits.change({ pending: 7 });
  await made.admin.tracing.put({ enabled: true });
  await made.admin.release.pause({ queue: 'q' });
  await made.queues.declare('q');
  await made.schedule({ queue: 'q', key: 'paused', delay: '1m', body: 'paused' });
  return { token, accessKeyId, settings: await settingsOf(made.admin) };
}

async function expectAdministered(broker, client, { token, accessKeyId, settings }) {
  const signature = createHmac('sha1', SECRET).update('text').digest('base64');
  const signed = { accessKeyId, signature, signed: ['text'] };
  const login = await broker.server.broker.logIn(signed, { address: '::1' });
  expect([login.user, login.defaultVhost]).toEqual(['app', 'made']);
  expect(await settingsOf(client.withVhost('made').admin)).toEqual(settings);
  const byPassword = connect(httpUrl(broker, 'app:app-password'), { vhost: 'made' });
  expect(await byPassword.get({ key: 'paused' })).toMatchObject({ state: 'scheduled' });
  const byToken = connect(new URL(httpUrl(broker)).origin, { vhost: 'made', token });
  expect((await byToken.trace('paused')).messages).toMatchObject([{ events: [{ type: 'scheduled', by: 'guest' }] }]);
}

const taken = (body, headers, suspect) =>
  readItem({ id: `at ${body}`, once: { name: body, suspect }, ...contentFor('', body, headers) }, 'q');

/** What the front and a source leave, in a vhost that the front has made. */
async function bridge(broker) {
  const door = new FrontDoor(broker.server.broker, broker.log);
  await door.remember('upstream', 'later', 'topic');
  const front = await door.open({ vhost: 'upstream', user: 'app', mayTouch: () => true });
  const parts = contentFor('k', 'front', { 'x-deliver-in': '9h', 'x-schedule-key': 'front' });
  await front.commit([{ content: newContent({ ...parts, exchange: 'later' }), mandatory: false }]);
  await broker.session('upstream').control.take({ source: 's', position: 7, items: [taken('untimed', {}, false)] });
}

async function expectBridged(broker) {
  const { admin, control } = broker.session('upstream');
  expect(await admin.frontExchanges()).toEqual([{ name: 'later', type: 'topic' }]);
  expect(await control.inspect({ key: 'front' })).toMatchObject({ onlyQueue: 'tarry.front' });
  expect(await control.sourcePosition('s')).toBe(7);
  await control.take({ source: 's', items: [taken('untimed', {}, true)] });
  expect((await control.list({ state: 'parked' }, { limit: 9 })).items).toMatchObject([
    { reason: 'unusable', origin: 'at untimed', detail: expect.stringMatching(/has no time/) },
  ]);
}

/** One transaction whose check-back is on offer, one that waits for its first, and one that has ended. */
async function hold(broker) {
  const { control } = broker.session('shop');
  const half = (body, checkAfterMs) => ({
    content: contentFor('halves', body),
    hold: { producerGroup: 'shop', checkAfterMs, checkEveryMs: 9 * HOUR },
  });
  const [offered, waiting, ended] = await control.schedule([half('offered', 0), half('waiting', HOUR), half('', HOUR)]);
  await control.resolve({ id: ended.id }, 'rollback');
  return { offered: offered.id, waiting: waiting.id, ended: ended.id };
}

async function expectHeld(broker, { offered, waiting, ended }) {
  const { control } = broker.session('shop');
  const checkBacks = async () => (await control.checkBacks({ producerGroup: 'shop', max: 9 })).map(({ id }) => id);
  expect(await checkBacks()).toEqual([offered]);
  expect(await control.resolve({ id: ended }, 'rollback')).toMatchObject({ repeated: true });
  return async () => {
    expect(await checkBacks()).toEqual([waiting]);
    expect(await control.resolve({ id: waiting }, 'commit')).toMatchObject({ repeated: false });
  };
}

/** A topic with a consumer group, and a message that is only retained. */
async function retain(broker) {
  const { topics, control } = broker.session('shop');
  await topics.put('news', { retentionMs: 9 * HOUR });
  await topics.putGroup('news', 'early', { tags: ['sport'] });
  await control.schedule([{ content: { ...contentFor('weather', 'retained'), exchange: 'news' } }]);
}

async function expectRetained(broker) {
  const { topics, control } = broker.session('shop');
  const groups = [{ name: 'early', tags: ['sport'], backlog: 0 }];
  expect(await topics.get('news')).toMatchObject({ retentionMs: 9 * HOUR, retained: 1, groups });
  await topics.putGroup('news', 'late');
  await broker.idle();
  const received = await control.receive('news@late', { max: 9, leaseMs: HOUR });
  expect(received.map(({ message }) => String(message.body))).toEqual(['retained']);
}

/** Leaves every sort of record, through a broker. */
export async function populate(place) {
  const { broker, client, stop } = await serve(place);
  const channel = await broker.channel();
  await channel.assertExchange('fan', 'fanout');
  for (const queue of ['a', 'b', 'lent', 'grouped', 'orders', 'ticks', 'dead']) await client.queues.declare(queue);
  for (const queue of ['a', 'b']) await channel.bindQueue(queue, 'fan', '');
  const deadLetters = { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': 'dead' };
  await client.queues.declare('brief', { arguments: deadLetters });
  await client.queues.declare('retried', { arguments: { 'x-retry-delays': '10m' } });
  await client.queues.declare('idle', { arguments: { 'x-expires': HOUR } });
  await client.withVhost('shop').schedule({ queue: 'q', delay: '9h', key: 'k', body: 'other vhost' });
  // So many different minutes that the lane's timeline needs a record of its own.
  await client
    .withVhost('shop')
    .scheduleBatch(range(20, 3).map((body) => ({ queue: 'hourly', delay: `${body}h`, body })));

  await client.scheduleBatch(
    [
      { exchange: 'fan', routingKey: '', body: 'shared' },
      { queue: 'brief', ttl: '5m', body: 'expiring' },
      { queue: 'lent', body: 'lent' },
      { queue: 'missing', key: 'parked', delay: 1, body: 'parked' },
      { queue: 'orders', key: 'keyed', delay: '20m', body: 'keyed' },
      ...['grouped', 'retried'].flatMap((queue) => range(2).map((body) => ({ queue, group: 'g', body }))),
    ],
    { import: { id: 'file', offset: 0 } },
  );
  const once = { queue: 'orders', delay: '30m', body: 'plain' };
  const plain = await client.schedule(once, { idempotencyKey: 'once' });
  const moved = await client.schedule({ queue: 'orders', delay: '1m', body: 'moved' });
  await client.reschedule({ id: moved.id }, { delay: '40m' });
  await client.schedules.put('tick', { every: '45m', message: { queue: 'ticks', body: 'tick' } });
  const job = await client.jobs.wait((await client.jobs.start({ action: 'cancel', filter: { keyPrefix: 'none' } })).id);
  const halves = await hold(broker);
  await retain(broker);
  await broker.advance(1);
  const lent = await client.receive('lent', { lease: '1m' });
  await client.extend('lent', lent, { lease: '3m' });
  const grouped = await client.receive('grouped', { max: 2, lease: '3m' });
  await client.nack('retried', await client.receive('retried', { max: 2 }));
  await bridge(broker);
  const administered = await administer(broker, client);
  const stats = await client.stats();
  await stop();

  // As a crash leaves it: out with a node that has ended.
  await change(place, async (driver) => {
    const { entries } = await driver.store.pageEntries(undefined, ALL);
    const entry = entries.find(({ ref }) => ref.bodyBytes === 'shared'.length);
    await driver.heads(entry.queue);
    return { removed: [entry], added: [leased({ ...entry, deliveries: 1 }, 'n2')] };
  });
  return { once, plain, moved, job, lent, grouped, stats, administered, halves };
}

export async function expectToCarryOn(place, left) {
  const { once, plain, moved, job, lent, grouped, stats, administered, halves } = left;
  const { broker, client } = await serve(place);
  const take = async (queue) => bodiesOf(await client.receive(queue, { max: 10, lease: '2h' }));
  await broker.advance(1);
  expect(await client.stats()).toEqual(stats);
  expect(await client.schedule(once, { idempotencyKey: 'once' })).toMatchObject({ id: plain.id });
  const expectCheckedBack = await expectHeld(broker, halves);
  expect(await client.importProgress('file')).toBe(9);
  expect(await client.jobs.get(job.id)).toEqual(job);
  const targets = [{ id: plain.id }, { id: moved.id }, { key: 'keyed' }, { key: 'parked' }];
  expect(bodiesOf(await Promise.all(targets.map((t) => client.get(t))))).toEqual(['plain', 'moved', 'keyed', 'parked']);
  const reasons = (await client.lanes()).flatMap(({ parkedByReason }) => Object.entries(parkedByReason));
  expect(reasons).toEqual([['no-route', 1]]);
  expect(await client.withVhost('shop').cancel({ key: 'k' })).toBe(true);
  const { counts } = await client.withVhost('shop').timeline({ queue: 'hourly' });
  expect(counts).toEqual([0, 0, 0, ...Array(20).fill(1), 0]);
  expect(await client.ack('lent', lent)).toEqual({ count: 1, stale: [] });

  expect([await take('grouped'), await take('retried')]).toEqual([[], []]);
  await client.ack('grouped', grouped);
  expect(await take('grouped')).toEqual(['1']);
  await client.schedule({ exchange: 'fan', routingKey: '', body: 'new' });
  expect([await take('a'), await take('b')]).toEqual(Array(2).fill(['shared', 'new']));

  await broker.advance(4 * MINUTE);
  expect([await take('dead'), await take('orders')]).toEqual([[], []]);
  await broker.advance(HOUR);
  expect(await take('orders')).toEqual(['keyed', 'plain', 'moved']);
  expect([await take('dead'), await take('retried'), await take('ticks')]).toEqual([['expiring'], ['0'], ['tick']]);
  await expect(client.queues.get('idle')).rejects.toMatchObject({ code: 'not-found' });
  await expectAdministered(broker, client, administered);
  await expectBridged(broker);
  await expectCheckedBack();
  await expectRetained(broker);
}
