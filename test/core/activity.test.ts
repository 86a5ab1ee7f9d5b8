import { expect, test } from 'vitest';
import { Activity } from '../../src/core/activity.ts';
import { newTally } from '../../src/core/engine/report.ts';
import { ManualClock } from '../../src/core/manual-clock.ts';
import { DAY, MINUTE, SECOND, START } from '../support/broker.ts';

const releases = (lateMs) => ({
  tally: { ...newTally(), released: lateMs.length },
  releasedDueAts: lateMs.map((ms) => START - ms),
  durableAt: START,
});

test('a percentile is never too low, and at most an eighth too high', () => {
  for (let ms = 0; ms < 20 * DAY; ms = Math.ceil(ms * 1.03 + 0.5)) {
    const activity = new Activity(new ManualClock(START));
    activity.record(releases([ms, ms, 40 * DAY]));
    const { p50, p99, max } = activity.recent().lateness;
    expect([p50 >= ms, p50 <= ms * 1.125, p99, max], String(ms)).toEqual([true, true, 40 * DAY, 40 * DAY]);
  }
});

test('what is older than five minutes is forgotten, also where its bucket is used again', () => {
  const clock = new ManualClock(START);
  const activity = new Activity(clock);
  activity.record(releases([900, 900]));
  clock.advance(5 * MINUTE);
  expect(activity.recent().rates.released[0]).toBe(1);
  clock.advance(2 * SECOND);
  expect(activity.recent().lateness).toBeUndefined();
  activity.record(releases([-3]));
  clock.advance(2 * SECOND);
  const { rates, lateness } = activity.recent();
  expect([rates.released.filter(Boolean), lateness]).toEqual([[0.5], { count: 1, p50: 0, p99: 0, max: 0 }]);
});
