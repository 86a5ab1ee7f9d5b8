import { execFile, spawnSync } from 'node:child_process';
import { statfsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { nowMs } from '../../bench/clock.ts';
import { faultsOf } from '../../bench/ledger.ts';
import { plotLateness } from '../../bench/scale/plot.ts';
import { Stock } from '../../bench/scale/stock.ts';
import { judge } from '../../bench/scale/targets.ts';
import { PROJECT_ROOT } from '../../bench/servers/tarry.ts';
import { temporaryDirectory } from '../support/process.ts';

const TMPFS = 0x01021994;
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

test.runIf(process.platform === 'linux')(
  'every part runs soundly, and leaves nothing behind',
  { timeout: 120_000 },
  async () => {
    const node = (args: string[], env = process.env) =>
      promisify(execFile)(process.execPath, args, { env, timeout: 100_000 });
    // Apart from build/bench, which another test file is writing.
    const built = join(PROJECT_ROOT, 'build/scale-test');
    await node([
      join(PROJECT_ROOT, 'node_modules/typescript/bin/tsc'),
      '-p',
      join(PROJECT_ROOT, 'bench'),
      ...'--noCheck --declaration false --sourceMap false'.split(' '),
      '--outDir',
      built,
    ]);
    const temporary = await temporaryDirectory();
    const plot = join(await temporaryDirectory(), 'plot.svg');
    const run = async (flags: string, ...more: string[]) => {
      const small = `${flags} --runs 1 --warm-up 100 --lateness-count 200 --calls 5 --idle-ms 50 --settle 0 --json`;
      const { stdout } = await node([join(built, 'bench/main.js'), '--scale', ...small.split(' '), ...more], {
        ...process.env,
        TMPDIR: temporary,
      });
      return JSON.parse(stdout);
    };
    const canEvict = !spawnSync('fincore', ['--version']).error && statfsSync(tmpdir()).type !== TMPFS;

    // Together, because most of a run is waiting. An unsound run exits with 1, which rejects.
    const [{ growth, audits }, { shapes }, { fairness }, { space }, cold] = await Promise.all([
      run('growth --sizes 500', '--plot', plot),
      run('shapes --shape-count 100 --queues 7'),
      run('fairness --neighbour-count 1000'),
      run('space --space-count 1500'),
      canEvict && run('cold --burst 20 --scatter 5 --evict-lead-ms 1000'),
    ]);

    const figure = expect.any(Number);
    const measured = {
      lateness: { p99Ms: figure },
      restartMs: figure,
      peakAnonMiB: figure,
      idle: { cpuPercent: figure },
    };
    expect(growth).toMatchObject([
      { pending: 0, ...measured },
      { pending: 500, ...measured, schedulePerSecond: figure, cancelMs: figure },
    ]);
    expect(audits.at(-1)).toMatchObject({ trial: 'growth, count after a restart', sent: 500 });
    expect(await readFile(plot, 'utf8')).toContain('>500</text>');
    expect(shapes).toMatchObject(Array(3).fill({ messages: 100, peakAnonMiB: figure, restartMs: figure }));
    expect(fairness).toMatchObject(Array(4).fill({ lateness: { maxMs: figure } }));
    expect(space).toMatchObject(Array(2).fill({ fullMiB: figure, leftMiB: figure }));
    if (cold) expect(cold.cold).toMatchObject([{ name: 'Warm' }, { name: 'Cold', perSecond: figure, cachedMiB: 0 }]);
    expect(await readdir(temporary)).toEqual([]);
  },
);
