/* What a message's headers and properties say about time. */
import type { When } from '../control/types.ts';
import { Refusal } from '../errors.ts';
import { TTL_MS_MAX } from '../limits.ts';
import { DELAY_MS_MAX, parseDuration } from '../time/duration.ts';
import { instantFromSeconds, parseInstant } from '../time/instant.ts';
import { delayOfLevel } from '../time/levels.ts';
import type { Message } from './journey.ts';
import { describeField, type Field, type Table, textOf } from './table.ts';

export interface TimeContext {
  readonly now: number;
  readonly delayLevelsMs: readonly number[];
}

type DueTime = (value: Field, context: TimeContext) => number;

/** Rounded up, so that a delay never ends early by a fraction of a millisecond. */
export function deadline(now: number, durationMs: number): number {
  return durationMs === 0 ? Math.floor(now) : Math.ceil(now) + durationMs;
}

const afterDuration: DueTime = (value, { now }) => deadline(now, parseDuration(scalarOf(value)));
const afterLevel: DueTime = (value, { now, delayLevelsMs }) =>
  deadline(now, delayOfLevel(delayLevelsMs, scalarOf(value)));
const atInstant: DueTime = (value, { now }) =>
  Math.max(
    Math.floor(now),
    value.type === 'timestamp' ? instantFromSeconds(value.value, now) : parseInstant(scalarOf(value), { now }),
  );

const READERS: readonly (readonly [string, DueTime])[] = [
  ['x-deliver-in', afterDuration],
  ['x-deliver-at', atInstant],
  ['x-delay-level', afterLevel],
  ['x-opt-delivery-delay', afterDuration],
  ['x-opt-delivery-time', atInstant],
];

/** The headers that work on any exchange. */
export const TIMING_HEADERS: readonly string[] = READERS.map(([name]) => name);

export function hasTimingHeader(headers: Table): boolean {
  return TIMING_HEADERS.some((name) => headers.has(name));
}

export function dueTimeFor(when: When, { now, delayLevelsMs }: TimeContext): number {
  if ('at' in when) return Math.max(Math.floor(now), when.at);
  return deadline(now, 'level' in when ? delayOfLevel(delayLevelsMs, when.level) : when.delayMs);
}

/** The due time that a timing header or `when` asks for, if either does. */
export function dueTimeOf(headers: Table, context: TimeContext, when?: When): number | undefined {
  let found = when && 'a time of its own (delay, at or level)';
  let dueAt = when && dueTimeFor(when, context);
  if (headers.bytes.length === 0) return dueAt;
  for (const [name, read] of READERS) {
    const value = headers.get(name);
    if (!value) continue;
    if (found) throw twoTimings(found, name);
    found = name;
    try {
      dueAt = read(value, context);
    } catch (error) {
      throw error instanceof Refusal ? new Refusal(error.code, `${name}: ${error.message}`) : error;
    }
  }
  if (found && pluginDelayOf(headers) > 0) throw twoTimings(found, 'x-delay');
  return dueAt;
}

/** The milliseconds in `x-delay`, read as the RabbitMQ plugin reads them, or NaN. */
export function pluginDelayIn(value: Field | undefined): number {
  if (!value) return 0;
  if (value.type === 'integer' || value.type === 'float') return Math.trunc(value.value);
  return /^[+-]?\d+$/.test(textOf(value) ?? '') ? Number(textOf(value)) : Number.NaN;
}

/** Zero or less means no delay. */
export function pluginDelayOf(headers: Table): number {
  const value = headers.get('x-delay');
  if (!value) return 0;
  const delayMs = pluginDelayIn(value);
  if (Number.isNaN(delayMs)) {
    throw new Refusal(
      'invalid-time',
      `x-delay must be a number of milliseconds, not ${describeField(value)}; x-deliver-in takes durations such as "30m"`,
    );
  }
  if (delayMs > DELAY_MS_MAX)
    throw new Refusal('invalid-time', `x-delay of ${delayMs} ms is past the limit of 10 years`);
  return delayMs;
}

/** The message's own TTL, or Infinity. A dead letter has lost it. */
export function ttlOf({ content, journey }: Message): number {
  const text = journey.deadLetter ? undefined : content.properties.get('expiration');
  if (text === undefined) return Number.POSITIVE_INFINITY;
  if (!/^\+?\d+$/.test(text)) {
    throw new Refusal('invalid-time', `expiration must be a whole number of milliseconds, not ${JSON.stringify(text)}`);
  }
  const ttlMs = Number(text);
  if (ttlMs > TTL_MS_MAX) throw new Refusal('invalid-time', `expiration of ${text} ms is past the limit of 10 years`);
  return ttlMs;
}

function scalarOf(value: Field): string | number {
  const scalar = value.type === 'integer' || value.type === 'float' ? value.value : textOf(value);
  if (scalar === undefined) throw new Refusal('invalid-time', `expected a number or text, not ${describeField(value)}`);
  return scalar;
}

function twoTimings(one: string, other: string): Refusal {
  return new Refusal('invalid-time', `a message may have one timing header, and this has both ${one} and ${other}`);
}
