import { describe, expect, test } from 'vitest';
import { LOST_ADDRESS } from '../../src/core/message/content.ts';
import { NEVER, NO_NODE } from '../../src/core/message/entry.ts';
import { formatId, idOf } from '../../src/core/message/id.ts';
import { ALL, bodies, content, leased, NOW, parked, ready, scheduled } from './harness.ts';
import { describeHeld } from './held.ts';
import { runModel } from './model.ts';
import { describeTimeline } from './timeline.ts';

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
    test('a step is decided again with what it has added to its needs', async () => {
      const driver = await start();
      await add(driver, ['a', 'b'], (c) => ready(c, 'q'));
      const budget = { ...ALL, count: 0 };
      const seen = [];
      await driver.step({ queues: { q: budget } }, (view) => {
        seen.push(bodies(view.queue('q').heads).join(''));
        return budget.count++ === 2 ? {} : undefined;
      });
      expect([seen, bodies(await driver.heads('q'))]).toEqual([
        ['', 'a', 'ab'],
        ['a', 'b'],
      ]);
    });

    test('a step whose needs depend on the time comes to an end, however long reading takes', async () => {
      const driver = await start();
      const times = [];
      await driver.step({}, ({ now }) => {
        driver.clock.advance(1);
        if (times.at(-1) === now || times.length === 100) return {};
        times.push(now);
      });
      expect(times).toEqual([NOW, NOW + 1, NOW + 2, NOW + 3]);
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
      expect(await driver.look({}, (view) => view.topology)).toEqual({
        version: 2,
        definitions: new Map([['队列', '{"a":"é"}']]),
      });
    });

    test('entries and their contents', async () => {
      const driver = await start();
      const c = content(Buffer.from([0, 255, 206]));
      const last = { queue: '等待', reason: 'expired', exchange: '' };
      const deadLetter = {
        exchange: 'dlx',
        first: last,
        last,
        deaths: [{ ...last, count: 2, firstAt: 9000, routingKey: 'k', withCc: true }],
      };
      const id = { lane: 2 ** 32 - 1, at: NOW - 5, seq: 2 ** 45 };
      const journey = { id, dueAt: NOW - 5, deadLetter, retry: { count: 1, deliveries: 2, failures: 0 } };
      const seat = { queue: 'q', seq: 7, group: 2 ** 47 };
      const inLane = { ...scheduled(c, 'lane', NOW), cause: 'retry', journey, key: '键', id, onlyQueue: '', seat };
      const inQueue = ready(c, 'q', {
        priority: 255,
        expiresAt: NOW + 2 ** 38,
        deliveries: 300,
        group: 2 ** 47,
        journey,
      });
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
      await add(driver, numbers(1), (c) => leased(ready(c, 'q'), driver.store.node));
      await driver.reopen();
      expect(await countsOf(driver)).toEqual({
        lane: { scheduled: 3, held: 0, parked: 2 },
        q: { ready: 4, leased: 1 },
      });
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
      await add(driver, ['held'], (c) => leased(ready(c, 'q'), driver.store.node));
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
      const lease = leased(entry, driver.store.node);
      await driver.commit({ removed: [entry], added: [lease] }, { queues: { q: ALL } });
      expect(
        await driver.look({ contents: [lease] }, (view) => String(view.contents.get(lease.ref.address).body)),
      ).toBe('a0');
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
      const lease = leased(ready(c, 'q'), driver.store.node);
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

  describe('pending entries', () => {
    const keyed = (c) => ({ ...scheduled(c, 'lane', NOW + 1000 - (c.body % 1000)), key: `k${c.body}` });
    const find = (driver, by, name) => driver.look({ [by]: [name] }, (view) => view[by].get(name));

    test('are found by key and id, in memory and on disk, until they leave', async () => {
      const driver = await start();
      const contents = numbers(9000).map(content);
      const added = contents.map(keyed);
      await driver.step({}, () => ({ contents, added }));
      for (const reopen of [false, true]) {
        if (reopen) await driver.reopen();
        for (const entry of [added.pop(), added.shift()]) {
          const both = async () => [
            await find(driver, 'keys', entry.key),
            await find(driver, 'ids', formatId(idOf(entry))),
          ];
          expect(await both()).toEqual([entry, entry]);
          await driver.step({ keys: [entry.key] }, (view) => ({ removed: [view.keys.get(entry.key)] }));
          expect(await both()).toEqual([undefined, undefined]);
        }
      }
      expect(await find(driver, 'ids', 'no id')).toBeUndefined();
    });

    test('one that has moved is found by its old id alone', async () => {
      const driver = await start();
      await add(driver, ['1'], keyed);
      const before = await find(driver, 'keys', 'k1');
      const after = { ...parked(before, 'lane'), key: 'k1', id: idOf(before) };
      await driver.commit({ removed: [before], added: [after] }, { keys: ['k1'] });
      await driver.reopen();
      expect([await find(driver, 'keys', 'k1'), await find(driver, 'ids', formatId(after.id))]).toEqual([after, after]);
      expect(await find(driver, 'ids', formatId(idOf({ ...after, id: undefined })))).toBeUndefined();
    });

    test('one that is withdrawn gets a number and is not stored', async () => {
      const driver = await start();
      const c = content('1');
      const entry = keyed(c);
      const floor = await driver.look({}, (view) => view.nextSeq);
      await driver.commit({ contents: [c], added: [entry], withdrawn: new Set([entry]) });
      expect(entry.seq).toBeGreaterThanOrEqual(floor);
      expect(entry.seq).toBeLessThan(await driver.look({}, (view) => view.nextSeq));
      expect([await countsOf(driver), await find(driver, 'keys', 'k1')]).toEqual([{}, undefined]);
    });

    test('are paged by due time across lanes and states, and by key', async () => {
      const driver = await start();
      const contents = numbers(20_000).map(content);
      const added = contents.map((c, n) => ({
        ...keyed(c),
        lane: n % 2 ? 'a' : `b${n % 3}`,
        ...(n % 7 === 0 && { state: 'parked', reason: 'no-route' }),
      }));
      await driver.commit({ contents, added });
      const query = { lanes: ['a', 'b0', 'b1', 'missing'], states: ['scheduled', 'parked'], limit: 3000 };
      const seen = [];
      for (let page = [{ dueAt: 0, seq: 0 }]; page.length > 0; seen.push(...page)) {
        page = await driver.store.pageByDueTime({
          ...query,
          from: { dueAt: page.at(-1).dueAt, seq: page.at(-1).seq + 1 },
        });
      }
      const expected = added.filter(({ lane }) => lane !== 'b2').sort((a, b) => a.dueAt - b.dueAt || a.seq - b.seq);
      expect(seen.map(({ key }) => key)).toEqual(expected.map(({ key }) => key));
      const keys = async (after) =>
        (await driver.store.pageByKey({ prefix: 'k1999', after, limit: 3 })).map(({ key }) => key);
      expect([await keys(), await keys('k19991'), await keys('k19998')]).toEqual([
        ['k1999', 'k19990', 'k19991'],
        ['k19992', 'k19993', 'k19994'],
        ['k19999'],
      ]);
    });
  });

  test('a lease with a deadline outlives its node, is found from its first place, and falls due at its latest deadline', async () => {
    const driver = await start();
    const c = content('lent');
    const first = leased(ready(c, 'q'), NO_NODE, NOW + 5);
    await driver.commit({ contents: [c], added: [first] });
    const leases = { it: first, other: { ...first, queue: 'other' } };
    expect(await driver.look({ leases }, (view) => Object.fromEntries(view.leases))).toEqual({ it: first });
    const lease = { ...first, deadline: NOW + 10, extended: true };
    await driver.commit({ removed: [first], added: [lease] }, { leases });
    await driver.reopen();
    expect(await driver.look({ leases }, (view) => Object.fromEntries(view.leases))).toEqual({ it: lease });
    expect(await driver.store.counts()).toMatchObject({
      queues: new Map([['q', { ready: 0, leased: 1 }]]),
      abandoned: 0,
    });
    driver.clock.advance(9);
    expect(await driver.due()).toEqual([]);
    driver.clock.advance(1);
    expect(bodies(await driver.due())).toEqual(['lent']);
  });

  test('blocked entries count, expire and are purged, and are found by group but never among the heads', async () => {
    const driver = await start();
    const contents = ['a1', 'b1', 'a2', 'a3', 'free'].map(content);
    const added = contents.map((c, n) =>
      ready(c, 'q', { group: c.body[0], blocked: n < 4, expiresAt: n === 1 ? NOW : NEVER }),
    );
    await driver.commit({ contents, added });
    await driver.reopen();
    const blocked = { a: { queue: 'q', group: added[0].group, seq: added[0].seq + 1, count: 5 } };
    await driver.look({ queues: { q: ALL }, due: ALL, blocked }, (view) => {
      expect(view.queue('q')).toMatchObject({ count: 5, blocked: 4, bodyBytes: 12 });
      expect([bodies(view.queue('q').heads), bodies(view.due)]).toEqual([['free'], ['b1']]);
      expect(view.blocked.get('a')).toEqual([added[2], added[3]]);
    });
    await driver.commit({ purged: ['q'] });
    expect(await countsOf(driver)).toEqual({});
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

    test('are paged by prefix', async () => {
      const driver = await start();
      for (const name of ['b2', 'a', 'b1', 'b3', 'c']) await set(driver, name, { value: name, dueAt: NEVER });
      const page = await driver.store.pageMemos({ prefix: 'b', after: 'b1', limit: 5 });
      expect(page.map(({ value }) => value)).toEqual(['b2', 'b3']);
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

  describe('moving to another store', () => {
    test('every entry is paged once, within the budget and across restarts', async () => {
      const driver = await start();
      await add(driver, ['purged'], (c) => ready(c, 'gone'));
      await driver.commit({ purged: ['gone'] });
      const contents = numbers(3).map(content);
      const added = contents.flatMap((c) => [
        scheduled(c, 'lane', NOW + 5),
        parked(c, 'lane'),
        ready(c, 'q', { expiresAt: NOW + 9 }),
        ready(c, 'q', { group: 7, blocked: true }),
        leased(ready(c, 'q'), 'ended'),
        leased(ready(c, 'q'), NO_NODE, NOW + 9),
      ]);
      await driver.commit(
        { contents, added, memos: new Map([['m', { value: '', dueAt: NOW + 1 }]]) },
        { memos: ['m'] },
      );
      const pages = [];
      for (let from; pages.length === 0 || from; await driver.reopen()) {
        const { entries, next } = await driver.store.pageEntries(from, { ...ALL, count: 4 });
        pages.push(entries);
        from = next;
      }
      expect(pages.map(({ length }) => length)).toEqual([4, 4, 4, 4, 2]);
      expect(pages.flat().sort((a, b) => a.seq - b.seq)).toEqual(added);
      expect((await driver.store.pageEntries(undefined, { ...ALL, bytes: 1 })).entries).toEqual([pages[0][0]]);
    });

    test('counters are raised and never lowered, and only a change raises the revision', async () => {
      const driver = await start();
      const counters = () => driver.look({}, (view) => [view.topology.version, view.nextSeq, view.revision]);
      await driver.commit({ floor: { topologyVersion: 50, nextSeq: 2 ** 47 } });
      await driver.reopen();
      expect([await counters(), await counters()]).toEqual(Array(2).fill([50, 2 ** 47, 1]));
      await driver.commit({ floor: { topologyVersion: 1, nextSeq: 1 }, topology: new Map([['a', '1']]) });
      expect(await counters()).toEqual([51, 2 ** 47, 2]);
    });

    test('an entry whose content was lost reads as damaged, and can leave', async () => {
      const driver = await start();
      await driver.commit({ added: [ready({ ref: { address: LOST_ADDRESS, bytes: 9, bodyBytes: 1 } }, 'q')] });
      await driver.reopen();
      const heads = await driver.heads('q');
      expect(bodies(heads)).toEqual([undefined]);
      await driver.commit({ removed: [heads[0].entry] }, { queues: { q: ALL } });
      expect(await countsOf(driver)).toEqual({});
    });
  });

  test('no key is missed after many look-ups of keys that are not there', async () => {
    const driver = await start();
    const put = (keys) => add(driver, keys, (c) => ({ ...scheduled(c, 'l', NOW + 1), key: String(c.body) }));
    const found = (keys) => driver.look({ keys }, (view) => keys.filter((key) => view.keys.get(key)));
    const stored = numbers(1500).map((n) => `订单:${n}`);
    await put(stored);
    await driver.reopen();
    for (let turn = 0; turn < 12; turn++) {
      expect(await found([...numbers(500), ...stored])).toEqual(stored);
      stored.push(`later:${turn}`);
      await put(stored.slice(-1));
    }
  });

  describeTimeline(start);
  describeHeld(start);

  test.each([1, 2, 3])('random steps, purges and restarts agree with a model (seed %i)', async (seed) => {
    await runModel(await start(), seed);
  });
}
