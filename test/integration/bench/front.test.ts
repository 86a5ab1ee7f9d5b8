import { expect, test } from 'vitest';
import { formatFront, runFront } from '../../../bench/front/run.ts';
import { parseOptions } from '../../../bench/options.ts';
import { describeMachine } from '../../../bench/report.ts';
import { RABBITMQ_SERVER } from '../../../bench/servers/rabbitmq.ts';

test('the run through the front measures pairs of rounds soundly', async () => {
  const sizes = '--rounds 1 --round-count 50 --warm-up 50'.split(' ');
  const { settings } = parseOptions(['--front', '--rabbitmq', RABBITMQ_SERVER, ...sizes]);

  const report = await runFront(describeMachine(), { settings, signal: new AbortController().signal, note() {} });

  const pair = [{ perSecond: expect.any(Number) }, { perSecond: expect.any(Number) }];
  expect(report).toMatchObject({ problems: [], undelayed: [pair], scheduling: [pair] });
  expect(formatFront(report)).toMatch(/^\| Undelayed.*\n\| Scheduling/m);
});
