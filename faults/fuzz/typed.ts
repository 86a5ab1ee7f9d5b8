/* Text that people type, or that clients hand back. */
import { ok, strictEqual } from 'node:assert';
import { ProblemError } from '../../src/api/problem.ts';
import { compilePattern } from '../../src/core/access/patterns.ts';
import { Malformed } from '../../src/core/bytes.ts';
import { parseReceipt } from '../../src/core/control/receiving.ts';
import { Refusal } from '../../src/core/errors.ts';
import { formatId, idFromNumbers, idToNumbers, parseId } from '../../src/core/message/id.ts';
import { runsAfter, timetableOf } from '../../src/core/recurrence/rule.ts';
import { DELAY_MS_MAX, formatDuration, parseDuration } from '../../src/core/time/duration.ts';
import { parseInstant } from '../../src/core/time/instant.ts';
import { parseDelayLevels } from '../../src/core/time/levels.ts';
import { parseTags } from '../../src/core/topics/names.ts';
import { parseQuery } from '../../src/http/query.ts';
import { AliyunError } from '../../src/rocketmq/aliyun/errors.ts';
import { Target as AliyunTarget } from '../../src/rocketmq/aliyun/target.ts';
import { idInHandle } from '../../src/rocketmq/remoting/receipt.ts';
import type { Target } from './worker.ts';

const NOW = Date.UTC(2030, 0);

function typed(name: string, samples: readonly string[], read: (text: string) => unknown): Target {
  return {
    name,
    samples: samples.map((text) => Buffer.from(text)),
    refusals: [Refusal, Malformed, ProblemError, AliyunError],
    read: (input) => read(String(input)),
  };
}

function checkDelay(ms: number): void {
  ok(Number.isInteger(ms) && ms >= 0 && ms <= DELAY_MS_MAX, `${ms} is no delay`);
  strictEqual(parseDuration(formatDuration(ms)), ms);
}

function checkId(text: string): boolean {
  const id = parseId(text);
  if (!id) return false;
  strictEqual(formatId(id), text);
  // No store gives larger numbers.
  if (id.lane < 2 ** 32 && id.at < 2 ** 46 && id.seq < 2 ** 48) strictEqual(idFromNumbers(...idToNumbers(id)), text);
  return true;
}

export const TYPED: readonly Target[] = [
  typed('durations', ['1h30m', '1.5 days, 2 min', '30分钟', 'P1DT2,5H', '90000'], (text) =>
    checkDelay(parseDuration(text)),
  ),
  typed('delay levels', ['1s 5s, 10 min; PT1H'], (text) => parseDelayLevels(text).map(checkDelay)),
  typed(
    'instants',
    ['2031-03-07T16:21:00.000Z', '2031/3/7 16:21', '2031-03-07 16:21:00+08:00[Asia/Shanghai]', '1900000000000'],
    (text) => {
      const at = parseInstant(text, { now: NOW, timezone: 'Europe/Berlin' });
      ok(Number.isSafeInteger(at) && at <= NOW + DELAY_MS_MAX, `${at} is no due time`);
    },
  ),
  typed('cron expressions', ['*/5 1-3 * * MON-FRI', '0 0 0 29 2 *', '0 9 L * *', '@daily'], (cron) => {
    const [next = Number.POSITIVE_INFINITY] = runsAfter(
      timetableOf({ repeat: { cron, timezone: 'UTC' }, missed: 'none' }, NOW),
      NOW,
      1,
    );
    ok(next > NOW);
  }),
  typed('ids', ['z141z3-o1ulkao0-1b2c3d4e5', '0-0-7'], checkId),
  typed('receipts', ['q1.1b2c3d4e5f.o1ulkao0.3'], (text) => {
    const named = parseReceipt(text);
    return named ? ok([named.seq, named.deadline, named.deliveries].every(Number.isSafeInteger)) : false;
  }),
  typed('recall handles', ['v1 orders tarry 7FFF01B8DAC5B400 00000000000000A1'], (text) =>
    ok(checkId(idInHandle(Buffer.from(text).toString('base64url')))),
  ),
  typed('tags', ['paid || sent', '*'], parseTags),
  typed('patterns', ['^(?!amq\\.)[\\w-]{1,30}$', '(?i)(a|\\p{L}+?)*\\b(?<=[[:alpha:]])'], (text) => {
    compilePattern(text).test('orders.单');
  }),
  typed('queries', ['/v1/messages?limit=5&dueFrom=2031-03-07T16:21:00%2B08:00&vhost=%2F'], parseQuery),
  typed('Alibaba URLs', ['/topics/t%E5%8D%95/messages?consumer=g&ns=n&numOfMessages=3&trans=pop&tag=a'], (text) => {
    const { group, max, waitMs } = new AliyunTarget('GET', text);
    ok(group && max > 0 && waitMs >= 0);
  }),
];
