import { expect, onTestFinished } from 'vitest';
import { spawnTarry } from '../../bench/servers/tarry.ts';

/** Expects the broker not to start, and returns the one line in which it says why. */
export async function refusalOf(options) {
  const server = spawnTarry(options);
  onTestFinished(async () => void (await server.kill()));
  const lines = [];
  server.onLine((line) => lines.push(line));
  expect({ ...(await server.exited), lines }).toEqual({
    code: 1,
    signal: null,
    lines: [expect.stringMatching(/^tarry: /)],
  });
  return lines[0];
}
