import type { Timestamp } from '../../api/types.ts';
import { formatDuration } from '../../core/time/duration.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../core/time/units.ts';
import { parseZone } from '../../core/time/zone.ts';

/** Such as `2030-03-07 16:21:00`, which `--at` reads back. */
export function localTime(instant: Timestamp, timezone: string): string {
  const ms = Date.parse(instant);
  return new Date(ms + parseZone(timezone)(ms)).toISOString().slice(0, 19).replace('T', ' ');
}

/** Such as `in 29m59s` or `3d4h ago`: the two largest units. */
export function countdown(instant: Timestamp, now: Timestamp): string {
  const aheadMs = Date.parse(instant) - Date.parse(now);
  const ms = Math.abs(aheadMs);
  const stepMs = ms >= DAY_MS ? HOUR_MS : ms >= HOUR_MS ? MINUTE_MS : SECOND_MS;
  const rounded = Math.round(ms / stepMs) * stepMs;
  if (rounded === 0) return 'now';
  return aheadMs > 0 ? `in ${formatDuration(rounded)}` : `${formatDuration(rounded)} ago`;
}

/** The user's zone and the broker's clock, which is the one that counts. */
export interface Viewpoint {
  timezone: string;
  now: Timestamp;
}

export function moment(instant: Timestamp, { timezone, now }: Viewpoint): string {
  return `${localTime(instant, timezone)} ${timezone} (${countdown(instant, now)})`;
}
