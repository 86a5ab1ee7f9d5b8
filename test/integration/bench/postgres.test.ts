import { chmod, readdir } from 'node:fs/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parseOptions } from '../../../bench/options.ts';
import { formatPostgres } from '../../../bench/postgres/report.ts';
import { runPostgres } from '../../../bench/postgres/run.ts';
import { describeMachine } from '../../../bench/report.ts';
import { temporaryDirectory } from '../../support/process.ts';

const SIZES =
  '--warm-up 50 --backlog 500 --burst 200 --lateness-count 100 --large-backlog 1500 --churn 300 --held-churn 300';

async function run(interruptAt?: string) {
  const temporary = await temporaryDirectory();
  // Under root, PostgreSQL runs as another user.
  await chmod(temporary, 0o755);
  vi.stubEnv('TMPDIR', temporary);
  onTestFinished(() => void vi.unstubAllEnvs());
  const interruption = new AbortController();
  const report = await runPostgres(describeMachine(), {
    settings: parseOptions(`--postgres ${SIZES}`.split(' ')).settings,
    signal: interruption.signal,
    note: (text) => interruptAt && text.includes(interruptAt) && interruption.abort(new Error('interrupted')),
  });
  expect(await readdir(temporary)).toEqual([]);
  return report;
}

const figure = expect.any(Number);
const rates = { schedule: { perSecond: figure }, release: { perSecond: figure } };

test('the PostgreSQL run measures both products and every state, and leaves nothing behind', async () => {
  const report = await run();

  expect(report).toMatchObject({
    problems: [],
    sides: ['Tarry', expect.stringMatching(/^pg-boss /)].map((name) => ({
      name,
      ...rates,
      lateness: { p99Ms: figure },
    })),
    stages: [500, 1500, 1700, 1900].map((pending) => ({ pending, ...rates })),
  });
  expect(formatPostgres(report)).toMatch(/Release, messages\/s .*×/);
});

test('an interrupted run keeps the figures that it has', async () => {
  const report = await run(': schedule');

  expect(report).toMatchObject({ problems: ['interrupted'], sides: [{ schedule: rates.schedule }], stages: [] });
});
