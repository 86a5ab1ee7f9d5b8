import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compilePattern } from '../../src/core/access/patterns.ts';

test.for([
  ['^(amq\\.gen.*|amq\\.default)$', ['amq.gen-x', 'amq.default'], ['amq.defaults', 'amqxdefault']],
  ['^(?!amq\\.).*', ['orders', 'amq'], ['amq.topic']],
  ['^((?!secret).)*$', ['orders'], ['a.secret.b']],
  ['(?<!\\.dlq)$', ['a', 'dlq'], ['a.dlq']],
  ['orders', ['my.orders.v2'], ['order']],
  ['(?i)^mail\\-\\d{2,3}$', ['MAIL-12', 'mail-123'], ['mail-1', 'mail-1234']],
  ['^[[:alpha:]\\w-.]+\\z', ['a-b.c_1'], ['a/b']],
  ['^[]a-]$', [']', 'a', '-'], ['b']],
  ['^订单.$', ['订单😀'], ['订单']],
  ['^{user}-(?P<rest>.+?)$', ['{user}-a'], ['user-a']],
  ['', ['anything', ''], []],
])('%s', ([text, matching, others]) => {
  const pattern = compilePattern(text);
  expect([...matching, ...others].filter((name) => pattern.test(name))).toEqual(matching);
});

test.for([
  ['*', /write \.\* for any text/],
  ['(a', /\( has no \)/],
  ['a)', /\) has no \(/],
  ['[a', /\[ has no \]/],
  ['[z-a]', /runs backwards/],
  ['a{3,2}', /counts backwards/],
  ['(a)\\1', /\\1 is not supported/],
  ['a\\', /not supported/],
  ['(?>a)', /\(\?> is not supported/],
  ['a++', /nothing to repeat/],
  ['((){999}){999}', /limit of 4096 parts/],
  [`${'('.repeat(33)}${')'.repeat(33)}`, /limit of 32/],
  ['a'.repeat(2049), /limit of 2048 characters/],
])('pattern %# is refused', ([text, why]) => {
  expect(() => compilePattern(text)).toThrow(why);
});

test.for(['^(a+)+$', '^(a|a)*$', '^(.*a){20}$', '^((?=(a*)*)a*)*$'])('%s cannot stall the process', (text) => {
  expect(compilePattern(text).test(`${'a'.repeat(254)}!`)).toBe(false);
});

test('it agrees with the built-in engine', () => {
  const { pattern } = fc.letrec((tie) => ({
    pattern: fc.array(tie('part'), { maxLength: 3 }).map((parts) => parts.join('')),
    part: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom('a', 'b', '.', '[^a]', '\\w*', 'a+', 'b?', '\\.', '^', '$', '\\b', '|'),
      fc.tuple(tie('pattern'), fc.constantFrom('', '*', '+?', '{2}', '{0,2}')).map(([p, times]) => `(${p})${times}`),
      fc.tuple(tie('pattern'), fc.constantFrom('=', '!', '<=', '<!')).map(([p, look]) => `(?${look}${p})`),
    ),
  }));
  const name = fc.string({ unit: fc.constantFrom('a', 'b', '.'), maxLength: 5 });
  fc.assert(
    fc.property(pattern, name, (text, each) => compilePattern(text).test(each) === new RegExp(text).test(each)),
    { numRuns: 2000 },
  );
});

test.for(['^shop-.*', 'shop', '^(amq\\.gen.*|shop-.*)'])(
  '%s spends nothing on the rest of a name that matches',
  (text) => {
    const spent = [];
    const pattern = compilePattern(text, (steps) => spent.push(steps));
    expect(['shop-a', 'shop-'.padEnd(255, 'a')].map(pattern.test)).toEqual([true, true]);
    expect(spent[1]).toBe(spent[0]);
  },
);
