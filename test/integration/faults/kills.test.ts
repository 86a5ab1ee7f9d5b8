import { expect, test } from 'vitest';
import { contextOf } from '../../../faults/scenario.ts';
import { kills } from '../../../faults/scenarios/kills.ts';

test('SIGKILL in starts, commits, deliveries and compactions breaks no promise', { timeout: 300_000 }, async ({
  signal,
}) => {
  const { checked, problems } = await kills.run(contextOf({ signal }));
  expect(problems).toEqual([]);
  expect(checked).toBeGreaterThan(1000);
});
