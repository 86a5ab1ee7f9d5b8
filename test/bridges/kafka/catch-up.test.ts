import { expect, it } from 'vitest';
import { CatchUp } from '../../../src/bridges/kafka/catch-up.ts';
import { HOLD_MS_MAX, ReleaseHolds } from '../../../src/core/engine/release-holds.ts';
import { ManualClock } from '../../../src/core/manual-clock.ts';

function start(names = ['a']) {
  const clock = new ManualClock(0);
  const warnings = [];
  const log = { warn: (_, words) => warnings.push(words) };
  const holds = new ReleaseHolds({ clock, list: names.map((name) => ({ name })) }, log, () => {});
  holds.begin();
  return { clock, warnings, holds, catchUp: new CatchUp(holds.of('a')) };
}

it('holds until every partition of every source has caught up, for as long as there is progress', async () => {
  const { clock, holds, catchUp } = start(['a', 'b']);
  const look = (...positions) => catchUp.look(positions, async () => [2, 5]);
  await look(0, undefined);
  await look(0, 0);
  holds.of('b').end(holds.of('b').round);
  for (const position of [1, 2, 3, 4]) {
    clock.advance(HOLD_MS_MAX - 1);
    await look(2, position);
    expect(holds.on).toBe(true);
  }
  await look(2, 5);
  expect(holds.on).toBe(false);
});

it('takes in what came meanwhile, but does not chase a busy topic for ever', async () => {
  const { holds, catchUp } = start();
  const held = [];
  for (let position = 0; position < 4; position++) {
    await catchUp.look([position], async () => [position + 1]);
    held.push(holds.on);
  }
  expect(held).toEqual([true, true, true, false]);
});

it('lapses without progress, however often the source starts again, and then stays off', async () => {
  const { clock, holds, warnings, catchUp } = start();
  const ends = async () => [9];
  await catchUp.look([0], ends);
  clock.advance(HOLD_MS_MAX - 1);
  await new CatchUp(holds.of('a')).look([0], ends);
  clock.advance(1);
  await catchUp.look([1], ends);
  expect([holds.on, warnings]).toEqual([false, [expect.stringMatching(/cancels may be waiting in a$/)]]);
});

it('holds only its lane, and for as long as the far side that the lane is for cannot be reached', () => {
  const clock = new ManualClock(0);
  const lifted = [];
  const list = [{ name: 'a', lane: 'out', patient: true }];
  const holds = new ReleaseHolds({ clock, list }, { warn: () => {} }, (lane) => lifted.push(lane));
  holds.begin();
  for (let outage = 0; outage < 2; outage++) {
    holds.of('a').setReached(false);
    clock.advance(100 * HOLD_MS_MAX);
    expect([holds.on, holds.covers('other'), holds.covers('out')]).toEqual([false, false, true]);
    for (const ms of [HOLD_MS_MAX - 1, 1]) {
      holds.of('a').setReached(true);
      clock.advance(ms);
    }
    expect(holds.covers('out')).toBe(false);
  }
  expect(lifted).toEqual(['out', 'out']);
});
