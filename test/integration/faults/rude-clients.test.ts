import { expect, test } from 'vitest';
import { contextOf } from '../../../faults/scenario.ts';
import { rudeClients } from '../../../faults/scenarios/rude-clients.ts';

test('the ledger stays clean beside rude clients on every port', { timeout: 240_000 }, async ({ signal }) => {
  const { problems, checked } = await rudeClients.run(contextOf({ signal }));
  expect(problems).toEqual([]);
  expect(checked).toBeGreaterThan(100);
});
