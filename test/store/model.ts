import { expect } from 'vitest';
import { NEVER } from '../../src/core/message/entry.ts';
import { seededRandom } from '../support/random.ts';
import { ALL, content, leased, ready, scheduled } from './harness.ts';

const LANES = ['l0', 'l1'];
const QUEUES = ['q0', 'q1'];

/** Random steps on a store, checked against a plain map. Some are large, so that lists outgrow what is in memory. */
export async function runModel(driver, seed) {
  const random = seededRandom(seed);
  /** By seq: the entry and its body. */
  const model = new Map();
  let serial = 0;

  const where = (test) => [...model.values()].filter(({ entry }) => test(entry));
  const summary = ({ entry, body, content }) => `${entry.seq} ${body ?? content?.body}`;
  const intoQueue = (c) =>
    ready(c, random.pick(QUEUES), {
      priority: random.below(3),
      expiresAt: random.chance(0.3) ? driver.clock.now() + random.below(3000) : NEVER,
    });

  /** `decide` returns changes in which `added` are `[entry, body]`. Durability is not waited for. */
  async function step(needs, decide) {
    let changes;
    await driver.step(needs, (view) => {
      changes = { removed: [], added: [], ...decide(view) };
      return { ...changes, added: changes.added.map(([entry]) => entry) };
    });
    for (const { seq } of changes.removed) model.delete(seq);
    for (const [entry, body] of changes.added) model.set(entry.seq, { entry, body });
  }

  const publish = () => {
    const contents = Array.from({ length: random.chance(0.15) ? 7000 : random.below(60) }, () =>
      content(`m${serial++}`),
    );
    const toLane = (c) => scheduled(c, random.chance(0.9) ? 'l0' : 'l1', driver.clock.now() + random.below(3000));
    const place = random.pick([
      (c) => [toLane(c)],
      (c) => [intoQueue(c)],
      (c) => [toLane(c), intoQueue(c), intoQueue(c)],
    ]);
    return step({}, () => ({
      contents,
      added: contents.flatMap((c) => place(c).map((entry) => [entry, String(c.body)])),
    }));
  };

  const release = () =>
    step({ due: { ...ALL, count: 1 + random.below(3000) } }, (view) => {
      for (const lane of LANES) {
        const expected = where((e) => e.lane === lane && e.dueAt <= view.now).sort(
          (a, b) => a.entry.dueAt - b.entry.dueAt || a.entry.seq - b.entry.seq,
        );
        const got = view.due.filter(({ entry }) => entry.lane === lane);
        expect(got.map(summary)).toEqual(expected.slice(0, got.length).map(summary));
        expect(got.length > 0).toBe(expected.length > 0);
      }
      const others = view.due.filter(({ entry }) => entry.state !== 'scheduled');
      expect(others.map(summary)).toEqual(others.map(({ entry }) => summary(model.get(entry.seq))));
      expect(others.filter(({ entry }) => entry.state === 'ready' && entry.expiresAt > view.now)).toEqual([]);
      const moved = view.due.filter(({ entry }) => entry.state === 'scheduled');
      return {
        removed: view.due.map(({ entry }) => entry),
        added: moved.map(({ content }) => [intoQueue(content), String(content.body)]),
      };
    });

  const consume = () => {
    const queue = random.pick(QUEUES);
    const count = 1 + random.below(4000);
    return step({ queues: { [queue]: { ...ALL, count } } }, (view) => {
      const expected = where((e) => e.state === 'ready' && e.queue === queue).sort(
        (a, b) => b.entry.priority - a.entry.priority || a.entry.seq - b.entry.seq,
      );
      const { heads, ...depth } = view.queue(queue);
      expect(heads.map(summary)).toEqual(expected.slice(0, count).map(summary));
      expect(depth).toMatchObject({
        count: expected.length,
        bodyBytes: expected.reduce((n, m) => n + m.body.length, 0),
      });
      const kept = heads.filter(() => random.chance(0.1));
      return {
        removed: heads.map(({ entry }) => entry),
        added: kept.map(({ entry, content }) => [leased(entry, driver.store.node), String(content.body)]),
      };
    });
  };

  const settle = () => {
    const held = where((e) => e.state === 'leased' && e.node === driver.store.node).filter(() => random.chance(0.7));
    const leases = held.map(({ entry }) => entry);
    return step({ contents: leases }, (view) => {
      expect(leases.map(({ ref }) => String(view.contents.get(ref.address).body))).toEqual(
        held.map(({ body }) => body),
      );
      const back = held.filter(() => random.chance(0.5));
      return {
        removed: leases,
        added: back.map(({ entry: { node, deadline, extended, ...entry }, body }) => [
          { ...entry, state: 'ready', blocked: false },
          body,
        ]),
      };
    });
  };

  const purge = async () => {
    const queue = random.pick(QUEUES);
    await step({}, () => ({ purged: [queue] }));
    for (const { entry } of where((e) => e.state === 'ready' && e.queue === queue)) model.delete(entry.seq);
  };

  const pass = () => driver.clock.advance(random.below(400));
  // Not waited for, so that it runs beside the steps.
  const tidy = () => void driver.store.janitor?.runOnce();
  const actions = [publish, publish, publish, release, release, consume, consume, settle, pass, pass, tidy, tidy];
  for (let turn = 0; turn < 140; turn++) {
    await (random.chance(0.06) ? random.pick([purge, driver.reopen]) : random.pick(actions))();
  }

  driver.clock.advance(10_000);
  await driver.reopen();
  for (let turn = 0; model.size > 0 && turn < 1000; turn++) await random.pick([release, consume, settle])();
  expect([model.size, await driver.store.counts()]).toEqual([
    0,
    { lanes: new Map(), queues: new Map(), parkedByReason: new Map(), firstDueAt: new Map(), abandoned: 0 },
  ]);
}
