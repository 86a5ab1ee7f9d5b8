import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Table } from '../../src/core/message/table.ts';
import { policyFor, policyOf, ranked } from '../../src/core/topology/policy.ts';
import { indexOf } from '../../src/core/topology/policy-index.ts';

const policy = (pattern, priority = 0, name = 'p') =>
  policyOf('/', name, { pattern, applyTo: 'all', priority, definition: {} });
const holder = (policies, name) => policyFor(policies, { kind: 'queue', name, arguments: Table.EMPTY });

test('the short cut for a plain beginning rules out no name that a pattern matches', () => {
  const pieces = ['', 'a', 'b', '\\.', '.', '?', '*', '{0}', '|b', '(b)', '\\w', '$'];
  const names = ['', 'a', 'b', '.', 'aa', 'ab', 'ba', 'a.', 'a.b', 'aab', 'a..'];
  const patterns = pieces.flatMap((a) => pieces.flatMap((b) => pieces.map((c) => `^a${a}${b}${c}`)));
  const wrong = patterns
    .filter((pattern) => !/[?*}$][?*{]/.test(pattern))
    .flatMap((pattern) => {
      const policies = [policy(pattern)];
      const differs = (name) => Boolean(holder(policies, name)) !== new RegExp(pattern).test(name);
      return names.filter(differs).map((name) => `${pattern} ${name}`);
    });
  expect(wrong).toEqual([]);
});

test('the index finds the policy that trying each in turn would', () => {
  const text = (minLength) => fc.string({ unit: fc.constantFrom('a', 'b'), minLength, maxLength: 4 });
  const pattern = fc.tuple(fc.constantFrom('^', '^', ''), text(0), fc.constantFrom('', '.*', '$', '.b'));
  fc.assert(
    fc.property(fc.array(fc.tuple(pattern, fc.nat(3))), text(1), (given, name) => {
      const policies = ranked(given.map(([pieces, priority], n) => policy(pieces.join(''), priority, `p${n}`)));
      return holder(policies, name) === policies.find((each) => new RegExp(each.pattern).test(name));
    }),
    { numRuns: 1000 },
  );
});

test('usual patterns are light, however many begin differently', () => {
  const weight = (...patterns) => indexOf(patterns.map((pattern) => policy(pattern))).weight;
  expect([weight('^orders\\.'), weight('.*'), weight('\\.dlq$'), weight('^(?!amq\\.).*')]).toEqual([1, 1, 4, 10]);
  expect(weight('', ...Array.from({ length: 999 }, (_, n) => `^tenant${n}\\..*`))).toBe(2);
  expect(weight('a'.repeat(2000))).toBeGreaterThan(2000);
});
