import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { startTarry } from '../support/process.ts';
import { PYTHON, runClient } from './run-client.ts';

interface Reminder {
  readonly way: string;
  readonly delayMs: number;
  readonly dueMs: number;
  readonly arrivedMs?: number;
}

const DUE_WHILE_DOWN_MS = 1500;
const DUE_AFTER_RESTART_MS = 6000;
const NOT_DUE_MS = 30 * 60_000;

async function runPika(url: string, ...args: (string | number)[]): Promise<Reminder[]> {
  const lines = await runClient(PYTHON, 'test/integration/clients/reminders.py', { url, args: args.map(String) });
  return lines.map(({ text }) => JSON.parse(text));
}

const namesOf = (reminders: Reminder[]): string[] => reminders.map(({ way, delayMs }) => `${way} ${delayMs}`).sort();

test('what pika scheduled before a SIGKILL comes once after the restart, and not early', async () => {
  const first = await startTarry();
  const scheduled = await runPika(first.url, 'schedule', NOT_DUE_MS, DUE_AFTER_RESTART_MS, DUE_WHILE_DOWN_MS);
  expect(await first.kill()).toEqual({ code: null, signal: 'SIGKILL' });
  await sleep(DUE_WHILE_DOWN_MS);

  const second = await startTarry({ data: first.data });
  const expected = scheduled.filter(({ delayMs }) => delayMs !== NOT_DUE_MS);
  const received = await runPika(second.url, 'receive', expected.length);

  expect(expected).toHaveLength(6);
  expect(namesOf(received)).toEqual(namesOf(expected));
  for (const { way, dueMs, arrivedMs } of received) expect(arrivedMs, way).toBeGreaterThanOrEqual(dueMs);
});
