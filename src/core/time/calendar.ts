import { invalidTime } from './typed.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from './units.ts';

export type DateOrder = 'dmy' | 'mdy';

/** What a calendar and a clock show, before a zone makes an instant of it. */
export interface Reading {
  /** Counted as if the zone were UTC. */
  wallMs: number;
  /** The text after the date and time: a zone, or nothing. */
  rest: string;
}

export const NOT_AN_INSTANT = 'is not a date and time; write 2027-03-07T16:21:00+08:00 or epoch milliseconds';

const YEAR_FIRST = /^(?<year>\d{4})(?<mark>[-/.])(?<month>\d\d?)\k<mark>(?<day>\d\d?)(?!\d)/;
const CHINESE_DATE = /^(?<year>\d{4}) ?年 ?(?<month>\d\d?) ?月 ?(?<day>\d\d?) ?[日号號]/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4})(?!\d)/;
const SHORT_YEAR = /^\d\d?([-/.])\d\d?\1\d\d?(?!\d)/;
const CLOCK =
  /^(?:t|,? )?(?:(?<before>上午|下午) ?)?(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?(?: ?(?<after>[ap]\.?m\.?)(?![a-z]))?/i;
const CHINESE_CLOCK =
  /^ ?(?:(?<before>上午|下午) ?)?(?<hour>\d\d?) ?[时時点點](?: ?(?<minute>\d\d?) ?分(?: ?(?<second>\d\d?) ?秒)?)?/;

/** Reads the start of `text`, the tidied form of `input`. A date alone means the start of that day. */
export function readDateAndTime(input: string, text: string, order: DateOrder | undefined): Reading {
  const date = readDate(input, text, order);
  const clock = CLOCK.exec(date.rest) ?? CHINESE_CLOCK.exec(date.rest);
  if (clock?.groups === undefined) {
    // The end of "2027-03-07-08:00" could be a time or an offset.
    if (/^(?: ?[+-]|t\d)/i.test(date.rest)) throw invalidTime(input, NOT_AN_INSTANT);
    return { wallMs: date.wallMs, rest: date.rest.trim() };
  }
  return { wallMs: date.wallMs + timeOfDayMs(input, clock.groups), rest: date.rest.slice(clock[0].length).trim() };
}

function readDate(input: string, text: string, order: DateOrder | undefined): Reading {
  const plain = YEAR_FIRST.exec(text) ?? CHINESE_DATE.exec(text);
  if (plain?.groups !== undefined) {
    const { year, month, day } = plain.groups;
    const wallMs = startOfDay(input, { year: Number(year), month: Number(month), day: Number(day) });
    return { wallMs, rest: text.slice(plain[0].length) };
  }
  const match = YEAR_LAST.exec(text);
  if (match === null) {
    throw invalidTime(
      input,
      SHORT_YEAR.test(text) ? 'has no four-digit year; write it as in 2027-03-07' : NOT_AN_INSTANT,
    );
  }
  const first = Number(match[1]);
  const second = Number(match[3]);
  if (order === undefined && first <= 12 && second <= 12 && first !== second) {
    throw invalidTime(input, 'is ambiguous: day/month or month/day; put the year first, or state the date order');
  }
  const dayFirst = order === undefined ? first > 12 : order === 'dmy';
  const [day, month] = dayFirst ? [first, second] : [second, first];
  return { wallMs: startOfDay(input, { year: Number(match[4]), month, day }), rest: text.slice(match[0].length) };
}

function startOfDay(input: string, { year, month, day }: { year: number; month: number; day: number }): number {
  // Date.UTC would take the years 0 to 99 for 1900 to 1999.
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  if (date.getUTCMonth() === month - 1 && date.getUTCDate() === day) return date.getTime();
  throw invalidTime(input, `is not in the calendar: ${year} has no day ${day} of month ${month}; correct the date`);
}

function timeOfDayMs(input: string, fields: Record<string, string | undefined>): number {
  const minute = Number(fields.minute ?? 0);
  const second = Number(fields.second ?? 0);
  const fraction = fields.fraction ?? '';
  // What is finer than a millisecond rounds up, so that nothing is early.
  const milli = Number(fraction.slice(0, 3).padEnd(3, '0')) + (/[1-9]/.test(fraction.slice(3)) ? 1 : 0);
  const ms = hourOfDay(input, fields) * HOUR_MS + minute * MINUTE_MS + second * SECOND_MS + milli;
  // RFC 3339 allows a leap second. Epoch time has none, so it becomes the second after.
  const isLeapSecond = minute === 59 && second === 60;
  if (minute > 59 || (second > 59 && !isLeapSecond) || (Number(fields.hour) > 23 && ms > DAY_MS)) {
    throw invalidTime(input, 'has a time of day that no clock shows; use 00:00 to 24:00');
  }
  return ms;
}

function hourOfDay(input: string, fields: Record<string, string | undefined>): number {
  const hour = Number(fields.hour);
  const half = fields.after ?? fields.before;
  if (half === undefined) return hour;
  const isAfternoon = /^[p下]/i.test(half);
  // Windows writes midnight as 上午12:00, which in speech means noon.
  const isUnclear = (half === '上午' && hour === 12) || (fields.after !== undefined && fields.before !== undefined);
  if (hour < 1 || hour > 12 || isUnclear) throw invalidTime(input, 'has an unclear hour; use the 24-hour clock');
  return (hour % 12) + (isAfternoon ? 12 : 0);
}
