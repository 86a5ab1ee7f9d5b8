import { expect, it } from 'vitest';
import { countdown, localTime } from '../../src/cli/commands/times.ts';
import { cut, table } from '../../src/cli/table.ts';

const COLUMNS = [
  { title: 'KEY', cell: ([key]) => key },
  { title: 'BODY', cell: ([, body]) => body, cut: true },
];

it('aligns by width on the screen, after escaping', () => {
  const rows = [
    ['订单:1', 'a'],
    ['e\u0301', 'b'],
    ['\x07', 'c'],
    [undefined, 'd'],
  ];
  expect(table(COLUMNS)(rows)).toEqual(['KEY     BODY', '订单:1  a', 'e\u0301       b', '\\u0007  c', '-       d']);
});

it('cuts the last column to the screen, and gives the titles once', () => {
  const layout = table(COLUMNS, 30);
  expect(layout([])).toEqual([]);
  expect(layout([['key', 'x'.repeat(99)]])).toEqual(['KEY  BODY', `key  ${'x'.repeat(22)}...`]);
  expect(layout([['k', 'short']])).toEqual(['k    short']);
});

it('cuts between whole characters', () => {
  expect(cut('关闭未支付的订单', 8)).toBe('关闭...');
  expect(cut('👍🏽👍🏽👍🏽👍🏽', 6)).toBe('👍🏽...');
});

it.each([
  ['2030-01-01T00:00:00.200Z', 'now'],
  ['2030-01-01T00:29:59.990Z', 'in 30m'],
  ['2030-01-01T01:30:10.000Z', 'in 1h30m'],
  ['2030-02-10T04:10:00.000Z', 'in 40d4h'],
  ['2029-12-31T23:58:30.000Z', '1m30s ago'],
])('counts down to %s', (instant, text) => {
  expect(countdown(instant, '2030-01-01T00:00:00.000Z')).toBe(text);
});

it('shows a time as the clocks of a zone do', () => {
  expect(localTime('2030-07-01T00:00:00.000Z', 'America/New_York')).toBe('2030-06-30 20:00:00');
});
