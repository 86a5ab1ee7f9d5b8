import { expect, test } from 'vitest';
import { runComparison } from '../../../bench/compare/run.ts';
import { parseOptions } from '../../../bench/options.ts';
import { describeMachine } from '../../../bench/report.ts';

const WORKS = '--works burst,backlog-lateness,restart,keyed';
const SIZES = '--runs 1 --warm-up 50 --burst 100 --backlog 300 --lateness-count 100 --keyed 50 --body-bytes 16384';

// Together, because nearly all of a run is waiting.
test.concurrent.for([
  { id: 'tarry-http', syncs: true, keys: true, restarts: true },
  { id: 'bullmq', syncs: true, keys: true, restarts: true },
  { id: 'sorted-set', syncs: true, keys: false, restarts: true },
  { id: 'pg-boss', syncs: true, keys: false, restarts: false },
  { id: 'beanstalkd', syncs: false, keys: false, restarts: true },
])('$id does its works soundly', async ({ id, syncs, keys, restarts }) => {
  const { settings } = parseOptions(`--contenders ${id} ${WORKS} ${SIZES}`.split(' '));
  const context = { settings, signal: new AbortController().signal, note() {} };

  const [contender] = (await runComparison(describeMachine(), context)).contenders;

  const figure = expect.any(Number);
  const rates = [{ perSecond: figure, serverCpuUsPerMessage: figure }];
  expect(contender).toMatchObject({
    problems: [],
    syncs,
    counted: true,
    runs: {
      burst: rates,
      schedule: rates,
      'backlog-lateness': [{ p99Ms: figure }],
      keyed: keys ? rates : [],
      restart: restarts ? [figure] : [],
    },
  });
  // Three quarters of a body are random bits, which no store can compress.
  expect(contender?.footprint?.diskMiB).toBeGreaterThan((300 * 16_384 * 0.7) / 2 ** 20);
});
