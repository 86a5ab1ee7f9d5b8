import { expect, test } from 'vitest';
import { DAY, SECOND } from '../support/broker.ts';
import { EVERYTHING, startAdmin } from './admin-setup.ts';
import { outcomeOf, timed } from './setup.ts';

const lane = (name) => ({ kind: 'queue', name });

async function adminAs(client, user, roles, permission) {
  await client.broker.addUser(user, permission ? { '/': permission } : {}, roles);
  await client.settle();
  return client.adminOf('/', await client.logIn(user, user));
}

test('the limit on queues refuses a new one, and leaves those that exist', async () => {
  const client = await startAdmin();
  await client.queue('a');
  await client.queue('b');
  await client.admin.setLimits({ queues: 1, pending: 5 });
  await client.queue('b');
  expect(await client.refusal((channel) => channel.assertQueue('c'))).toMatch(/^406 .*queue limit in vhost '\/' \(1\)/);
  await client.admin.setLimits({ queues: null });
  await client.queue('c');
  for (const wrong of [{ queues: -1 }, { queues: 1.5 }, { queues: '1' }, { exchanges: 1 }]) {
    expect(await outcomeOf(client.admin.setLimits(wrong))).toBe('invalid-argument');
  }
  const { limits, limitsSet } = await client.admin.settings();
  expect([limits.queues, limitsSet]).toEqual([100_000, { pending: 5 }]);
});

test('the limit on lanes refuses a message for one more, and leaves the others and other vhosts', async () => {
  const client = await startAdmin({ vhosts: ['/', 'other'] });
  const send = (...queues) => client.control.schedule(queues.map((queue) => timed(queue, `to ${queue}`, DAY)));
  await client.controlOf('other').schedule([timed('x', 'x', DAY)]);
  await client.admin.setLimits({ lanes: 3 });
  await client.control.schedule([timed('a', 'parked', 0), timed('both', 'parked too', 0), timed('both', 'later', DAY)]);
  expect(await client.counts()).toMatchObject({ parked: 2 });
  // These share a step, in which the batch that is refused gives its lane back.
  const together = [send('b', 'c'), send('d', 'd'), send('b'), send('a', 'd')];
  expect(await Promise.all(together.map(outcomeOf))).toEqual(['limit-exceeded', 'ok', 'limit-exceeded', 'ok']);

  const full = /vhost '\/' has reached its limit of 3 lanes/;
  await expect(client.control.schedule([timed('e', 'later', DAY)])).rejects.toThrow(full);
  const publish = (channel) => {
    channel.publish('', 'e', Buffer.from('m'), { headers: { 'x-deliver-in': DAY } });
    return channel.checkExchange('amq.direct');
  };
  expect(await client.refusal(publish)).toMatch(full);
  await client.controlOf('other').schedule([timed('y', 'y', DAY)]);
  await client.control.cancel({ key: 'to d' });
  await send('e');
});

test('tracing keeps its retention until it is switched off', async () => {
  const { admin } = await startAdmin();
  const after = (change) => admin.setTracing(change).then(async () => (await admin.settings()).tracing?.retentionMs);
  expect(await after({ on: true })).toBe(DAY);
  expect(await after({ on: true, retentionMs: 7 * DAY })).toBe(7 * DAY);
  await expect(after({ on: true, retentionMs: 91 * DAY })).rejects.toThrow(/90 days/);
  expect(await after({ on: true })).toBe(7 * DAY);
  expect(await after({ on: false })).toBeUndefined();
});

