import fc from 'fast-check';
import { expect, test } from 'vitest';
import { timestampOf } from '../../src/api/times.ts';

test('a timestamp is what Date writes, from before 1970 to beyond year 9999', () => {
  const instants = fc.oneof(fc.integer({ min: -1e13, max: 8e15 }), fc.integer({ min: 1.7e12, max: 2.2e12 }));
  fc.assert(
    fc.property(instants, (instant) => {
      expect(timestampOf(instant)).toBe(new Date(instant).toISOString());
    }),
    { seed: 1, numRuns: 5000 },
  );
  expect(timestampOf(1_800_000_000_007.9)).toBe('2027-01-15T08:00:00.007Z');
});
