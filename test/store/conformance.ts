import { describe, expect, test } from 'vitest';
import { NEVER } from '../../src/core/message/entry.ts';
import { ALL, bodies, content, NOW, parked, ready, scheduled } from './harness.ts';
import { runModel } from './model.ts';

const add = (driver, texts, entryOf) => {
  const contents = texts.map(content);
  return driver.commit({ contents, added: contents.map(entryOf) });
};
const numbers = (count) => Array.from({ length: count }, (_, n) => String(n));
const countsOf = async ({ store }) => {
  const { lanes, queues } = await store.counts();
  return { ...Object.fromEntries(lanes), ...Object.fromEntries(queues) };
};

/** What the core relies on, whichever store it has. `start` gives a driver on an empty store. */
export function describeConformance(start) {
  describe('steps', () => {
    test('an abandoned step leaves what it claimed', async () => {
      const driver = await start();
      await add(driver, ['a'], (c) => scheduled(c, 'lane', NOW));
      expect(await driver.step({ due: ALL }, () => undefined)).toEqual({ outcome: 'abandoned' });
      expect(bodies(await driver.due())).toEqual(['a']);
    });

    test('a step on an old topology is not decided', async () => {
      const driver = await start();
      await driver.commit({ topology: new Map([['k', 'v']]) });
      const result = await driver.step({ topologyVersion: 0 }, () => expect.unreachable());
      expect(result).toEqual({ outcome: 'stale' });
    });

    test('a step sees the one before it at once, and they become durable in order', async () => {
      const driver = await start();
      const order = [];
      const waits = [];
      for (let n = 0; n < 40; n++) {
        const c = content(String(n));
        const { durable } = await driver.step({ queues: { q: ALL } }, (view) => {
          expect(bodies(view.queue('q').heads)).toEqual(numbers(n).filter((text) => text % 2 === 0));
          return n % 2 === 0 ? { contents: [c], added: [ready(c, 'q')] } : {};
        });
        waits.push(durable.then(() => order.push(String(n))));
      }
      await Promise.all(waits);
      expect(order).toEqual(numbers(40));
    });
  });

  describe('what is stored comes back whole', () => {
    test('topology', async () => {
      const driver = await start();
      await driver.commit({
        topology: new Map([
          ['队列', '{"a":"é"}'],
          ['gone', '1'],
        ]),
      });
      await driver.commit({ topology: new Map([['gone', undefined]]) });
      await driver.reopen();
      expect(await driver.store.readTopology()).toEqual({ version: 2, definitions: new Map([['队列', '{"a":"é"}']]) });
    });

    test('entries and their contents', async () => {
      const driver = await start();
      const c = content(Buffer.from([0, 255, 206]));
      const last = { queue: '等待', reason: 'expired', exchange: '' };
      const deadLetter = {
        exchange: 'dlx',
        first: last,
        last,
        deaths: [{ ...last, count: 2, seconds: 9, routingKey: 'k', withCc: true }],
      };
      const journey = { dueAt: NOW - 5, deadLetter };
      const inLane = { ...scheduled(c, 'lane', NOW), cause: 'dead-letter', journey };
      const inQueue = ready(c, 'q', { priority: 255, expiresAt: NOW + 2 ** 38, deliveries: 300, journey });
      await driver.commit({ contents: [c], added: [inLane, inQueue] });
      await driver.reopen();
      const found = [...(await driver.due()), ...(await driver.heads('q'))];
      expect(found.map(({ entry }) => entry)).toEqual([inLane, inQueue]);
      for (const { content: read } of found) {
        expect([read.exchange, read.routingKey, read.properties.get('messageId'), read.body]).toEqual([
          'x',
          '键',
          'm',
          c.body,
        ]);
      }
    });

    test('counts', async () => {
      const driver = await start();
      await add(driver, numbers(3), (c) => scheduled(c, 'lane', NOW + 1));
      await add(driver, numbers(2), (c) => parked(c, 'lane'));
      await add(driver, numbers(4), (c) => ready(c, 'q'));
      await add(driver, numbers(1), (c) => ready(c, 'q', { state: 'leased', node: driver.store.node }));
      await driver.reopen();
      expect(await countsOf(driver)).toEqual({ lane: { scheduled: 3, parked: 2 }, q: { ready: 4, leased: 1 } });
    });
  });

  describe('timers', () => {
    test('nothing is due or signalled early, and due entries come by time and then by arrival', async () => {
      const driver = await start();
      const times = { late: 20, first: 10, second: 10, far: 21 };
      await add(driver, Object.keys(times), (c) => scheduled(c, 'lane', NOW + times[c.body]));
      driver.clock.advance(9);
      expect([driver.dueSignals, await driver.due()]).toEqual([0, []]);
      driver.clock.advance(11);
      expect(driver.dueSignals).toBeGreaterThan(0);
      expect(bodies(await driver.due())).toEqual(['first', 'second', 'late']);
    });

    test('a lane with a backlog leaves a share of each step to the others', async () => {
      const driver = await start();
      await add(driver, numbers(500), (c) => scheduled(c, 'busy', NOW - 1000));
      await add(driver, ['urgent'], (c) => scheduled(c, 'quiet', NOW));
      const due = bodies(await driver.due({ count: 10, bytes: ALL.bytes }));
      expect(due).toContain('urgent');
      expect(due.length).toBeLessThanOrEqual(10);
    });

    test('every lane gets its turn, however many are due', async () => {
      const driver = await start();
      await add(driver, numbers(300), (c) => scheduled(c, `lane ${c.body}`, NOW));
      const seen = new Set();
      for (let step = 0; step < 10; step++) for (const body of bodies(await driver.due())) seen.add(body);
      expect(seen.size).toBe(300);
    });

    test('a ready entry falls due when it expires, wherever it stands, unless it has left', async () => {
      const driver = await start();
      const expiry = { leaves: NOW + 1, long: NOW + 100, never: NEVER, short: NOW + 5 };
      await add(driver, Object.keys(expiry), (c) => ready(c, 'q', { expiresAt: expiry[c.body] }));
      await driver.step({ queues: { q: ALL } }, (view) => ({ removed: [view.queue('q').heads[0].entry] }));
      driver.clock.advance(5);
      await driver.step({ due: ALL }, (view) => {
        expect(bodies(view.due)).toEqual(['short']);
        return { removed: [view.due[0].entry] };
      });
      expect(bodies(await driver.heads('q'))).toEqual(['long', 'never']);
    });

    test('a lease falls due only when its node has ended', async () => {
      const driver = await start();
      await add(driver, ['held'], (c) => ready(c, 'q', { state: 'leased', node: driver.store.node }));
      driver.clock.advance(2 ** 36);
      expect(await driver.due()).toEqual([]);
      await driver.reopen();
      const due = await driver.due();
      expect(bodies(due)).toEqual(['held']);
      await driver.commit({ removed: [due[0].entry] }, { due: ALL });
      expect(await countsOf(driver)).toEqual({});
    });
  });

  describe('queues', () => {
    test('heads come by priority and then by arrival, and one that returns keeps its place', async () => {
      const driver = await start();
      await add(driver, ['a0', 'b0', 'c9', 'd9'], (c) => ready(c, 'q', { priority: Number(c.body.toString()[1]) }));
      const { entry } = (await driver.heads('q'))[2];
      const lease = { ...entry, state: 'leased', node: driver.store.node };
      await driver.commit({ removed: [entry], added: [lease] }, { queues: { q: ALL } });
      expect(await driver.look({ leases: [lease] }, (view) => bodies(view.leases))).toEqual(['a0']);
      await driver.commit({ removed: [lease], added: [{ ...entry }] });
      expect(bodies(await driver.heads('q'))).toEqual(['c9', 'd9', 'a0', 'b0']);
    });

    test('a budget bounds the heads, but a large message is still supplied', async () => {
      const driver = await start();
      await add(driver, ['x'.repeat(1000), 'b', 'c'], (c) => ready(c, 'q'));
      expect(await driver.heads('q', { count: 2, bytes: ALL.bytes })).toHaveLength(2);
      expect(await driver.heads('q', { count: 3, bytes: 10 })).toHaveLength(1);
    });

    test('a purge takes the ready entries and their timers, and nothing else', async () => {
      const driver = await start();
      const c = content('shared');
      const lease = ready(c, 'q', { state: 'leased', node: driver.store.node });
      await driver.commit({ contents: [c], added: [ready(c, 'q', { expiresAt: NOW + 1 }), ready(c, 'other'), lease] });
      await driver.commit({ purged: ['q'] });
      await add(driver, ['after'], (c) => ready(c, 'q'));
      driver.clock.advance(1);
      expect(await driver.due()).toEqual([]);
      await driver.reopen();
      expect(await countsOf(driver)).toEqual({ q: { ready: 1, leased: 1 }, other: { ready: 1, leased: 0 } });
      expect(bodies([...(await driver.heads('q')), ...(await driver.heads('other'))])).toEqual(['after', 'shared']);
    });
  });

  describe('memos', () => {
    const set = (driver, name, memo) =>
      driver.step({ memos: [name] }, () => ({ memos: new Map([[name, memo && { name, ...memo }]]) }));
    const get = (driver, name) => driver.look({ memos: [name] }, (view) => view.memos.get(name)?.value);
    const due = (driver) => driver.look({ due: ALL }, (view) => view.dueMemos.map(({ value }) => value));

    test('are set, replaced and deleted', async () => {
      const driver = await start();
      await set(driver, '名', { value: 'one', dueAt: NEVER });
      expect(await get(driver, '名')).toBe('one');
      await set(driver, '名', { value: 'two', dueAt: NEVER });
      await driver.reopen();
      expect(await get(driver, '名')).toBe('two');
      await set(driver, '名', undefined);
      expect(await get(driver, '名')).toBeUndefined();
    });

    test('fall due at their latest time only', async () => {
      const driver = await start();
      await set(driver, 'm', { value: 'early', dueAt: NOW + 1 });
      await set(driver, 'm', { value: 'late', dueAt: NOW + 10 });
      await driver.reopen();
      driver.clock.advance(9);
      expect(await due(driver)).toEqual([]);
      driver.clock.advance(1);
      expect(await due(driver)).toEqual(['late']);
    });
  });

  test.each([1, 2, 3])('random steps, purges and restarts agree with a model (seed %i)', async (seed) => {
    await runModel(await start(), seed);
  });
}
