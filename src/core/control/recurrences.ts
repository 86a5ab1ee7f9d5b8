import type { Store } from '../../store/store.ts';
import type { Resource, Rights } from '../access/rights.ts';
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
import { laneFor, laneOf } from '../topology/lane.ts';
import { requireReach, withheldContent } from './reach.ts';
import { cursorAfterName, nameIn } from './scan.ts';
import type { Page, Paging, Recurrence, RecurrenceRule } from './types.ts';

/** Each may hold a message, and has its next runs worked out. */
const PER_PAGE_MAX = 100;

/** Applications put their schedules at every start, so the same timing again must lose or repeat no run. */
export function putRecurrence(
  rights: Rights,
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
  return change(rights, name, ({ attempt, publishing }, before) => {
    publishing.checkScheduled({ rights, content, mandatory: false }, { when: { delayMs: 0 } });
    if (before && !rights.maySchedule(destinationOf(before))) {
      const whose = `a schedule whose destination user '${rights.user}' has no write access to`;
      throw new Refusal('access-refused', `the name belongs to ${whose}`);
    }
    const fresh = timetableOf(rule, attempt.now);
    const samePace = before && paceOf(before.timetable) === paceOf(fresh);
    const timetable = samePace ? { ...fresh, anchor: before.timetable.anchor } : fresh;
    const lastRunAt = before?.lastRunAt;
    const kept = samePace ? before.nextRunAt : undefined;
    const nextRunAt =
      kept !== undefined && kept <= (rule.end ?? kept) ? kept : firstRunFrom(timetable, attempt.now, lastRunAt);
    if (!before && nextRunAt === undefined)
      throw new Refusal('invalid-time', 'end comes before the first run, so the schedule would never run');
    return { vhost: rights.vhost, name, timetable, content, paused: before?.paused ?? false, lastRunAt, nextRunAt };
  });
}

/** The runs that a pause covers are left out. */
export function pauseRecurrence(rights: Rights, name: string, paused: boolean): Operation<Recurrence> {
  return change(rights, name, ({ attempt }, found) => {
    const before = reached(rights, name, found, 'change');
    if (paused || !before.paused) return { ...before, paused };
    return { ...before, paused, nextRunAt: firstRunFrom(before.timetable, attempt.now, before.lastRunAt) };
  });
}

export function showRecurrence(rights: Rights, name: string): Operation<Recurrence> {
  return change(rights, name, (_, found) => reached(rights, name, found, 'show'));
}

export function deleteRecurrence(rights: Rights, name: string): Operation<void> {
  const memoName = memoNameOf(rights.vhost, name);
  return {
    bytes: RECURRING_BYTES_MAX,
    prepare: (wants) => void wants.memos.add(memoName),
    decide({ attempt }) {
      const memo = attempt.memo(memoName);
      reached(rights, name, memo && readRecurrence(memo), 'change');
      attempt.setMemo(memoName, undefined);
      return () => {};
    },
  };
}

export async function listRecurrences(store: Store, rights: Rights, paging: Paging): Promise<Page<Recurrence>> {
  const limit = Math.min(paging.limit, PER_PAGE_MAX);
  const prefix = memoNameOf(rights.vhost, '');
  const found: RecurrenceRecord[] = [];
  let after = paging.cursor === undefined ? undefined : prefix + nameIn(paging.cursor);
  for (let size = limit + 1; found.length <= limit; size = PER_PAGE_MAX + 1) {
    const memos = await store.pageMemos({ prefix, after, limit: size });
    found.push(...memos.map(readRecurrence).filter((record) => rights.may('read', destinationOf(record))));
    if (memos.length < size) break;
    after = memos.at(-1)?.name;
  }
  const items = found.slice(0, limit).map(describeRecurrence);
  return { items, next: found.length > limit ? cursorAfterName((items.at(-1) as Recurrence).name) : undefined };
}

function change(
  rights: Rights,
  name: string,
  decide: (scope: Scope, before: RecurrenceRecord | undefined) => RecurrenceRecord,
): Operation<Recurrence> {
  const memoName = memoNameOf(rights.vhost, name);
  return {
    bytes: RECURRING_BYTES_MAX,
    prepare: (wants) => void wants.memos.add(memoName),
    decide(scope) {
      const memo = scope.attempt.memo(memoName);
      const before = memo && readRecurrence(memo);
      const after = decide(scope, before);
      if (after !== before) saveRecurrence(scope.attempt, after);
      // Whoever puts a schedule has just sent its message, and is told nothing new by it.
      const lane = destinationOf(after);
      const isShown = after.content !== before?.content || rights.may('read', lane);
      return () => describeRecurrence(isShown ? after : { ...after, content: withheldContent(lane) });
    },
  };
}

function paceOf({ repeat, start }: Timetable): string {
  return JSON.stringify(['cron' in repeat ? [repeat.cron, repeat.timezone] : repeat.everyMs, start]);
}

function destinationOf({ vhost, content }: RecurrenceRecord): Resource {
  return laneOf(laneFor(vhost, content.exchange, content.routingKey));
}

function reached(
  rights: Rights,
  name: string,
  record: RecurrenceRecord | undefined,
  to: 'show' | 'change',
): RecurrenceRecord {
  const absent = (): Refusal => new Refusal('not-found', `there is no recurring schedule ${JSON.stringify(name)}`);
  if (!record) throw absent();
  requireReach(rights, destinationOf(record), to, absent);
  return record;
}
