import { expect, onTestFinished, test, vi } from 'vitest';
import { parseOptions } from '../../bench/options.ts';

test.each([
  ['', { runs: 3, burst: 100_000, tarryBurst: 1_000_000 }],
  ['--contenders bullmq,tarry --works burst', { contenders: ['bullmq', 'tarry'], works: ['burst'] }],
  ['--front --rabbitmq r --rounds 5', { rabbitmq: 'r', rounds: 5, roundCount: 50_000 }],
  ['--burst 50', { burst: 50, tarryBurst: 500 }],
  ['--burst 50 --tarry-burst 60', { burst: 50, tarryBurst: 60 }],
  ['--url amqps://b --pid 7', { url: 'amqps://b', pid: 7, method: 'x-delay' }],
])('"%s" is understood', (args, settings) => {
  expect(parseOptions(args.split(' ').filter(Boolean)).settings).toMatchObject(settings);
});

test.each([
  ['--method ttl', /--method needs --url/],
  ['--pid 7', /--pid needs --url/],
  ['--url amqp://a --method sleep', /Allowed choices/],
  ['--contenders tarry,kafka', /one or more of tarry, /],
  ['--works sleep', /one or more of lateness, /],
  ['--backlog 2', /at least --runs/],
  ['--url http://a', /must look like amqp/],
  ['--control --contenders tarry', /cannot be used with/],
  ['--front --url amqp://a', /cannot be used with/],
  ['--backlog 1e6', /whole number from 1 to/],
  ['--body-bytes 3', /whole number from 4 to/],
])('"%s" is refused', (args, reason) => {
  const quiet = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => quiet.mockRestore());
  expect(() => parseOptions(args.split(' '))).toThrow(reason);
});
