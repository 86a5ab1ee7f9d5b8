import { expect, onTestFinished } from 'vitest';
import { noChanges } from '../../src/core/engine/step.ts';
import { ManualClock } from '../../src/core/manual-clock.ts';
import { newContent } from '../../src/core/message/content.ts';
import { NEVER, UNNUMBERED } from '../../src/core/message/entry.ts';
import { Properties } from '../../src/core/message/properties.ts';
import { LevelStore } from '../../src/store/level/level-store.ts';
import { recordingLog } from '../support/log.ts';
import { temporaryDirectory } from '../support/process.ts';

export const NOW = Date.parse('2030-01-01T00:00:00Z');
export const ALL = { count: 4096, bytes: 64 << 20 };

export const content = (body) =>
  newContent({
    exchange: 'x',
    routingKey: '键',
    properties: Properties.of({ messageId: 'm' }),
    body: Buffer.from(body),
  });

const copy = ({ ref }) => ({ seq: UNNUMBERED, ref, journey: {} });
export const scheduled = (c, lane, dueAt) => ({ state: 'scheduled', ...copy(c), lane, dueAt, cause: 'delay' });
export const parked = (c, lane) => ({
  state: 'parked',
  ...copy(c),
  lane,
  dueAt: NOW,
  cause: 'delay',
  reason: 'no-route',
});
export const ready = (c, queue, more) => ({
  state: 'ready',
  ...copy(c),
  queue,
  priority: 0,
  group: 0,
  blocked: false,
  expiresAt: NEVER,
  deliveries: 0,
  ...more,
});
export const leased = (entry, node, deadline = NEVER) => {
  const { blocked, ...rest } = entry;
  return { ...rest, state: 'leased', node, deadline, extended: false };
};
export const bodies = (loaded) => loaded.map(({ content }) => content?.body.toString());

/** Drives a store as the core would. `open` must open the same data each time. */
export async function drive(open) {
  const clock = new ManualClock(NOW);
  const log = recordingLog();
  const driver = {
    clock,
    log,
    store: undefined,
    dueSignals: 0,
    failures: [],

    async open() {
      driver.store = await open({ clock, log });
      driver.store.watch({
        due: () => driver.dueSignals++,
        changed() {},
        pressure() {},
        failed: (e) => driver.failures.push(e),
      });
    },

    async close() {
      await driver.store?.close();
      driver.store = undefined;
    },

    async reopen() {
      await driver.close();
      await driver.open();
    },

    /** Resolves when the step is accepted, which may be before it is durable. */
    async step(
      { queues = {}, memos = [], keys = [], ids = [], contents = [], leases = {}, blocked = {}, ...needs },
      decide,
    ) {
      const wanted = { answering: true, headBytes: ALL.bytes, ...needs };
      return driver.store.step(
        {
          ...wanted,
          queues: new Map(Object.entries(queues)),
          memos: new Set(memos),
          keys: new Set(keys),
          ids: new Set(ids),
          contents: new Map(contents.map(({ ref }) => [ref.address, ref])),
          leases: new Map(Object.entries(leases)),
          blocked: new Map(Object.entries(blocked)),
        },
        (view) => {
          const some = decide(view);
          return some && { ...noChanges(), ...some };
        },
      );
    },

    async commit(changes, needs = {}) {
      await (await driver.step(needs, () => changes)).durable;
    },

    async look(needs, read) {
      let seen;
      await driver.step(needs, (view) => {
        seen = read(view);
        return {};
      });
      return seen;
    },

    heads: (queue, budget = ALL) => driver.look({ queues: { [queue]: budget } }, (view) => view.queue(queue).heads),
    due: (budget = ALL) => driver.look({ due: budget }, (view) => view.due),
  };
  await driver.open();
  onTestFinished(async () => {
    await driver.close();
    expect(driver.failures).toEqual([]);
  });
  return driver;
}

export async function driveLevelStore(options) {
  const path = await temporaryDirectory();
  return Object.assign(await drive((parts) => LevelStore.open({ path, ...parts, ...options })), { path });
}
