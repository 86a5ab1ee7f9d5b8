import { expect, test } from 'vitest';
import { NameFilter } from '../../../src/store/lists/name-filter.ts';

const LIMITS = { words: 256, names: 1000, missesBeforeUse: 3 };
const named = (prefix, count) => Array.from({ length: count }, (_, n) => `${prefix}:${n}`);
const absent = named('absent', 1000);

function filterOver(stored) {
  const filter = new NameFilter(async function* () {
    yield [...stored];
  }, LIMITS);
  const miss = () => {
    for (let n = 0; n < LIMITS.missesBeforeUse; n++) filter.noteMiss();
  };
  return { filter, miss, ruledOut: (names) => names.filter((name) => filter.rulesOut(name)).length };
}

test('it rules out most absent names, but only once it has seen all that are stored', async () => {
  const stored = named('order', 400);
  const { filter, miss, ruledOut } = filterOver(stored);
  miss();
  filter.add('meanwhile');
  expect(ruledOut(absent)).toBe(0);
  await filter.made;
  expect(ruledOut([...stored, 'meanwhile'])).toBe(0);
  expect(ruledOut(absent)).toBeGreaterThan(970);
});

test('one that has filled up with names that are gone is made again', async () => {
  const { filter, miss, ruledOut } = filterOver(['kept']);
  miss();
  await filter.made;
  for (const name of named('gone', LIMITS.names)) filter.add(name);
  expect(ruledOut(absent)).toBe(0);
  miss();
  await filter.made;
  expect([ruledOut(['kept']), ruledOut(absent)]).toEqual([0, absent.length]);
});

test('with too many stored names it rules nothing out', async () => {
  const { filter, miss, ruledOut } = filterOver(named('order', LIMITS.names + 1));
  miss();
  await filter.made;
  expect(ruledOut(absent)).toBe(0);
});
