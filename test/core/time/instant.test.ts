import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { DELAY_MS_MAX } from '../../../src/core/time/duration.ts';
import { type InstantOptions, instantFromSeconds, parseInstant } from '../../../src/core/time/instant.ts';
import { expectFitRefusal, refusalOf } from './refusal.ts';

const now = Date.parse('2027-01-01T00:00:00Z');
const due = Date.parse('2027-03-07T08:21:00Z');
const seeded = { seed: 20270307, numRuns: 1000 };

function read(input: string | number, options: Partial<InstantOptions> = {}): string {
  return new Date(parseInstant(input, { now, ...options })).toISOString();
}

describe('parseInstant', () => {
  it.each([
    due,
    due - 0.5,
    `${due}`,
    ` ${due}.0 `,
    '2027-03-07T08:21:00Z',
    '2027-03-07t08:21:00.000z',
    '2027-03-07T08:20:59.999000001Z',
    '2027-03-07T16:21:00+08:00',
    '2027-03-07T16:21:00+0800',
    '2027-03-07 16:21:00+08',
    '2027-03-07T04:51-03:30',
    '2027-03-07 16:21 +08:00',
    '2027-03-07 16:21 GMT+8',
    '2027-03-07 08:21 UTC',
    '2027-03-07 16:21 Asia/Shanghai',
    '2027-03-07 03:21 america/new_york',
    '2027-03-07 3:21 AM America/New_York',
    '2027-03-07T16:21[Asia/Shanghai]',
    '2027-03-07T16:21+08:00[Asia/Shanghai]',
    '2027-03-07T08:21Z[Asia/Shanghai]',
  ])('reads %j, whatever the default zone', (input) => {
    expect(parseInstant(input, { now })).toBe(due);
    expect(parseInstant(input, { now, timezone: 'Europe/Paris' })).toBe(due);
  });

  it.each([
    '2027-03-07 16:21:00',
    '2027/3/7 16:21',
    '2027.3.7  16:21',
    '2027/3/7, 4:21:00\u202fPM',
    '2027/3/7 下午4:21',
    '2027年3月7日 16：21',
    '2027年3月7日16时21分00秒',
  ])('reads %j in the given zone', (input) => {
    for (const timezone of ['Asia/Shanghai', '+08:00', 'PRC']) expect(parseInstant(input, { now, timezone })).toBe(due);
  });

  it.each([
    ['2027-03-07 UTC', '2027-03-07T00:00:00.000Z'],
    ['2027-03-07 Etc/GMT-8', '2027-03-06T16:00:00.000Z'],
    ['2027-03-07 24:00Z', '2027-03-08T00:00:00.000Z'],
    ['2027-03-07 12:05 am Z', '2027-03-07T00:05:00.000Z'],
    ['2027-03-07 12:05 p.m. Z', '2027-03-07T12:05:00.000Z'],
    ['2027-06-30T23:59:60Z', '2027-07-01T00:00:00.000Z'],
    ['2028-02-29T00:00:00.5Z', '2028-02-29T00:00:00.500Z'],
    ['25/03/2027 10:00Z', '2027-03-25T10:00:00.000Z'],
    ['03/25/2027 10:00Z', '2027-03-25T10:00:00.000Z'],
    ['4.4.2027 10:00Z', '2027-04-04T10:00:00.000Z'],
    ['0001-01-01T00:00:00Z', '0001-01-01T00:00:00.000Z'],
    ['1900-01-01 00:00 Asia/Shanghai', '1899-12-31T15:54:17.000Z'],
    ['2027-03-14 01:59 America/New_York', '2027-03-14T06:59:00.000Z'],
    ['2027-03-14 03:00 America/New_York', '2027-03-14T07:00:00.000Z'],
    ['2027-11-07T01:30-05:00[America/New_York]', '2027-11-07T06:30:00.000Z'],
    ['0', '1970-01-01T00:00:00.000Z'],
    ['946684800000', '2000-01-01T00:00:00.000Z'],
  ])('reads %j as %s', (input, expected) => {
    expect(read(input)).toBe(expected);
  });

  it('follows a stated date order, and only that', () => {
    expect(read('03/04/2027 10:00Z', { dateOrder: 'dmy' })).toBe('2027-04-03T10:00:00.000Z');
    expect(read('03/04/2027 10:00Z', { dateOrder: 'mdy' })).toBe('2027-03-04T10:00:00.000Z');
    expect(refusalOf(() => read('25/03/2027 10:00Z', { dateOrder: 'mdy' }))).toMatch(/month 25/);
  });

  it('allows ten calendar years and no more', () => {
    expect(read('2037-01-01T00:00:00Z')).toBe('2037-01-01T00:00:00.000Z');
    expect(parseInstant(now + DELAY_MS_MAX, { now })).toBe(now + DELAY_MS_MAX);
    expect(refusalOf(() => read(now + DELAY_MS_MAX + 1))).toMatch(/10 years/);
  });

  it.each<[RegExp, (string | number)[]]>([
    [/no time zone/, ['2027-03-07 16:21:00', '2027-03-07']],
    [/skipped/, ['2027-03-14 02:30 America/New_York', '2011-12-30 12:00 Pacific/Apia']],
    [/repeated.*-04:00 or -05:00/, ['2027-11-07 01:30 America/New_York']],
    [/repeated.*\+11:00 or \+10:30/, ['2027-04-04 01:45 Australia/Lord_Howe']],
    [/epoch seconds/, [due / 1000, `${due / 1000}`, `${due / 1000}.25`]],
    [/epoch microseconds/, [due * 1000, `${due}000`]],
    [/epoch nanoseconds/, [`${due}000000`]],
    [/too small/, [5000]],
    [/no separators/, [20270307, '202703071621', '20270307162100']],
    [/day\/month or month\/day/, ['03/04/2027', '3.4.2027 10:00Z']],
    [/four-digit year/, ['03/04/27 10:00Z']],
    [/10 years/, ['2038-01-01T00:00:00Z', '9999-12-31 23:59 Asia/Shanghai']],
    [/not in the calendar/, ['2027-02-29T00:00Z', '2027-13-01T00:00Z', '2027-04-00T00:00Z']],
    [/no clock shows/, ['2027-03-07 24:01Z', '2027-03-07 25:00Z', '2027-03-07 10:60Z', '2027-03-07 10:00:60Z']],
    [/24-hour clock/, ['2027-03-07 16:21 AM Z', '2027/3/7 上午12:00 Z']],
    [/abbreviation/, ['2027-03-07 16:21 CST', '2027-03-07 16:21 ist']],
    [/not a known time zone/, ['2027-03-07 16:21 Asia/Beijing', '2027-03-07T16:21Z or so', '2027-03-07T16:21Z[Mars]']],
    [/possible offset/, ['2027-03-07 16:21+25:00']],
    [/does not have then/, ['2027-03-07T16:21+09:00[Asia/Shanghai]']],
    [/not a date and time/, ['', 'tomorrow', '30m', -1, Number.NaN, '2027-03-07-08:00', '2027-03-07T16Z']],
    [/not a date and time/, ['2027-03-07T16:21:00 08:00', '2027-03-07 16:215Z', '2027-03/07 16:21Z']],
    [/longer than 128/, ['2'.repeat(1_000_000)]],
  ])('refuses with %s', (cause, inputs) => {
    for (const input of inputs) expect(refusalOf(() => read(input))).toMatch(cause);
  });

  it('reads back what a clock in any zone shows, unless it shows that twice', () => {
    const seconds = fc.integer({ min: now / 1000, max: (now + DELAY_MS_MAX) / 1000 });
    fc.assert(
      fc.property(seconds, fc.constantFrom(...Intl.supportedValuesOf('timeZone')), (second, timezone) => {
        const shown = new Date(second * 1000).toLocaleString('sv-SE', { timeZone: timezone });
        let instant: number;
        try {
          instant = parseInstant(shown, { now, timezone });
        } catch (error) {
          expect(expectFitRefusal(error)).toMatch(/repeated/);
          return;
        }
        expect(instant).toBe(second * 1000);
      }),
      seeded,
    );
  });

  it('answers damaged text with an instant in range or a short refusal', () => {
    const whole = '2027-11-07T01:30:00.123-05:00[America/New_York]';
    const place = fc.nat(whole.length);
    fc.assert(
      fc.property(place, place, fc.oneof(fc.string(), fc.string({ unit: 'binary' })), (from, to, noise) => {
        let instant: number;
        try {
          instant = parseInstant(whole.slice(0, from) + noise + whole.slice(to), { now, timezone: 'UTC' });
        } catch (error) {
          expectFitRefusal(error);
          return;
        }
        expect(Number.isInteger(instant) && instant <= now + DELAY_MS_MAX).toBe(true);
      }),
      seeded,
    );
  });
});

describe('instantFromSeconds', () => {
  it('converts, past or future', () => {
    expect([due / 1000, 5].map((seconds) => instantFromSeconds(seconds, now))).toEqual([due, 5000]);
  });

  it.each<[number, RegExp]>([
    [due, /looks like milliseconds/],
    [(now + DELAY_MS_MAX) / 1000 + 1, /10 years/],
    [2 ** 64, /10 years/],
    [-1, /not a timestamp/],
    [Number.NaN, /not a timestamp/],
  ])('refuses %d', (seconds, cause) => {
    expect(refusalOf(() => instantFromSeconds(seconds, now))).toMatch(cause);
  });
});

it('an instant as JSON writes it is read exactly, and one on a day that does not exist is refused', () => {
  const read = (text) => parseInstant(text, { now: Date.UTC(2030, 0) });
  expect(read('2032-02-29T23:59:59.999Z')).toBe(Date.UTC(2032, 1, 29, 23, 59, 59, 999));
  for (const day of ['02-29', '04-31', '01-00', '01-32']) expect(() => read(`2031-${day}T00:00:00.000Z`)).toThrow(day);
});
