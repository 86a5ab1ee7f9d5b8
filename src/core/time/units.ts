export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;
export const WEEK_MS = 7 * DAY_MS;
/** A duration has no calendar, so its year is 365 days, as in RabbitMQ's ten-year limit. */
export const YEAR_MS = 365 * DAY_MS;

const NAMES: readonly (readonly [number, string])[] = [
  [1, 'ms msec msecs milli millis millisecond milliseconds 毫秒'],
  [SECOND_MS, 's sec secs second seconds 秒 秒钟 秒鐘'],
  [MINUTE_MS, 'm min mins minute minutes 分 分钟 分鐘'],
  [HOUR_MS, 'h hr hrs hour hours 时 時 小时 小時 个小时 個小時 钟头 鐘頭 个钟头 個鐘頭'],
  [DAY_MS, 'd day days 天 日'],
  [WEEK_MS, 'w wk wks week weeks 周 週 星期 个星期 個星期'],
  [YEAR_MS, 'y yr yrs year years 年'],
];

/** By lower-case name. */
export const UNIT_MS: ReadonlyMap<string, number> = new Map(
  NAMES.flatMap(([ms, names]) => names.split(' ').map((name) => [name, ms] as const)),
);

export const MONTH_NAMES: ReadonlySet<string> = new Set('mo mos mon mth mths month months 月 个月 個月'.split(' '));
