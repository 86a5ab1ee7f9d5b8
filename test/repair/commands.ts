import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { startCli } from '../cli/run.ts';
import { temporaryDirectory } from '../support/process.ts';

export const run = (...args) => startCli(args).ended;

export async function verified(store) {
  const { code, stdout } = await run('verify', store, '--json');
  const result = JSON.parse(stdout);
  expect(code).toBe(result.sound ? 0 : 1);
  return result;
}

/** Whatever it came from, the new store must be sound. */
export async function repaired(store) {
  const data = join(await temporaryDirectory(), 'new');
  const { code, stdout, stderr } = await run('repair', store, '--to', data, '--json');
  expect([code, stderr]).toEqual([0, '']);
  const result = JSON.parse(stdout);
  expect(await verified(data)).toMatchObject({ problems: [], messages: result.saved });
  const linesOf = (name) => {
    const path = join(data, `${name}.jsonl`);
    return existsSync(path)
      ? readFileSync(path, 'utf8')
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line))
      : [];
  };
  return { result, data, place: { settings: { data } }, linesOf };
}
