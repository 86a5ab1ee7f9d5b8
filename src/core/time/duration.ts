import { invalidTime, quote, tidy, valueOfDigits } from './typed.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, MONTH_NAMES, SECOND_MS, UNIT_MS, WEEK_MS, YEAR_MS } from './units.ts';

/** Ten calendar years hold up to three leap days, and a clock change can add an hour. */
export const DELAY_MS_MAX = 3653 * DAY_MS + HOUR_MS;

const NOT_A_DURATION = 'is not a duration; write milliseconds, or units as in 90s, 1h30m or 40d';
const NEGATIVE = 'is negative; a duration is 0 or more';
const MONTHS = 'counts months, which vary in length; write days, as in 30d';

const TERM = /(\d+(?:\.\d+)?|\.\d+) ?(\p{L}+)(?:,? and |, ?| )?/iuy;
const ISO_AMOUNT = String.raw`(\d+(?:[.,]\d+)?)`;
const ISO = new RegExp(
  '^P(?!$)(?:#Y)?(?:#M)?(?:#W)?(?:#D)?(?:T(?!$)(?:#H)?(?:#M)?(?:#S)?)?$'.replaceAll('#', ISO_AMOUNT),
  'i',
);
const ISO_UNITS_MS = [YEAR_MS, 'months', WEEK_MS, DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS] as const;

interface Term {
  /** Digits, with or without a decimal point. */
  amount: string;
  unitMs: number;
}

/** Whole milliseconds. A fraction of one rounds up, so that nothing is early. */
export function parseDuration(input: string | number): number {
  const ms = typeof input === 'number' ? input : (valueOfDigits(input) ?? parseText(input));
  if (ms > 0 && ms <= DELAY_MS_MAX) return Math.ceil(ms);
  if (ms === 0) return 0;
  if (ms < 0) throw invalidTime(input, NEGATIVE);
  if (Number.isNaN(ms)) throw invalidTime(input, NOT_A_DURATION);
  throw invalidTime(input, 'is over the limit of 10 years; use a shorter duration (a plain number is milliseconds)');
}

/** Such as `1h30m`. `parseDuration` reads it back. */
export function formatDuration(ms: number): string {
  let rest = Math.ceil(Math.abs(ms));
  if (rest === 0) return '0s';
  let text = ms < 0 ? '-' : '';
  for (const [name, unitMs] of Object.entries({ d: DAY_MS, h: HOUR_MS, m: MINUTE_MS, s: SECOND_MS, ms: 1 })) {
    if (rest >= unitMs) text += `${Math.floor(rest / unitMs)}${name}`;
    rest %= unitMs;
  }
  return text;
}

function parseText(input: string): number {
  const text = tidy(input).replace(/^\+ ?/, '');
  if (text === '') throw invalidTime(input, 'is empty; write a duration such as 90s or 1h30m');
  if (/^\d+$/.test(text)) return Number(text);
  if (/^- ?[\d.p]/i.test(text)) throw invalidTime(input, NEGATIVE);
  return sum(/^p/i.test(text) ? isoTerms(input, text) : wordTerms(input, text));
}

function wordTerms(input: string, text: string): Term[] {
  const terms: Term[] = [];
  TERM.lastIndex = 0;
  while (TERM.lastIndex < text.length) {
    const start = TERM.lastIndex;
    const match = TERM.exec(text);
    if (match === null) throw invalidTime(input, complaintAbout(text.slice(start)));
    const [, amount = '', unit = ''] = match;
    const unitMs = unitMsOf(input, unit);
    // "1s 5s" and "10s 1m" are lists, and adding them up would hide the mistake.
    if (unitMs >= (terms.at(-1)?.unitMs ?? Number.POSITIVE_INFINITY)) {
      throw invalidTime(input, 'is not one duration; write each unit once, largest first, as in 1h30m');
    }
    terms.push({ amount, unitMs });
  }
  if (text.endsWith(',')) throw invalidTime(input, NOT_A_DURATION);
  return terms;
}

function unitMsOf(input: string, unit: string): number {
  if (unit === 'M') throw invalidTime(input, 'has M, which could be minutes or months; write m or min, or count days');
  const name = unit.toLowerCase();
  const unitMs = UNIT_MS.get(name);
  if (unitMs !== undefined) return unitMs;
  if (MONTH_NAMES.has(name)) throw invalidTime(input, MONTHS);
  throw invalidTime(input, `has the unknown unit ${quote(unit)}; use ms, s, m, h, d, w or y`);
}

function complaintAbout(rest: string): string {
  if (/^\d+,\d/.test(rest)) return 'has a comma, which could mark decimals or thousands; write 1.5h or 1500ms';
  if (/^\d+:\d/.test(rest)) return 'has a colon, which could follow hours or minutes; write units, as in 1h30m';
  if (/^\d{4}[-/]\d/.test(rest)) return 'is a date, not a duration; give it as the time to deliver at';
  if (/^[\d.]*\d$/.test(rest)) return 'has a number with no unit; add one, as in 1h30m or 1.5s';
  return NOT_A_DURATION;
}

function isoTerms(input: string, text: string): Term[] {
  const match = /\d \d/.test(text) ? null : ISO.exec(text.replaceAll(' ', ''));
  if (match === null) throw invalidTime(input, 'is not an ISO 8601 duration; write it as in PT30M or P1DT12H');
  return ISO_UNITS_MS.flatMap((unitMs, index) => {
    const amount = match[index + 1]?.replace(',', '.');
    // Some libraries write every field, as in P0Y0M1D.
    if (amount === undefined || Number(amount) === 0) return [];
    if (unitMs === 'months') throw invalidTime(input, `${MONTHS}, or PT30M for minutes`);
    return [{ amount, unitMs }];
  });
}

/** In integers, because 1.1 * 3600000 is a little over 3960000 in floating point and would round up. */
function sum(terms: readonly Term[]): number {
  let numerator = 0n;
  let denominator = 1n;
  for (const { amount, unitMs } of terms) {
    const [whole = '', fraction = ''] = amount.split('.');
    const scale = 10n ** BigInt(fraction.length);
    numerator = numerator * scale + BigInt(whole + fraction) * BigInt(unitMs) * denominator;
    denominator *= scale;
  }
  return Number((numerator + denominator - 1n) / denominator);
}
