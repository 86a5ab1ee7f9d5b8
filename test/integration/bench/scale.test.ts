import { execFile, spawnSync } from 'node:child_process';
import { statfsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { PROJECT_ROOT } from '../../../bench/servers/tarry.ts';
import { temporaryDirectory } from '../../support/process.ts';

const TMPFS = 0x01021994;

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
      ...'--noCheck --declaration false'.split(' '),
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
