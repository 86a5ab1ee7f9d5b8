import { expect, test } from 'vitest';
import { contextOf } from '../../../faults/scenario.ts';
import { clock } from '../../../faults/scenarios/clock.ts';

test('the ledger stays clean through clock steps, a pause and downtime', { timeout: 180_000 }, async ({ signal }) => {
  const { problems, checked } = await clock.run(contextOf({ signal }));
  expect(problems).toEqual([]);
  expect(checked).toBeGreaterThan(400);
});
