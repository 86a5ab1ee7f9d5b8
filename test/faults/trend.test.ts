import { expect, test } from 'vitest';
import { DESCRIPTORS, LATENESS, MEMORY, trendOf } from '../../faults/soak/trend.ts';

const isFlat = (gauge, valueAt) => {
  const samples = Array.from({ length: 1000 }, (_, atMs) => ({ atMs, value: valueAt(atMs) }));
  return trendOf(gauge, samples, 1000).flat;
};

test('a warm-up and the sawtooth of the garbage collector are flat', () => {
  expect(isFlat(MEMORY, (at) => Math.min(at, 150) + (at % 60))).toBe(true);
});

test('a steady leak is not', () => {
  expect(isFlat(MEMORY, (at) => 100 + at / 10)).toBe(false);
  expect(isFlat(DESCRIPTORS, (at) => 50 + at / 10)).toBe(false);
});

test('lateness is judged by its tail', () => {
  expect(isFlat(LATENESS, (at) => (at % 50 === 0 && at > 750 ? 500 : 5))).toBe(false);
});

test('a gauge whose samples stop is not flat', () => {
  expect(trendOf(LATENESS, [{ atMs: 300, value: 1 }], 1000).flat).toBe(false);
});