test("a vhost's pause holds every lane, and its end leaves those that were paused by name", async () => {
  const client = await startAdmin();
  const names = ['named', 'paced', 'plain', 'urgent'];
  for (const name of names) await client.queue(name);
  const released = async () => {
    await client.settle();
    return (await client.admin.describe()).queues.map(({ ready }) => ready).join('');
  };
  const scheduleEach = async () => {
    await client.control.schedule(names.map((name) => timed(name, name, SECOND)));
    await client.advance(SECOND + 1);
  };
  await client.admin.setRelease(lane('named'), { paused: true });
  await client.admin.setRelease(lane('paced'), { perSecond: 10 });
  await client.admin.setRelease(undefined, { paused: true });
  await scheduleEach();
  expect(await released()).toBe('0000');
  await client.admin.setRelease(lane('urgent'), { paused: false });
  expect(await released()).toBe('0001');
  await client.admin.setRelease(undefined, { paused: true });
  await scheduleEach();
  expect(await released()).toBe('0001');
  await client.admin.setRelease(undefined, { paused: false, perSecond: 500 });
  expect(await released()).toBe('0112');
  expect(await client.admin.releaseRules()).toEqual({
    vhost: { paused: false, perSecond: 500 },
    lanes: [
      { ...lane('named'), paused: true, perSecond: 500 },
      { ...lane('paced'), paused: false, perSecond: 10 },
    ],
  });

  await client.admin.setRelease(lane('named'), { paused: false });
  await client.admin.setRelease(lane('paced'), { perSecond: null });
  expect(await released()).toBe('1112');
  expect((await client.admin.releaseRules()).lanes).toEqual([]);
  expect(await outcomeOf(client.admin.setRelease(lane('plain'), { perSecond: 0 }))).toBe('invalid-argument');
  expect(await outcomeOf(client.admin.setRelease(lane(''), { paused: true }))).toBe('invalid-argument');
});

test('a user sees and changes only what its permission and roles allow', async () => {
  const client = await startAdmin();
  for (const name of ['mine.x', 'other.x']) await client.exchange(name, 'fanout');
  for (const queue of ['mine.q', 'other.q']) {
    for (const exchange of ['mine.x', 'other.x']) await client.bind(queue, exchange);
    await client.admin.setRelease(lane(queue), { perSecond: 5 });
  }
  await client.send('mine.q', ['a', 'b']);
  await client.consume('mine.q', { prefetch: 1 });
  await client.control.schedule([timed('mine.q', 'later', DAY)]);

  const own = await adminAs(client, 'app', [], { configure: '^mine', write: '.*', read: '^mine' });
  expect(await own.describe()).toMatchObject({
    exchanges: [{ definition: { name: 'mine.x' } }],
    queues: [{ definition: { name: 'mine.q' }, ready: 1, leased: 1, scheduled: 1, consumers: [{ user: undefined }] }],
    bindings: [{ source: 'mine.x', destination: 'mine.q' }],
  });
  expect(await own.describe(lane('other.q'))).toEqual({ exchanges: [], queues: [], bindings: [] });
  expect((await own.releaseRules()).lanes).toMatchObject([lane('mine.q')]);

  const watcher = await adminAs(client, 'watcher', ['monitoring']);
  expect(await watcher.describe(lane('mine.q'))).toMatchObject({
    exchanges: [],
    queues: [{ consumers: [{ user: 'guest' }] }],
    bindings: [{ source: 'mine.x' }, { source: 'other.x' }],
  });

  const allowed = async (admin) => {
    const calls = {
      list: () => admin.policies(),
      policy: () => admin.putPolicy('p', { pattern: 'none', definition: {} }),
      mine: () => admin.setRelease(lane('mine.q'), { paused: true }),
      other: () => admin.setRelease(lane('other.q'), { paused: true }),
      all: () => admin.setRelease(undefined, { paused: true }),
      limits: () => admin.setLimits({ queues: 9 }),
      tracing: () => admin.setTracing({ on: true }),
    };
    const outcomes = await Promise.all(Object.values(calls).map((call) => outcomeOf(call())));
    return Object.keys(calls).filter((_, index) => outcomes[index] !== 'access-refused');
  };
  expect(await allowed(own)).toEqual(['mine']);
  expect(await allowed(watcher)).toEqual(['list']);
  expect(await allowed(await adminAs(client, 'outsider', ['monitoring', 'policymaker']))).toEqual(['list']);
  const maker = await adminAs(client, 'maker', ['policymaker'], EVERYTHING);
  expect(await allowed(maker)).toEqual(['list', 'policy', 'mine', 'other', 'all']);
});
