/* Users' times, read by the core's one parser. */
import type { When } from '../core/control/types.ts';
import type { Refusal } from '../core/errors.ts';
import { formatDuration, parseDuration } from '../core/time/duration.ts';
import { parseInstant } from '../core/time/instant.ts';
import { tidy } from '../core/time/typed.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../core/time/units.ts';
import { parseZone } from '../core/time/zone.ts';
import { child, inField, invalid } from './fields.ts';
import { type ProblemError, problem } from './problem.ts';
import type * as T from './types.ts';

export function durationOf(field: string, input: T.Duration, maxMs = Number.POSITIVE_INFINITY): number {
  const ms = inField(field, () => parseDuration(input));
  if (ms <= maxMs) return ms;
  throw problem('limit-exceeded', `${formatDuration(ms)} is over the limit of ${formatDuration(maxMs)}`, { field });
}

/** Checks the zone even if no time needs it. The result reads the instants that stand beside it. */
export function instantReader(
  { timezone }: { timezone?: string },
  now: number,
  path: string,
): (name: string, input: T.Instant | undefined) => number | undefined {
  if (timezone !== undefined) inField(child(path, 'timezone'), () => parseZone(tidy(timezone)));
  return (name, input) =>
    input === undefined ? undefined : inField(child(path, name), () => parseInstant(input, { now, timezone }));
}

export function whenOf(input: T.When, now: number, path = ''): When | undefined {
  const [one, other] = (['delay', 'at', 'level'] as const).filter((name) => input[name] !== undefined);
  if (other) throw invalid(child(path, other), `cannot stand with ${one}; give one of delay, at and level`);
  const at = instantReader(input, now, path)('at', input.at);
  if (at !== undefined) return { at };
  if (input.delay !== undefined) return { delayMs: durationOf(child(path, 'delay'), input.delay) };
  return input.level === undefined ? undefined : { level: input.level };
}

export function requireWhen(input: T.When, now: number): When {
  const when = whenOf(input, now);
  if (!when) throw invalid('delay', 'is missing; give the time as one of delay, at and level');
  return when;
}

/** Only the core knows the configured levels, so its refusal of one names no field. */
export function problemOf({ code, message }: Refusal, { level }: T.When, path = ''): ProblemError {
  const isLevel = level !== undefined && code === 'invalid-time';
  return problem(code, message, { field: isLevel ? child(path, 'level') : path });
}

export function timestampOf(instant: number): T.Timestamp;
export function timestampOf(instant: number | undefined): T.Timestamp | undefined;
export function timestampOf(instant: number | undefined): T.Timestamp | undefined {
  if (instant === undefined) return undefined;
  const day = Math.floor(instant / DAY_MS);
  const ms = Math.floor(instant) - day * DAY_MS;
  const part = (unitMs: number, count: number): string => TWO_DIGITS[Math.floor(ms / unitMs) % count] as string;
  const time = `${part(HOUR_MS, 24)}:${part(MINUTE_MS, 60)}:${part(SECOND_MS, 60)}.${part(10, 100)}${ms % 10}`;
  return `${dates.get(day) ?? dateOf(day)}${time}Z`;
}

const TWO_DIGITS = Array.from({ length: 100 }, (_, value) => String(value).padStart(2, '0'));
const DATES_MAX = 4096;
/** `toISOString` for each message took a twelfth of the time of a batch, so it is asked once for each day. */
const dates = new Map<number, string>();

function dateOf(day: number): string {
  if (dates.size === DATES_MAX) dates.clear();
  const date = new Date(day * DAY_MS).toISOString().slice(0, -'00:00:00.000Z'.length);
  dates.set(day, date);
  return date;
}
