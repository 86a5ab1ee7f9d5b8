import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { connect } from '../../src/client/index.ts';
import { ROOT } from '../project/tree.ts';
import { startTarry } from '../support/process.ts';

/** Expects it to exit by itself, with no warning. */
async function run(file, { url = '', args = [] } = {}) {
  const options = { env: { ...process.env, TARRY_URL: url }, timeout: 25_000 };
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    [join(ROOT, 'examples', file), ...args],
    options,
  );
  expect(stderr).toBe('');
  return stdout.trimEnd().split('\n');
}

async function runOnServer(file, args = []) {
  const url = `http://guest:guest@127.0.0.1:${(await startTarry()).httpPort}`;
  const lines = await run(file, { url, args });
  expect(await connect(url).stats()).toMatchObject({ scheduled: 0, ready: 0, leased: 0, parked: 0 });
  expect(await connect(url).advisories()).toEqual([]);
  return lines;
}

it('closes the unpaid order, and cancels the timeout of the paid one', async () => {
  expect(await runOnServer('order-timeout/with-tarrymq.mjs', ['2'])).toEqual([
    'order 1001 placed, to be paid within 2s',
    'order 1002 placed, to be paid within 2s',
    'order 1001 paid, and its timeout cancelled',
    'order 1002 closed: not paid in time',
  ]);
});

it('replaces and reschedules a reminder', async () => {
  expect(await runOnServer('reminders.mjs')).toEqual([
    'scheduled: Dentist at 9:00',
    'scheduled: Renew the passport',
    'replaced: Dentist at 14:30',
    'pending: reminder:dentist, Dentist at 14:30',
    'pending: reminder:passport, Renew the passport',
    'due: Dentist at 14:30',
  ]);
});

it('retries one webhook until it succeeds, and gives the other up', async () => {
  const lines = await runOnServer('retry.mjs');
  const failures = (host, attempts) => attempts.map((n) => `${host}, attempt ${n}: 503 Service Unavailable`);
  expect(lines.filter((line) => line.startsWith('flaky'))).toEqual([
    ...failures('flaky.example', [1, 2]),
    'flaky.example, attempt 3: delivered',
  ]);
  expect(lines.filter((line) => !line.startsWith('flaky'))).toEqual([
    ...failures('gone.example', [1, 2, 3, 4]),
    'gone.example: given up',
  ]);
});

it('settles at midnight on both sides of a clock change', async () => {
  expect(await run('midnight.mjs')).toEqual([
    'daily arena settled at 2027-03-27 00:00:00 in Berlin, 2027-03-26T23:00:00.000Z',
    'daily arena settled at 2027-03-28 00:00:00 in Berlin, 2027-03-27T23:00:00.000Z',
    'spring festival settled at 2027-03-28 20:00:00 in Berlin, 2027-03-28T18:00:00.000Z',
    'daily arena settled at 2027-03-29 00:00:00 in Berlin, 2027-03-28T22:00:00.000Z',
  ]);
});

it('passes the test that uses the manual clock', async () => {
  expect((await run('testing/shop.test.mjs')).join('\n')).toMatch(/pass 1\b.*fail 0\b/s);
});
