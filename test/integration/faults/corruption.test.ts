import { expect, test } from 'vitest';
import { contextOf } from '../../../faults/scenario.ts';
import { corruption } from '../../../faults/scenarios/corruption.ts';

test('damage to a file is reported, never served, and repaired as far as it is readable', async ({ signal }) => {
  const { problems, checked } = await corruption.run(contextOf({ signal }));
  expect(problems).toEqual([]);
  expect(checked).toBeGreaterThan(1000);
}, 180_000);
