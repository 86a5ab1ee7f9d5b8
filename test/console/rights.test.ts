import { expect, test } from 'vitest';
import { rightsOf } from '../../console/src/kit/rights.ts';

const writing = (write) => rightsOf({ user: 'ann', roles: [], permission: { configure: '', read: '^$', write } });

test('reads patterns as the broker does, and does not backtrack', () => {
  const { may } = writing(String.raw`\Aorders\z`);
  expect(['orders', 'orders2', 'Aordersz'].map((name) => may('write', name))).toEqual([true, false, false]);
  expect(writing('^(a+)+$').may('write', `${'a'.repeat(200)}b`)).toBe(false);
});

test('knows who has a right at all, and that the default exchange leads to every queue', () => {
  const { may, maySchedule } = writing('^amq\\.default$');
  expect([may('configure'), may('read'), may('write')]).toEqual([false, false, true]);
  expect(['queue', 'exchange'].map((kind) => maySchedule({ kind, name: 'orders' }))).toEqual([true, false]);
  expect(rightsOf({ user: 'mona', roles: ['monitoring'] }).may('read', 'orders')).toBe(false);
});
