import { invariant } from '../errors.ts';
import { invalidTime, quote } from './typed.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from './units.ts';

/** Says how far a place's clocks are ahead of UTC at an instant. */
export type Zone = (instant: number) => number;

/** A formatter is slow to build and holds native memory. */
const CACHED_ZONES_MAX = 128;
const cache = new Map<string, Zone>();

const UTC = /^(?:z|utc?|gmt)$/i;
const OFFSET = /^(?:(?:utc|gmt) ?)?([+-])(?:(\d{1,2})(?::(\d\d))?|(\d\d)(\d\d))$/i;
const ABBREVIATION = /^[a-z]{2,3}t$/i;
const REMEDY = 'use a name like Asia/Shanghai or an offset like +08:00';

export function isUtc(name: string): boolean {
  return UTC.test(name);
}

export function isFixedOffset(name: string): boolean {
  return isUtc(name) || OFFSET.test(name);
}

/** Reads `UTC`, an offset or an IANA name. */
export function parseZone(name: string): Zone {
  if (isUtc(name)) return () => 0;
  const offset = OFFSET.exec(name);
  if (offset !== null) {
    const hours = Number(offset[2] ?? offset[4]);
    const minutes = Number(offset[3] ?? offset[5] ?? 0);
    if (hours > 23 || minutes > 59) throw invalidTime(name, `is not a possible offset from UTC; ${REMEDY}`);
    const offsetMs = (offset[1] === '-' ? -1 : 1) * (hours * HOUR_MS + minutes * MINUTE_MS);
    return () => offsetMs;
  }
  // Intl accepts some of these, and takes CST for Chicago although Shanghai uses it too.
  if (ABBREVIATION.test(name)) throw invalidTime(name, `is an abbreviation that time zones may share; ${REMEDY}`);
  return namedZone(name);
}

/** The instant at which a zone's clocks show `wallMs`, a clock reading counted as if it were UTC. */
export function instantInZone(input: string, wallMs: number, zoneName: string): number {
  const zone = parseZone(zoneName);
  const before = zone(wallMs - DAY_MS);
  const after = zone(wallMs + DAY_MS);
  if (before === after) return wallMs - before;
  const [instant, repeat] = [before, after].filter((ms) => zone(wallMs - ms) === ms).map((ms) => wallMs - ms);
  if (instant === undefined) {
    throw invalidTime(input, `is skipped by a clock change in ${quote(zoneName)}; choose another time`);
  }
  if (repeat !== undefined) {
    const remedy = `give the offset, ${formatOffset(before)} or ${formatOffset(after)}`;
    throw invalidTime(input, `is repeated by a clock change in ${quote(zoneName)}; ${remedy}`);
  }
  return instant;
}

function namedZone(name: string): Zone {
  const key = name.toLowerCase();
  const cached = cache.get(key);
  if (cached !== undefined) return cached;
  const format = offsetFormat(name);
  const zone: Zone = (instant) => {
    const match = /GMT(?:([+-])(\d\d):(\d\d)(?::(\d\d))?)?$/.exec(format.format(instant));
    invariant(match !== null, 'Intl writes an offset as GMT+hh:mm');
    const [, sign, hours = 0, minutes = 0, seconds = 0] = match;
    const ms = Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS + Number(seconds) * SECOND_MS;
    return sign === '-' ? -ms : ms;
  };
  const [oldest] = cache.keys();
  if (oldest !== undefined && cache.size >= CACHED_ZONES_MAX) cache.delete(oldest);
  cache.set(key, zone);
  return zone;
}

function offsetFormat(name: string): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
  } catch {
    throw invalidTime(name, `is not a known time zone; ${REMEDY}`);
  }
}

function formatOffset(offsetMs: number): string {
  return `${offsetMs < 0 ? '-' : '+'}${new Date(Math.abs(offsetMs)).toISOString().slice(11, 16)}`;
}
