/* When a recurring schedule runs. */
import { Cron } from 'croner';
import type { RecurrenceRule } from '../control/types.ts';
import { messageOf, Refusal } from '../errors.ts';
import { quote } from '../time/typed.ts';
import { MINUTE_MS } from '../time/units.ts';
import { isFixedOffset, parseZone } from '../time/zone.ts';

const INTERVAL_MS_MIN = 100;
/** Under `missed: none`, a run that is only this late was not missed: the broker was busy, not down. */
const GRACE_MS = 5000;

/** A rule whose interval has its first run fixed. */
export interface Timetable extends RecurrenceRule {
  readonly anchor: number;
}

export function timetableOf(rule: RecurrenceRule, now: number): Timetable {
  const { repeat, start, end } = rule;
  if ('everyMs' in repeat && repeat.everyMs < INTERVAL_MS_MIN) {
    throw new Refusal(
      'invalid-time',
      `an interval of ${repeat.everyMs} ms is too short: the least is ${INTERVAL_MS_MIN} ms`,
    );
  }
  if (start !== undefined && end !== undefined && end < start) throw new Refusal('invalid-time', 'end is before start');
  if ('cron' in repeat && !cronOf(repeat).nextRun(new Date(now))) {
    throw new Refusal('invalid-time', `cron ${quote(repeat.cron)} names no day that exists`);
  }
  return { ...rule, anchor: start ?? Math.ceil(now) + ('everyMs' in repeat ? repeat.everyMs : 0) };
}

/** Up to `count` runs that come after `after`. */
export function runsAfter(
  { repeat, anchor, start, end = Number.POSITIVE_INFINITY }: Timetable,
  after: number,
  count: number,
): number[] {
  let runs: number[];
  if ('everyMs' in repeat) {
    const first = Math.max(0, Math.floor((after - anchor) / repeat.everyMs) + 1);
    runs = Array.from({ length: count }, (_, n) => anchor + (first + n) * repeat.everyMs);
  } else {
    const from = new Date(Math.max(Math.floor(after), (start ?? 0) - 1));
    runs = cronOf(repeat).nextRuns(count, from).map(Number);
  }
  return runs.filter((run) => run <= end);
}

/** The runs to make when `dueAt` has come, at most `count`, and the time of the one after them. */
export function runsDue(
  timetable: Timetable,
  dueAt: number,
  now: number,
  count: number,
): { runs: number[]; next: number | undefined } {
  let first: number | undefined = dueAt;
  if (timetable.missed === 'latest') first = lastRunBy(timetable, dueAt, now);
  else if (timetable.missed === 'none' && dueAt < now - GRACE_MS) [first] = runsAfter(timetable, now - GRACE_MS, 1);
  const runs: number[] = [];
  for (; first !== undefined && first <= now && runs.length < count; [first] = runsAfter(timetable, first, 1))
    runs.push(first);
  return { runs, next: first };
}

/** By halving the span, so that only `runsAfter` has to be right about clock changes. */
function lastRunBy(timetable: Timetable, known: number, now: number): number {
  let last = known;
  for (let from = known, to = Math.floor(now); last < to; from = Math.floor((last + to) / 2)) {
    const [run = Number.POSITIVE_INFINITY] = runsAfter(timetable, from, 1);
    if (run <= to) last = run;
    else to = from;
  }
  return last;
}

/**
 * A run at a fixed time of day happens once when clocks go back, and at the end of the gap when they go forward.
 * One with a wildcard or a step in its time keeps its pace through the change.
 */
function cronOf({ cron, timezone }: { cron: string; timezone: string }): Cron {
  const zone = parseZone(timezone);
  const place = isFixedOffset(timezone) ? { utcOffset: zone(0) / MINUTE_MS } : { timezone };
  try {
    // croner takes text with a colon for a date, and then runs once.
    if (cron.length > 255 || cron.includes(':')) throw new Error('write five fields, such as "0 0 * * *"');
    return new Cron(cron, { ...place, mode: '5-or-6-parts', fixedTimeRule: 'no-wildcard', sloppyRanges: true });
  } catch (error) {
    throw new Refusal(
      'invalid-time',
      `cron ${quote(cron)} is not understood: ${messageOf(error).replace(/^Cron\w*: /, '')}`,
    );
  }
}
