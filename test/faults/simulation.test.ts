import { expect, test } from 'vitest';
import { PLANTS, seedThatCatches } from '../../faults/simulation/plants.ts';
import { simulate } from '../../faults/simulation/simulate.ts';

const SLOW = { timeout: 120_000 };

test.each([1, 2, 3])('nodes keep every promise through faults and decades (seed %i)', SLOW, async (seed) => {
  const { problems, faults, messages } = await simulate(seed);
  expect(problems).toEqual([]);
  expect(Object.keys(faults).length).toBeGreaterThan(2);
  expect(messages).toBeGreaterThan(100);
});

test('a seed replays exactly, and another goes another way', SLOW, async () => {
  const digestOf = async (seed) => (await simulate(seed, { storms: 1 })).digest;
  const first = await digestOf(5);
  expect(await digestOf(6)).not.toBe(first);
  expect(await digestOf(5)).toBe(first);
});

test.each(PLANTS)('it catches a planted bug: $name', SLOW, async (plant) => {
  expect(await seedThatCatches(plant)).toBeDefined();
});
