/* A recurring schedule is a memo that falls due at its next run. A run and the move to the next are one commit. */
import type { Memo } from '../../store/store.ts';
import type { Recurrence } from '../control/types.ts';
import type { Scope } from '../engine/scope.ts';
import type { Attempt } from '../engine/step.ts';
import { type ContentParts, newContent } from '../message/content.ts';
import { NEVER } from '../message/entry.ts';
import { JUST_PUBLISHED } from '../message/journey.ts';
import { scopedKey } from '../message/labels.ts';
import { Properties } from '../message/properties.ts';
import { field } from '../message/table.ts';
import { laneFor } from '../topology/lane.ts';
import { runsAfter, runsDue, type Timetable } from './rule.ts';

export const RECURRENCE_PREFIX = 'recurrence:';
/** While it catches up, a schedule makes this many runs in a step. */
const RUNS_PER_STEP = 8;

export interface RecurrenceRecord {
  readonly vhost: string;
  readonly name: string;
  readonly timetable: Timetable;
  readonly content: ContentParts;
  readonly paused: boolean;
  readonly lastRunAt: number | undefined;
  readonly nextRunAt: number | undefined;
}

export const memoNameOf = (vhost: string, name: string): string => RECURRENCE_PREFIX + scopedKey(vhost, name);

export function readRecurrence({ value }: Memo): RecurrenceRecord {
  const { content, ...rest } = JSON.parse(value);
  const properties = new Properties(Buffer.from(content.properties, 'base64'));
  return { ...rest, content: { ...content, properties, body: Buffer.from(content.body, 'base64') } };
}

export function saveRecurrence(attempt: Attempt, record: RecurrenceRecord): void {
  const { exchange, routingKey, properties, body } = record.content;
  const content = {
    exchange,
    routingKey,
    properties: properties.bytes.toString('base64'),
    body: body.toString('base64'),
  };
  const dueAt = record.paused ? NEVER : (record.nextRunAt ?? NEVER);
  attempt.setMemo(memoNameOf(record.vhost, record.name), { value: JSON.stringify({ ...record, content }), dueAt });
}

/** The first run from now on. A clock that has been set back never brings a run round again. */
export function firstRunFrom(timetable: Timetable, now: number, lastRunAt: number | undefined): number | undefined {
  return runsAfter(timetable, Math.max(Math.ceil(now) - 1, lastRunAt ?? 0), 1)[0];
}

export function describeRecurrence({
  name,
  timetable,
  content,
  paused,
  lastRunAt,
  nextRunAt,
}: RecurrenceRecord): Recurrence {
  const { anchor, ...rule } = timetable;
  const nextRuns = paused || nextRunAt === undefined ? [] : [nextRunAt, ...runsAfter(timetable, nextRunAt, 4)];
  return {
    name,
    rule,
    content,
    lastRunAt,
    nextRuns,
    state: paused ? 'paused' : nextRuns.length > 0 ? 'active' : 'ended',
  };
}

/** Each run becomes a scheduled message that is due at the run's time, and is released or parked like any other. */
export function runRecurrence({ attempt, lanes }: Scope, memo: Memo): void {
  const record = readRecurrence(memo);
  const { runs, next } = runsDue(record.timetable, memo.dueAt, attempt.now, RUNS_PER_STEP);
  const { properties } = record.content;
  const headers = properties.headers.with({ 'x-recurring-schedule': field.text(record.name) });
  const content = newContent({ ...record.content, properties: properties.with({ headers }) });
  if (runs.length > 0) attempt.changes.contents.push(content);
  const lane = laneFor(record.vhost, content.exchange, content.routingKey);
  for (const run of runs) lanes.schedule(lane, run, { ref: content.ref, journey: JUST_PUBLISHED, cause: 'delay' });
  saveRecurrence(attempt, { ...record, lastRunAt: runs.at(-1) ?? record.lastRunAt, nextRunAt: next });
}
