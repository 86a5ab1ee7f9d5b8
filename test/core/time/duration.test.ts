import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { DELAY_MS_MAX, formatDuration, parseDuration } from '../../../src/core/time/duration.ts';
import { expectFitRefusal, refusalOf } from './refusal.ts';

const DAY = 86_400_000;
const seeded = { seed: 20270307, numRuns: 2000 };

describe('parseDuration', () => {
  it.each<[number, (string | number)[]]>([
    [0, [0, -0, '0', '0s', 'PT0S', 'P0D']],
    [1, [1, 0.001, '0.1ms', '0.0000001s', '1毫秒']],
    [1500, [1500, 1499.2, '1500', ' 1500\r\n', '+1500', '0000000000000001500', '1500MS', '1.5s', 'PT1,5S', '1s500ms']],
    [90_000, ['90s', '90 S', '90 Seconds', '1m30s', '1.5 min', '90秒', '1分30秒', 'PT1M30S']],
    [1_800_000, ['30m', '30 MIN', '30\u00a0min', '30分钟', '30 分鐘', '３０分钟', '.5h', 'PT30M', 'pt30m', 'PT 30 M']],
    [3_960_000, ['1.1h']],
    [5_400_000, ['1h30m', '1 h 30 m', '1.5h', '1h30m0s', '1 hour, 30 minutes', '1 hour and 30 mins', '1个小时30分钟']],
    [1.5 * DAY, ['1d12h', 'P1DT12H', 'P0Y0M1DT12H0M0S', '36小时']],
    [14 * DAY, ['2w', '2 weeks', '2周', 'P2W']],
    [40 * DAY, ['40d', '40D', '40天', 'P40D']],
    [3650 * DAY, ['10y', '10 years', '10年', 'P10Y', '87600h', 315_360_000_000]],
    [3653 * DAY, ['3653d']],
    [DELAY_MS_MAX, [DELAY_MS_MAX, String(DELAY_MS_MAX)]],
  ])('reads %d ms from each of %j', (ms, inputs) => {
    expect(inputs.map((input) => parseDuration(input))).toEqual(inputs.map(() => ms));
  });

  it.each<[RegExp, (string | number)[]]>([
    [/empty/, ['', '  ']],
    [/negative/, [-1, -0.1, '-5', '-5s', '−5s', '-PT5S']],
    [/10 years/, [DELAY_MS_MAX + 1, Number.POSITIVE_INFINITY, '11y', '3654d', '9'.repeat(100), '1800000000000']],
    [/minutes or months/, ['5M', '5 M', '1H30M']],
    [/counts months/, ['1 month', '2mo', '3个月', 'P1M']],
    [/comma/, ['1,5h', '1,000', '1,000ms']],
    [/colon/, ['1:30', '00:30:00']],
    [/no unit/, ['1h30', '1.5', '1.000']],
    [/unknown unit/, ['5 parsecs', '5us', '1e3', '0x10', '1小时半', `1${'秒'.repeat(100)}`]],
    [/each unit once/, ['1s 5s', '10s 1m']],
    [/is a date/, ['2027-03-07T16:21:00Z']],
    [/ISO 8601/, ['P', 'PT', 'P1DT', 'P1H', 'PT5S1M', 'PT1 0S']],
    [/not a duration/, [Number.NaN, 'soon', 's', '1 30m', '5s!', '5s,', '5s and', '1h-5m', '1.2.3s', '10²s', '5s\0']],
    [/longer than 128/, ['1'.repeat(1_000_000)]],
  ])('refuses with %s', (cause, inputs) => {
    for (const input of inputs) expect(refusalOf(() => parseDuration(input))).toMatch(cause);
  });

  it('quotes the value, shortened and escaped', () => {
    expect(refusalOf(() => parseDuration('\x1b[2Jsoon'))).toContain('"\\u{1b}[2Jsoon"');
    expect(refusalOf(() => parseDuration('x'.repeat(100)))).toContain(`"${'x'.repeat(40)}..."`);
  });

  it('is exact for decimals', () => {
    fc.assert(
      fc.property(fc.nat(9_999_999), (count) => {
        expect(parseDuration(`${(count / 1000).toFixed(3)}h`)).toBe(count * 3600);
      }),
      seeded,
    );
  });

  it('answers any text with a duration in range or a short refusal', () => {
    const pieces = fc.array(fc.constantFrom(...'019.,-: hmsMdPT分钟\n'), { maxLength: 8 }).map((all) => all.join(''));
    fc.assert(
      fc.property(fc.oneof(pieces, fc.string({ unit: 'binary', size: 'medium' })), (text) => {
        let ms: number;
        try {
          ms = parseDuration(text);
        } catch (error) {
          expectFitRefusal(error);
          return;
        }
        expect(Number.isInteger(ms) && ms >= 0 && ms <= DELAY_MS_MAX).toBe(true);
      }),
      seeded,
    );
  });
});

describe('formatDuration', () => {
  it('uses the largest units', () => {
    const texts = [0, 250, 5_400_000, 40 * DAY + 1001, -2000].map(formatDuration);
    expect(texts).toEqual(['0s', '250ms', '1h30m', '40d1s1ms', '-2s']);
  });

  it('is read back exactly', () => {
    fc.assert(
      fc.property(fc.integer({ min: 0, max: DELAY_MS_MAX }), (ms) => {
        expect(parseDuration(formatDuration(ms))).toBe(ms);
      }),
      seeded,
    );
  });
});
