import { expect, test } from 'vitest';
import { Accounts, VHOSTS } from '../../src/core/access/accounts.ts';
import { deleteVhost } from '../../src/core/access/vhost-commands.ts';
import { HOUR, START, startBroker } from '../support/broker.ts';
import { deadTo } from '../support/client.ts';
import { contentFor, listAll, outcomeOf, timed } from './setup.ts';

const HOURLY = { repeat: { everyMs: HOUR }, missed: 'all' };
const LANES = ['own', 'readable', 'writable', 'hidden'];
const lane = (name) => ({ kind: 'queue', name });

/** Each lane has a message and a recurring schedule of its own name. */
async function start() {
  const broker = await startBroker();
  const all = broker.session().control;
  await all.schedule(LANES.map((name) => timed(name, name, HOUR)));
  for (const name of LANES) await all.putRecurrence(name, HOURLY, contentFor(name, 'tick'));
  await broker.addUser('ann', { '/': { read: '^(own|readable)', write: '^(own|writable)' } });
  const controlOf = async (user) => {
    const node = (broker.peer ?? broker.server).broker;
    return node.openSession(await node.logIn({ user, password: user }, { address: '::1' }), '/').control;
  };
  return { broker, all, controlOf, ann: await controlOf('ann') };
}

const inEachLane = async (act) => (await Promise.all(LANES.map((name) => outcomeOf(act(name))))).join(' ');

test('one message or schedule is shown by read, changed by write, and otherwise not there', async () => {
  const { ann } = await start();
  expect(await inEachLane((key) => ann.inspect({ key }))).toBe('ok ok access-refused not-pending');
  expect(await inEachLane((name) => ann.recurrence(name))).toBe('ok ok access-refused not-found');
  const moved = await ann.reschedule({ key: 'writable' }, { delayMs: 2 * HOUR });
  const paused = await ann.setRecurrencePaused('writable', true);
  expect([moved.dueAt, paused.state]).toEqual([START + 2 * HOUR, 'paused']);
  expect([moved, paused].map(({ content }) => String(content.body))).toEqual(['', '']);

  const taken = 'ok access-refused ok access-refused';
  expect(await inEachLane((key) => ann.schedule([timed('writable', key, HOUR, { mode: 'keep' })]))).toBe(taken);
  expect(await inEachLane((name) => ann.putRecurrence(name, HOURLY, contentFor('own', '')))).toBe(taken);
  expect(await inEachLane((key) => ann.cancel({ key }))).toBe('ok access-refused ok not-pending');
  expect(await inEachLane((name) => ann.deleteRecurrence(name))).toBe('ok access-refused ok not-found');
});

test('lists, cursors and counts leave no trace of other lanes', async () => {
  const { broker, all, ann, controlOf } = await start();
  await all.schedule(Array.from({ length: 20 }, (_, index) => timed('hidden', `p${index}`, HOUR)));
  for (const filter of [{}, { keyPrefix: '' }]) {
    const first = await ann.list(filter, { limit: 1 });
    const second = await ann.list(filter, { limit: 1, cursor: first.next });
    expect([first, second]).toMatchObject([
      { items: [{ key: 'own' }] },
      { items: [{ key: 'readable' }], next: undefined },
    ]);
    expect(await ann.count(filter)).toBe(2);
  }
  expect(await ann.recurrences({ limit: 2 })).toMatchObject({
    items: [{ name: 'own' }, { name: 'readable' }],
    next: undefined,
  });
  const hours = { from: START, bucketMs: HOUR, buckets: 2 };
  expect([await ann.timeline(hours), (await ann.overview()).totals.scheduled]).toEqual([[0, 2], 2]);

  await broker.addUser('eye', {}, ['monitoring']);
  const eye = await controlOf('eye');
  expect([await eye.timeline(hours), await eye.count({})]).toEqual([[0, 24], 24]);
  expect([await listAll(eye), await eye.count({ keyPrefix: 'p' })]).toEqual([[], 0]);
});

test("a job changes only what is its starter's, and is not shown to others", async () => {
  const { broker, all, ann } = await start();
  const { id } = await ann.startJob({ action: 'cancel', filter: {} });
  await broker.idle();
  expect(await ann.job(id)).toMatchObject({ state: 'finished', done: 1, total: 1 });
  expect((await listAll(all)).map(({ key }) => key)).toEqual(['readable', 'writable', 'hidden']);

  const channel = await broker.channel();
  await channel.assertQueue('own.dead');
  for (const name of ['own', 'hidden']) {
    await channel.assertQueue(name, { arguments: deadTo('own.dead') });
    channel.sendToQueue(name, Buffer.from(name));
    channel.reject(await channel.get(name), false);
  }
  await channel.checkQueue('own.dead');
  const redrive = await ann.startJob({ action: 'redrive', queue: 'own.dead' });
  await broker.idle();
  expect(await all.job(redrive.id)).toMatchObject({ done: 1, skipped: 1 });
  const other = await all.startJob({ action: 'cancel', filter: { keyPrefix: 'none' } });
  expect([await outcomeOf(ann.stopJob(other.id)), (await ann.jobs()).length]).toEqual(['not-found', 2]);
});

test('idempotency keys, imports and restores reach nothing of others', async () => {
  const { all, ann } = await start();
  const options = { idempotency: { key: 'once', fingerprint: '' }, import: { id: 'file', offset: 0 } };
  const [theirs] = await all.schedule([timed('hidden', 'a', HOUR)], options);
  expect(await ann.importProgress('file')).toBe(0);
  expect((await ann.schedule([timed('own', 'b', HOUR)], options))[0].id).not.toBe(theirs.id);

  const standing = { id: theirs.id, lane: lane('own'), dueAt: START + HOUR, cause: 'delay', journey: {} };
  const restore = (queue, change) =>
    outcomeOf(ann.schedule([{ content: contentFor(queue, ''), restore: { ...standing, ...change } }]));
  expect(await restore('hidden')).toBe('access-refused');
  for (const change of [{ lane: lane('hidden') }, { onlyQueue: 'hidden' }, { key: 'hidden' }])
    expect(await restore('own', change)).toBe('access-refused');
  expect(await restore('own')).toBe('ok');
  expect((await all.inspect({ id: theirs.id })).key).toBe('a');
});

test('the clearing of a deleted vhost goes on after a restart', async () => {
  const broker = await startBroker();
  await broker.directory.putVhost('shop');
  await broker.session('shop').control.schedule([timed('q', 'k', HOUR)]);
  const engine = () => broker.server.broker.services[0].engine;
  await engine().command((edit) => deleteVhost(edit, new Accounts(edit.topology.registry, new Set()), 'shop'));
  await expect(broker.directory.putVhost('shop')).rejects.toThrow(/still being deleted/);
  await broker.restart();
  await expect.poll(() => engine().topology.registry.get(VHOSTS, '', 'shop'), { timeout: 20_000 }).toBeUndefined();
  expect(await broker.counts()).toMatchObject({ scheduled: 0 });
});

test('only an administrator restores an id, or the user id of another', async () => {
  const { all, ann } = await start();
  const { content, ...standing } = await all.inspect({ key: 'own' });
  await all.cancel({ key: 'own' });
  const restore = { ...standing, key: undefined };
  const forged = { ...content, properties: content.properties.with({ userId: 'guest' }) };
  expect(await outcomeOf(ann.schedule([{ content: forged, restore }]))).toBe('access-refused');
  expect((await ann.schedule([{ content, restore }]))[0].id).not.toBe(standing.id);
  expect((await all.schedule([{ content: forged, restore }]))[0].id).toBe(standing.id);
});
