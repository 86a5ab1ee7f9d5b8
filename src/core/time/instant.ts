import { type DateOrder, NOT_AN_INSTANT, readDateAndTime } from './calendar.ts';
import { DELAY_MS_MAX } from './duration.ts';
import { invalidTime, quote, tidy, valueOfDigits } from './typed.ts';
import { SECOND_MS } from './units.ts';
import { instantInZone, isUtc, parseZone } from './zone.ts';

export interface InstantOptions {
  now: number;
  /** For a local time that names no zone of its own. */
  timezone?: string | undefined;
  /** For dates such as 03/04/2027. */
  dateOrder?: DateOrder | undefined;
}

// Every date from 1973 to 5138 has its own range in each unit, so the size of an epoch tells its unit.
const EPOCH_SECONDS_MIN = 1e8;
const EPOCH_MS_MIN = 1e11;
const EPOCH_MICROS_MIN = 1e14;
const EPOCH_NANOS_MIN = 1e17;

const TOO_FAR = 'is more than 10 years ahead, which is the limit; choose an earlier time';
/** Such as 202703071621, which as an epoch lies in 1976 and would be delivered at once. */
const PACKED_DATE = /^20\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:[0-2]\d[0-5]\d(?:[0-5]\d)?)?$/;
/** What most programs send. */
const AS_JSON_WRITES_IT = /^2\d{3}-(?:0[1-9]|1[0-2])-\d\dT(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z$/;
const BRACKETED_ZONE = /^([^[]*)\[!?([^\]]+)\]$/;

/** Epoch milliseconds. An instant in the past is returned as it is. */
export function parseInstant(input: string | number, options: InstantOptions): number {
  const epoch = typeof input === 'number' ? input : valueOfDigits(input);
  const instant = epoch === undefined ? parseText(String(input), options) : fromEpoch(input, epoch, options.now);
  if (instant - options.now > DELAY_MS_MAX) throw invalidTime(input, TOO_FAR);
  return instant;
}

/** For the AMQP timestamp type, which counts seconds. */
export function instantFromSeconds(seconds: number, now: number): number {
  if (!(seconds >= 0)) throw invalidTime(seconds, 'is not a timestamp; give the seconds since 1970');
  const instant = Math.ceil(seconds * SECOND_MS);
  if (instant - now <= DELAY_MS_MAX) return instant;
  if (seconds < EPOCH_MS_MIN || seconds >= EPOCH_MICROS_MIN) throw invalidTime(seconds, TOO_FAR);
  throw invalidTime(seconds, 'looks like milliseconds, but an AMQP timestamp counts seconds; divide it by 1000');
}

function fromEpoch(input: string | number, epoch: number, now: number): number {
  // Zero is the same instant in every unit.
  if (epoch === 0) return 0;
  if (!Number.isFinite(epoch) || epoch < 0) throw invalidTime(input, NOT_AN_INSTANT);
  if (epoch >= 1e12 && epoch - now <= DELAY_MS_MAX) return Math.ceil(epoch);
  if (PACKED_DATE.test(String(epoch))) {
    throw invalidTime(input, 'looks like a date with no separators; write it as in 2027-03-07T16:21:00+08:00');
  }
  if (epoch < EPOCH_SECONDS_MIN)
    throw invalidTime(input, 'is too small for epoch milliseconds; give a duration as a delay');
  if (epoch < EPOCH_MS_MIN) throw invalidTime(input, 'looks like epoch seconds; multiply it by 1000 for milliseconds');
  if (epoch >= EPOCH_NANOS_MIN)
    throw invalidTime(input, 'looks like epoch nanoseconds; divide it by 1000000 for milliseconds');
  if (epoch >= EPOCH_MICROS_MIN)
    throw invalidTime(input, 'looks like epoch microseconds; divide it by 1000 for milliseconds');
  return Math.ceil(epoch);
}

function parseText(input: string, options: InstantOptions): number {
  const date = AS_JSON_WRITES_IT.test(input) ? new Date(input) : undefined;
  // `Date` rolls 30 February over into March.
  if (date?.getUTCDate() === Number(input.slice(8, 10))) return date.getTime();
  const text = tidy(input);
  if (/^\d+(?:\.\d+)?$/.test(text)) return fromEpoch(input, Number(text), options.now);
  const { wallMs, rest } = readDateAndTime(input, text, options.dateOrder);
  const [, offset = '', bracketed] = BRACKETED_ZONE.exec(rest) ?? [];
  if (bracketed !== undefined) return withBracketedZone(input, wallMs, { offset: offset.trim(), name: bracketed });
  if (rest !== '' && !/^[a-z+-]/i.test(rest)) throw invalidTime(input, NOT_AN_INSTANT);
  const zoneName = rest || tidy(options.timezone ?? '');
  if (zoneName === '') throw invalidTime(input, 'has no time zone; add one, such as Z, +08:00 or Asia/Shanghai');
  return instantInZone(input, wallMs, zoneName);
}

/** RFC 9557, as Java and Temporal write it: `+08:00[Asia/Shanghai]`. */
function withBracketedZone(input: string, wallMs: number, { offset, name }: { offset: string; name: string }): number {
  if (offset === '') return instantInZone(input, wallMs, name);
  const instant = instantInZone(input, wallMs, offset);
  // Z fixes the instant and makes no claim about the local offset.
  if (parseZone(name)(instant) === wallMs - instant || isUtc(offset)) return instant;
  throw invalidTime(input, `has an offset that ${quote(name)} does not have then; give only one of the two`);
}
