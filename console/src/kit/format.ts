import { type Language, localeOf, useLanguage } from './preferences.ts';

export const timezone: string = Intl.DateTimeFormat().resolvedOptions().timeZone;

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export interface Format {
  readonly locale: string;
  number(value: number): string;
  /** Such as 1.2M. */
  compact(value: number): string;
  bytes(count: number): string;
  /** The two largest units, such as 1h 30m. */
  duration(ms: number): string;
  /** As the broker reads a local time: 2027-03-07 16:21:00. */
  time(instant: string | number, options?: { utc?: boolean; ms?: boolean }): string;
}

const UNITS = [
  { ms: DAY_MS, en: 'd', zh: ' 天' },
  { ms: HOUR_MS, en: 'h', zh: ' 小时' },
  { ms: MINUTE_MS, en: 'm', zh: ' 分钟' },
  { ms: 1000, en: 's', zh: ' 秒' },
  { ms: 1, en: 'ms', zh: ' 毫秒' },
] as const;

function durationText(ms: number, language: Language): string {
  const whole = Math.round(Math.abs(ms));
  const index = UNITS.findIndex((unit) => whole >= unit.ms);
  const [large, small] = UNITS.slice(index);
  if (!large || whole === 0) return `0${UNITS[3][language]}`;
  if (large.ms === 1000) return `${Math.floor(whole / 10) / 100}${large[language]}`;
  const first = `${Math.floor(whole / large.ms)}${large[language]}`;
  const rest = small ? Math.floor((whole % large.ms) / small.ms) : 0;
  return small && rest > 0 ? `${first} ${rest}${small[language]}` : first;
}

const timeText: Format['time'] = (instant, { utc = false, ms = false } = {}) => {
  const date = new Date(instant);
  const shifted = new Date(date.getTime() - (utc ? 0 : date.getTimezoneOffset() * MINUTE_MS));
  if (Number.isNaN(shifted.getTime())) return String(instant);
  return shifted
    .toISOString()
    .replace('T', ' ')
    .slice(0, ms ? -1 : -5);
};

function createFormat(language: Language): Format {
  const locale = localeOf(language);
  const plain = new Intl.NumberFormat(locale, { maximumFractionDigits: 1 });
  const compact = new Intl.NumberFormat(locale, { notation: 'compact', maximumFractionDigits: 1 });
  return {
    locale,
    number: plain.format,
    compact: compact.format,
    bytes(count) {
      const power = Math.min(Math.floor(Math.log2(Math.max(count, 1)) / 10), 3);
      return `${plain.format(count / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB'][power]}`;
    },
    duration: (ms) => durationText(ms, language),
    time: timeText,
  };
}

const FORMATS = { en: createFormat('en'), zh: createFormat('zh') };

export function useFormat(): Format {
  return FORMATS[useLanguage()];
}
