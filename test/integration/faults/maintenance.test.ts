import { expect, test } from 'vitest';
import { contextOf } from '../../../faults/scenario.ts';
import { maintenance } from '../../../faults/scenarios/maintenance.ts';

test('a migration, a backup and a restore that are killed finish when run again', async () => {
  const { faults, checked, problems } = await maintenance.run(contextOf());
  expect(problems).toEqual([]);
  expect(faults.kills).toBeGreaterThanOrEqual(3);
  expect(checked).toBeGreaterThan(0);
});
