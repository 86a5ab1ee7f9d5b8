import { expect, onTestFinished, test, vi } from 'vitest';
import { parseOptions } from '../../bench/options.ts';

const TARRY = { kind: 'tarry', method: 'header' };

test.each([
  ['', [TARRY]],
  ['--rabbitmq', [TARRY, { kind: 'rabbitmq', command: 'rabbitmq-server', method: 'ttl' }]],
  ['--rabbitmq bin/server --tarry', [{ kind: 'rabbitmq', command: 'bin/server', method: 'ttl' }, TARRY]],
  [
    '--url amqp://a --pid 7 --url amqps://b --method x-delay',
    [
      { kind: 'url', url: 'amqp://a', method: 'ttl', pid: 7 },
      { kind: 'url', url: 'amqps://b', method: 'x-delay' },
    ],
  ],
])('"%s" names its brokers in order', (args, targets) => {
  expect(parseOptions(args.split(' ').filter(Boolean)).targets).toEqual(targets);
});

test.each([
  ['--method ttl', /must follow/],
  ['--tarry --pid 7', /must follow --url/],
  ['--tarry --method sleep', /Allowed choices/],
  ['--url http://a', /must look like amqp/],
  ['--control --rabbitmq', /cannot be used with/],
  ['--backlog 1e6', /whole number from 1 to/],
  ['--body-bytes 3', /whole number from 4 to/],
])('"%s" is refused', (args, reason) => {
  const quiet = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => quiet.mockRestore());
  expect(() => parseOptions(args.split(' '))).toThrow(reason);
});
