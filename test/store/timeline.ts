import { describe, expect, test } from 'vitest';
import { seededRandom } from '../support/random.ts';
import { content, NOW, parked, scheduled } from './harness.ts';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

export function describeTimeline(start) {
  describe('counts by due time', () => {
    test('a bucket has its first millisecond, and only the scheduled messages of the lanes named', async () => {
      const driver = await start();
      const c = content('a');
      const times = [NOW + MINUTE - 1, NOW + MINUTE, NOW + 3 * MINUTE - 1, NOW + 3 * MINUTE, NOW + 5 * MINUTE];
      const others = [scheduled(c, 'b', NOW + MINUTE), scheduled(c, 'other', NOW + MINUTE)];
      const added = [...times.map((at) => scheduled(c, 'a', at)), ...others, { ...parked(c, 'a'), dueAt: times[1] }];
      await driver.commit({ contents: [c], added });
      const query = { lanes: ['a', 'b', 'none'], from: NOW + MINUTE, bucketMs: 2 * MINUTE, buckets: 2 };
      expect(await driver.store.countByDueTime(query)).toEqual([3, 1]);
    });

    test('they stay exact through folds, removals and restarts', async () => {
      const driver = await start();
      const random = seededRandom(7);
      let stored = [];
      const check = async () => {
        const views = [
          { from: NOW, bucketMs: DAY, buckets: 41 },
          { from: NOW + random.below(40 * 1440) * MINUTE, bucketMs: MINUTE, buckets: 2000 },
        ];
        for (const { from, bucketMs, buckets } of views) {
          const expected = Array(buckets).fill(0);
          for (const { dueAt } of stored) {
            if (dueAt >= from && dueAt < from + buckets * bucketMs) expected[Math.floor((dueAt - from) / bucketMs)]++;
          }
          expect(await driver.store.countByDueTime({ lanes: ['l'], from, bucketMs, buckets })).toEqual(expected);
        }
      };
      const change = async (count, share) => {
        const c = content('a');
        const added = Array.from({ length: count }, () => scheduled(c, 'l', NOW + HOUR + random.below(40 * DAY)));
        const removed = new Set(stored.filter(() => random.chance(share)));
        await driver.step({}, () => ({ contents: count > 0 ? [c] : [], added, removed: [...removed] }));
        stored = [...stored.filter((entry) => !removed.has(entry)), ...added];
        await check();
      };

      // Enough for two folds.
      for (let turn = 0; turn < 24; turn++) {
        await (turn % 2 ? change(3, 0) : change(4500, 0.2));
        if (turn % 7 === 6) await driver.reopen();
      }
      await change(0, 1);
      await change(0, 0);
      await driver.reopen();
      await change(5, 0);
    });
  });
}
