import { expect, test } from 'vitest';
import { flawedText } from '../../../faults/sabotage/flawed-build.ts';
import { FLAWS } from '../../../faults/sabotage/flaws.ts';
import { contextOf } from '../../../faults/scenario.ts';
import { sabotage } from '../../../faults/scenarios/sabotage.ts';

test('the ledger catches a confirm before the sync, a skipped delete and an early release', {
  timeout: 300_000,
}, async ({ signal }) => {
  const { problems, remarks } = await sabotage.run(contextOf({ signal }));
  expect(problems).toEqual([]);
  expect(remarks).toEqual(
    [': lost', ': delivered after an ack', ': early'].map((kind) => expect.stringContaining(kind)),
  );
});

test('every flaw still fits the build, and one that does not is an error', async () => {
  for (const flaw of FLAWS) expect(await flawedText(flaw)).toContain(flaw.put);
  await expect(flawedText({ ...FLAWS[0], find: 'no such code' })).rejects.toThrow('has `no such code` 0 times');
});
