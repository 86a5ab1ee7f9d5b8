import { expect, it } from 'vitest';
import { Options } from '../../src/bridges/options.ts';
import { parseAddress } from '../../src/bridges/rabbitmq/address.ts';
import { kind } from '../../src/bridges/rabbitmq/index.ts';

const parse = (text) => parseAddress(new URL(text));
const URL_OF_ANY = new URL('amqp://127.0.0.1:1');

it.each([
  ['amqp://mq', { host: 'mq', port: 5672, vhost: '/', user: 'guest', password: 'guest', tls: undefined }],
  ['amqp://mq/', { vhost: '/' }],
  ['amqp://app@mq', { user: 'app', password: '' }],
  [
    'amqps://a%40b:p%2Fw@mq/a%2Fb',
    { port: 5671, vhost: 'a/b', user: 'a@b', password: 'p/w', shown: 'amqps://mq:5671' },
  ],
  ['amqp://[::1]:1?heartbeat=5', { host: '::1', heartbeatSeconds: 5, shown: 'amqp://[::1]:1' }],
])('reads %s', (text, address) => expect(parse(text)).toMatchObject(address));

it.each([
  ['amqp://u:1/secret@mq', /percent-encoded/],
  ['amqp://u:1#secret@mq', /percent-encoded/],
  ['amqp://u:secret%@mq', /%25/],
  ['http://u:secret@mq', /expected a URL/],
  ['amqp://u:secret@mq//', /%2F/],
  ['amqp://mq?secret', /takes only heartbeat/],
  ['amqp://u:secret@mq?heartbeat=0', /seconds/],
  ['amqp://u:secret@mq?cacertfile=ca.pem', /needs a URL that starts with amqps/],
  ['amqps://u:secret@mq?cacertfile=absent.pem', /absent.pem/],
  ['amqps://u:secret@mq?cacertfile=package.json', /not a PEM file/],
  ['amqps://mq?certfile=-----BEGIN secret', /path of a file/],
  ['amqps://u:secret@mq?auth_mechanism=external', /needs a certfile/],
])('refuses %s, and does not quote the secret', (text, words) => {
  expect(() => parse(text)).toThrow(words);
  expect(() => parse(text)).not.toThrow(/secret/);
});

it('refuses a sink with two targets, and a source with no queue', () => {
  const options = (values) => new Options(new Map(Object.entries(values)));
  expect(() => kind.sink(URL_OF_ANY, options({ queue: 'q', 'routing-key': 'k' }))).toThrow(/either queue, or exchange/);
  expect(() => kind.source(URL_OF_ANY, options({}))).toThrow(/queue: is missing/);
});
