import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { PROJECT_ROOT } from '../../bench/servers/tarry.ts';

/** Keeps about 60 MiB live and replaces it again and again, as the windows of many lists do. */
const CHURN = `
  import { setImmediate as nextTurn } from 'node:timers/promises';
  const { limitHeapGrowth } = await import(process.argv[1]);
  limitHeapGrowth();
  const live = new Array(7500);
  let peak = 0;
  for (let n = 0; n < 12 * live.length; n++) {
    live[n % live.length] = new Array(1000).fill(n + 0.5);
    if (n % 100 > 0) continue;
    await nextTurn();
    if (n > 6 * live.length) peak = Math.max(peak, process.memoryUsage().heapUsed);
  }
  console.log(peak / 2 ** 20);
`;

test('garbage does not grow to several times what is live', async () => {
  const module = pathToFileURL(join(PROJECT_ROOT, 'dist/cli/heap.js')).href;
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', CHURN, module]);
  // V8 complains here of a flag that it no longer has.
  expect(stderr).toBe('');
  expect(Number(stdout)).toBeGreaterThan(60);
  expect(Number(stdout)).toBeLessThan(200);
});
