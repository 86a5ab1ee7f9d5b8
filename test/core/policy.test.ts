import { expect, test } from 'vitest';
import { policyOf } from '../../src/core/topology/policy.ts';

test('the short cut for a plain beginning rules out no name that a pattern matches', () => {
  const pieces = ['', 'a', 'b', '\\.', '.', '?', '*', '{0}', '|b', '(b)', '\\w', '$'];
  const names = ['', 'a', 'b', '.', 'aa', 'ab', 'ba', 'a.', 'a.b', 'aab', 'a..'];
  const patterns = pieces.flatMap((a) => pieces.flatMap((b) => pieces.map((c) => `^a${a}${b}${c}`)));
  const wrong = patterns
    .filter((pattern) => !/[?*}$][?*{]/.test(pattern))
    .flatMap((pattern) => {
      const policy = policyOf('/', 'p', { pattern, applyTo: 'all', priority: 0, definition: {} });
      const differs = (name) => policy.matches('classic', name) !== new RegExp(pattern).test(name);
      return names.filter(differs).map((name) => `${pattern} ${name}`);
    });
  expect(wrong).toEqual([]);
});
