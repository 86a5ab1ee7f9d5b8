import { expect, test } from 'vitest';
import { nowMs } from '../../bench/clock.ts';
import { faultsOf } from '../../bench/ledger.ts';
import { plotLateness } from '../../bench/scale/plot.ts';
import { Stock } from '../../bench/scale/stock.ts';
import { judge } from '../../bench/scale/targets.ts';

const HOUR_MS = 3_600_000;
const NOTHING = { growth: [], shapes: [], fairness: [], cold: [], space: [] };
const late = (p99Ms: number, maxMs = p99Ms) => ({ p50Ms: 1, p99Ms, maxMs });

test('a count finds lost, repeated and early stock, and excuses what has fallen due', () => {
  const stock = new Stock(2 * HOUR_MS);
  for (const dueMs of [undefined, nowMs() - 10, nowMs() + HOUR_MS, nowMs() + 3 * HOUR_MS]) stock.add(dueMs);
  const faults = (scheduled: number, ready: number) => faultsOf(stock.audit({ scheduled, ready }));

  expect(faults(2, 2)).toEqual([]);
  expect(faults(1, 2)).toEqual(['1 lost']);
  expect(faults(3, 2)).toEqual(['1 repeated']);
  expect(faults(1, 3)).toEqual(['1 early']);
  stock.remove(1);
  expect(faults(1, 2)).toEqual([]);
});

test('each target is judged against its own base, and only where its figures are known', () => {
  const verdicts = judge({
    ...NOTHING,
    growth: [
      { pending: 0, lateness: late(10), idle: { cpuPercent: 1, waitedSeconds: 1, settled: true } },
      { pending: 1e6, schedulePerSecond: 100, lateness: late(20), latenessAfterLoad: late(25), cancelMs: 2 },
      { pending: 1e7, schedulePerSecond: 49, lateness: late(40), cancelMs: 5, peakAnonMiB: 400 },
      { pending: 1e8, peakAnonMiB: 400 },
    ],
    fairness: [
      { name: 'Idle', lateness: late(5) },
      { name: 'Burst', lateness: late(101) },
      { name: 'Whole run', lateness: late(50, 999) },
    ],
    space: [{ name: 'Drain', fullMiB: 300, leftMiB: 31 }],
  });

  expect(verdicts.map(({ target, limit, holds }) => [target, limit, holds])).toEqual([
    ['Schedule at 10,000,000, messages/s', 50, false],
    ['Lateness p99 at 10,000,000, ms', 40, true],
    ['Cancel at 10,000,000, ms', 4, false],
    ['Lateness p99 straight after loading 1,000,000, ms', 25, true],
    ['RssAnon with 10,000,000 scheduled, MiB', 300, false],
    ['RssAnon with 100,000,000 scheduled, MiB', 512, true],
    ['Idle CPU at 0, % of a core', 1, false],
    ['Second lane in a burst, p99 ms', 100, false],
    ['Second lane, worst lateness, ms', 1000, true],
    ['Disk after a drain, MiB', 30, false],
  ]);
});

test('the plot spaces backlogs by their logarithm, and draws a later figure higher', () => {
  const stages = [1e6, 1e7, 1e8].map((pending, index) => ({ pending, lateness: late(10 * (index + 1)) }));
  const line = /points="([^"]+)"/.exec(plotLateness(stages, 2000) ?? '')?.[1] ?? '';
  const [x0, y0, x1, y1, x2] = line.split(/[ ,]/).map(Number);

  expect(x1 - x0).toBe(x2 - x1);
  expect(y1).toBeLessThan(y0);
  expect(plotLateness([{ pending: 0, lateness: late(1) }], 2000)).toBeUndefined();
});
