import type { Operation } from '../engine/requests.ts';
import type { Scope } from '../engine/scope.ts';
import { Refusal } from '../errors.ts';
import { RECURRING_BYTES_MAX } from '../limits.ts';
import { type ContentParts, newContent } from '../message/content.ts';
import { keyIn } from '../message/labels.ts';
import {
  describeRecurrence,
  firstRunFrom,
  memoNameOf,
  type RecurrenceRecord,
  readRecurrence,
  saveRecurrence,
} from '../recurrence/record.ts';
import { type Timetable, timetableOf } from '../recurrence/rule.ts';
import type { Recurrence, RecurrenceRule } from './types.ts';

/** Applications put their schedules at every start, so the same timing again must lose or repeat no run. */
export function putRecurrence(
  vhost: string,
  name: string,
  rule: RecurrenceRule,
  parts: ContentParts,
): Operation<Recurrence> {
  const content = newContent(parts);
  if (content.ref.bytes > RECURRING_BYTES_MAX) {
    throw new Refusal(
      'limit-exceeded',
      `the message of a recurring schedule may have at most ${RECURRING_BYTES_MAX} bytes`,
    );
  }
  if (keyIn(content.properties.headers) !== undefined) {
    throw new Refusal(
      'invalid-argument',
      'the message of a recurring schedule cannot have a key: pause or delete the schedule',
    );
  }
  return change(vhost, name, ({ attempt, publishing }, before) => {
    publishing.check({ vhost, content, mandatory: false }, { delayMs: 0 });
    const fresh = timetableOf(rule, attempt.now);
    const samePace = before && paceOf(before.timetable) === paceOf(fresh);
    const timetable = samePace ? { ...fresh, anchor: before.timetable.anchor } : fresh;
    const lastRunAt = before?.lastRunAt;
    const kept = samePace ? before.nextRunAt : undefined;
    const nextRunAt =
      kept !== undefined && kept <= (rule.end ?? kept) ? kept : firstRunFrom(timetable, attempt.now, lastRunAt);
    if (!before && nextRunAt === undefined)
      throw new Refusal('invalid-time', 'end comes before the first run, so the schedule would never run');
    return { vhost, name, timetable, content, paused: before?.paused ?? false, lastRunAt, nextRunAt };
  });
}

/** The runs that a pause covers are left out. */
export function pauseRecurrence(vhost: string, name: string, paused: boolean): Operation<Recurrence> {
  return change(vhost, name, ({ attempt }, before = missing(name)) => {
    if (paused || !before.paused) return { ...before, paused };
    return { ...before, paused, nextRunAt: firstRunFrom(before.timetable, attempt.now, before.lastRunAt) };
  });
}

export function showRecurrence(vhost: string, name: string): Operation<Recurrence> {
  return change(vhost, name, (_, before = missing(name)) => before);
}

export function deleteRecurrence(vhost: string, name: string): Operation<void> {
  const memoName = memoNameOf(vhost, name);
  return {
    bytes: RECURRING_BYTES_MAX,
    prepare: (wants) => void wants.memos.add(memoName),
    decide({ attempt }) {
      if (!attempt.memo(memoName)) missing(name);
      attempt.setMemo(memoName, undefined);
      return () => {};
    },
  };
}

function change(
  vhost: string,
  name: string,
  decide: (scope: Scope, before: RecurrenceRecord | undefined) => RecurrenceRecord,
): Operation<Recurrence> {
  const memoName = memoNameOf(vhost, name);
  return {
    bytes: RECURRING_BYTES_MAX,
    prepare: (wants) => void wants.memos.add(memoName),
    decide(scope) {
      const memo = scope.attempt.memo(memoName);
      const before = memo && readRecurrence(memo);
      const after = decide(scope, before);
      if (after !== before) saveRecurrence(scope.attempt, after);
      return () => describeRecurrence(after);
    },
  };
}

function paceOf({ repeat, start }: Timetable): string {
  return JSON.stringify(['cron' in repeat ? [repeat.cron, repeat.timezone] : repeat.everyMs, start]);
}

function missing(name: string): never {
  throw new Refusal('not-found', `there is no recurring schedule ${JSON.stringify(name)}`);
}
