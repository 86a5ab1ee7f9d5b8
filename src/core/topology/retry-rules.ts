import { Refusal } from '../errors.ts';
import { TTL_MS_MAX } from '../limits.ts';
import { describeField, type Field, textOf } from '../message/table.ts';
import { parseDuration } from '../time/duration.ts';
import { parseDelayLevels } from '../time/levels.ts';
import type { Arguments } from './arguments.ts';
import type { Prefix } from './queue-settings.ts';

export interface RetryRules {
  /** `x-retry-delays`, in milliseconds: for a message that is rejected without requeue. */
  readonly delays: readonly number[] | 'levels' | undefined;
  /** RabbitMQ 4.3's `x-delayed-retry-*`: for a message that is requeued. */
  readonly delayed:
    | { readonly type: 'all' | 'failed' | 'returned'; readonly minMs: number; readonly maxMs: number }
    | undefined;
}

export const RETRY_ARGUMENTS = ['x-retry-delays', 'x-delayed-retry-type', 'x-delayed-retry-min', 'x-delayed-retry-max'];
const DELAYS_MAX = 100;
/** A consumer group's first retry is at level 3, as in RocketMQ. */
const GROUP_SKIPS_LEVELS = 2;

export function retryRulesOf(args: Arguments, prefix: Prefix): RetryRules {
  const value = args.get(`${prefix}retry-delays`);
  let delays: RetryRules['delays'];
  try {
    if (value) delays = textOf(value)?.trim().toLowerCase() === 'levels' ? 'levels' : delaysIn(value);
  } catch (error) {
    throw error instanceof Refusal ? args.invalid(`${prefix}retry-delays`, error.message) : error;
  }

  const type = args.choice(`${prefix}delayed-retry-type`, ['disabled', 'all', 'failed', 'returned']) ?? 'disabled';
  const minMs = args.integer(`${prefix}delayed-retry-min`, 0, TTL_MS_MAX);
  const maxMs = args.integer(`${prefix}delayed-retry-max`, minMs ?? 0, TTL_MS_MAX) ?? TTL_MS_MAX;
  if (type === 'disabled') return { delays, delayed: undefined };
  if (minMs === undefined) throw args.invalid(`${prefix}delayed-retry-type`, `it needs ${prefix}delayed-retry-min`);
  return { delays, delayed: { type, minMs, maxMs } };
}

/** How long a requeued message waits, if at all. `failures` includes this one. */
export function delayedRetryMs({ delayed }: RetryRules, failed: boolean, failures: number): number | undefined {
  if (!delayed || delayed.type === (failed ? 'returned' : 'failed')) return undefined;
  return Math.min(delayed.minMs * Math.max(1, failures), delayed.maxMs);
}

export function delaysFailures(rules: RetryRules): boolean {
  return rules.delays !== undefined || Boolean(delayedRetryMs(rules, true, 1));
}

function delaysIn(value: Field): number[] {
  const text = textOf(value);
  if (text !== undefined) return parseDelayLevels(text);
  const items = value.type === 'array' ? value.value : [value];
  if (items.length === 0 || items.length > DELAYS_MAX)
    throw new Refusal('invalid-time', `it takes from 1 to ${DELAYS_MAX} delays`);
  return items.map((item) => {
    const duration = item.type === 'integer' ? item.value : textOf(item);
    if (duration === undefined)
      throw new Refusal('invalid-time', `expected delays such as "1s 10s 5m", got ${describeField(item)}`);
    return parseDuration(duration);
  });
}

/** The wait of a rejected message that has had `count` retries, or undefined if it gets no more. */
export function retryDelayMs(
  { delays }: RetryRules,
  group: { readonly retries: number } | undefined,
  count: number,
  levelsMs: readonly number[],
): number | undefined {
  const waits = delays === 'levels' ? levelsMs : delays;
  if (!group || !waits) return waits?.[count];
  if (count >= group.retries) return undefined;
  // A consumer group repeats the last delay, since it has a limit of its own.
  return waits[Math.min(count + (delays === 'levels' ? GROUP_SKIPS_LEVELS : 0), waits.length - 1)];
}
