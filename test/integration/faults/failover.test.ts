import { expect, test } from 'vitest';
import { contextOf } from '../../../faults/scenario.ts';
import { failover } from '../../../faults/scenarios/failover.ts';

test('a cluster keeps its promises through each kind of failover and of broken link', {
  timeout: 300_000,
}, async () => {
  const { faults, checked, problems } = await failover.run(contextOf());
  expect(problems).toEqual([]);
  expect(faults).toEqual({ failovers: 10, 'link faults': 6 });
  expect(checked).toBeGreaterThan(0);
});
