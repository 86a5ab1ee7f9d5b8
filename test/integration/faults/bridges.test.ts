import { expect, test } from 'vitest';
import { contextOf } from '../../../faults/scenario.ts';
import { bridges } from '../../../faults/scenarios/bridges.ts';

test('a source and a sink keep their promises over a link that breaks', async () => {
  const { faults, checked, problems } = await bridges.run(contextOf());
  expect(problems).toEqual([]);
  expect(faults).toEqual({ 'link faults': 6 });
  expect(checked).toBeGreaterThan(0);
});
