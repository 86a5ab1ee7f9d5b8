import { expect, it } from 'vitest';
import { tableOf } from '../../../src/api/headers.ts';
import { parseAddress } from '../../../src/bridges/kafka/address.ts';
import { kind } from '../../../src/bridges/kafka/index.ts';
import { targetOption } from '../../../src/bridges/kafka/target.ts';
import { Options } from '../../../src/bridges/options.ts';

const optionsOf = (values) => new Options(new Map(Object.entries(values)));

it('reads an address, and shows it without its login', () => {
  const options = optionsOf({ brokers: ['b:1', '[::1]'], mechanism: 'scram-sha-512' });
  expect(parseAddress(new URL('kafkas://a%40b:p%2Fw@a'), options)).toMatchObject({
    bootstrap: [
      { host: 'a', port: 9092 },
      { host: 'b', port: 1 },
      { host: '::1', port: 9092 },
    ],
    sasl: { mechanism: 'SCRAM-SHA-512', username: 'a@b', password: 'p/w' },
    shown: 'kafkas://a:9092',
  });
});

it.each([
  ['sink', 'kafka://u:secret@k', {}, /topics: is missing/],
  ['sink', 'kafka://k', { topics: ['a,b'] }, /neither a topic nor a prefix/],
  ['sink', 'kafka://k', { topic: 'a', compression: 'brotli' }, /compression: is one of none, gzip/],
  ['source', 'kafka://k', {}, /topic: is missing/],
  ['source', 'kafka://k', { topic: 'a*' }, /is no topic/],
  ['source', 'kafka://k', { topic: 'a', sessionTimeout: '1s' }, /sessionTimeout: is from 2s/],
  ['source', 'kafka://u:secret@k/topic', {}, /their own options/],
  ['source', 'kafka://u:secret%@k', {}, /%25/],
  ['source', 'kafka://:secret@k', {}, /both a user/],
  ['source', 'kafka://u:secret@k', { mechanism: 'gssapi' }, /mechanism: is one of plain/],
  ['source', 'kafka://k', { brokers: 'u:secret@b:1' }, /host:port/],
  ['source', 'kafka://k', { caFile: 'ca.pem' }, /kafkas:/],
  ['source', 'kafkas://k', { caFile: 'absent.pem' }, /absent.pem/],
])('refuses a %s at %s with %j', (role, url, values, words) => {
  const plan = () => kind[role](new URL(url), optionsOf(values));
  expect(plan).toThrow(words);
  expect(plan).not.toThrow(/secret/);
});

it('sends only to the topics that are allowed', () => {
  const targetOf = targetOption(optionsOf({ topics: ['orders', 'mail.*'], topic: 'rest' }));
  const target = (topic) => targetOf(tableOf({ 'x-target-topic': topic }, ''));
  expect(['orders', 'mail.eu', 'rest', undefined].map(target)).toEqual(['orders', 'mail.eu', 'rest', 'rest']);
  for (const topic of ['orders2', 'mail-eu']) expect(() => target(topic)).toThrow(/not among/);
  for (const topic of ['mail.*', '']) expect(() => target(topic)).toThrow(/a topic is 1 to 249/);
  expect(() => targetOption(optionsOf({ topics: '*' }))(tableOf({}, ''))).toThrow(/give it x-target-topic/);
});
