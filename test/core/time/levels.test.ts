import { describe, expect, it } from 'vitest';
import { DEFAULT_DELAY_LEVELS_MS, delayOfLevel, parseDelayLevels } from '../../../src/core/time/levels.ts';
import { refusalOf } from './refusal.ts';

describe('parseDelayLevels', () => {
  it.each([
    '1s 5s 2m',
    ' 1s\t5s\r\n2m ',
    '1s,5s,2m',
    '1s, 5s; 2m,',
    '1 sec 5 sec 2 min',
    '1000 5000, 120000',
    '1秒，5秒、2分钟',
    'PT1S PT5S 1m60s',
  ])('reads %j', (text) => {
    expect(parseDelayLevels(text)).toEqual([1000, 5000, 120_000]);
  });

  it.each<[string, RegExp]>([
    ['', /no delays/],
    ['1s 5M', /"5M" has M/],
    ['1s 1,5h', /comma/],
    ['1s soon', /not a duration/],
    ['1s '.repeat(101), /limit is 100/],
    [' '.repeat(5000), /longer than 4096/],
  ])('refuses list %#', (text, cause) => {
    expect(refusalOf(() => parseDelayLevels(text))).toMatch(cause);
  });
});

describe('delayOfLevel', () => {
  it('has the 18 levels of RocketMQ by default', () => {
    const seconds = [1, 5, 10, 30, 60, 120, 180, 240, 300, 360, 420, 480, 540, 600, 1200, 1800, 3600, 7200];
    expect(DEFAULT_DELAY_LEVELS_MS).toEqual(seconds.map((count) => count * 1000));
  });

  it('counts from 1, in numbers or text', () => {
    const delays = [1, '16', ' 18 '].map((level) => delayOfLevel(DEFAULT_DELAY_LEVELS_MS, level));
    expect(delays).toEqual([1000, 1_800_000, 7_200_000]);
  });

  it.each([0, 3, -1, 1.5, Number.NaN, '', '1s', 'length'])('refuses %j and names the range', (level) => {
    expect(refusalOf(() => delayOfLevel([10, 20], level))).toMatch(/from 1 to 2$/);
  });
});
