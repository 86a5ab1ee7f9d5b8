import { expect, it } from 'vitest';
import { Options } from '../../src/bridges/options.ts';
import { kind } from '../../src/bridges/redis/index.ts';

const plan = (role, url, values) => kind[role](new URL(url), new Options(new Map(Object.entries(values))));

it('shows an address with no login', () => {
  expect(plan('sink', 'valkeys://u:secret@[::1]/3', { list: 'l' }).address).toBe('valkeys://[::1]:6379/3');
});

it.each([
  ['sink', '', {}, /either list or stream/],
  ['sink', '', { list: 'l', stream: 's' }, /either list or stream/],
  ['sink', '', { stream: 's', side: 'left' }, /is for a list/],
  ['sink', '?password=secret', { list: 'l' }, /no query/],
  ['source', '', {}, /zset: is missing/],
  ['source', '', { zset: 'z', unit: 'ms' }, /not one of seconds, milliseconds, mixed/],
  ['source', '', { zset: 'z'.repeat(200) }, /longer than 184 bytes/],
  ['source', '', { zset: 'z', caFile: 'package.json' }, /not a PEM file/],
  ['source', '', { zset: 'z', certFile: '-----BEGIN secret' }, /path of a file/],
])('refuses a %s%s with %j, and quotes no secret', (role, rest, values, words) => {
  const attempt = () => plan(role, `rediss://u:secret@host${rest}`, values);
  expect(attempt).toThrow(words);
  expect(attempt).not.toThrow(/secret/);
});
