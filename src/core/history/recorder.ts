/*
 * Writes what each step has done in a later step, so that the rules know nothing of history. The price is that a crash
 * loses the events of the last moments.
 */

import type { Happening, StepReport } from '../engine/report.ts';
import type { Operation } from '../engine/requests.ts';
import type { Log } from '../log.ts';
import { type Entry, type LaneId, UNNUMBERED } from '../message/entry.ts';
import { formatId, idOf } from '../message/id.ts';
import { unscopedKey } from '../message/labels.ts';
import type { Services } from '../services.ts';
import { type Lane, laneOf } from '../topology/lane.ts';
import { TRACING } from '../topology/vhost-rules.ts';
import { extendStory, mention, nameMemoOf, type StoredEvent, storyMemoOf } from './records.ts';

/** Events that wait to be written. Past this, history is given up for the sake of the messages. */
const BACKLOG_EVENTS_MAX = 100_000;
const MESSAGES_PER_WRITE = 512;
/** What a story is taken to weigh in a step. */
const STORY_BYTES = 1024;

/** What one step adds to one message's story. */
interface Chapter {
  readonly vhost: string;
  readonly id: string;
  readonly memoName: string;
  readonly retentionMs: number;
  readonly events: StoredEvent[];
  key: string | undefined;
  /** The memos of the other names by which it is to be found. */
  readonly nameMemos: Set<string>;
}

export function recordHistory({ engine }: Pick<Services, 'engine'>, log: Log): void {
  let backlog = 0;
  let lost = 0;
  const written = (events: number): void => {
    backlog -= events;
    if (backlog > 0 || lost === 0) return;
    log.warn({ events: lost }, 'history fell behind the messages, and some traces have gaps');
    lost = 0;
  };

  engine.onStep.add((report) => {
    if (report.happenings.length === 0) return;
    const chapters = chaptersOf(report);
    for (let start = 0; start < chapters.length; start += MESSAGES_PER_WRITE) {
      const part = chapters.slice(start, start + MESSAGES_PER_WRITE);
      const events = part.reduce((sum, chapter) => sum + chapter.events.length, 0);
      if (backlog >= BACKLOG_EVENTS_MAX) lost += events;
      else {
        backlog += events;
        // It fails only with the engine, which is reported elsewhere.
        engine.operate(write(part)).then(
          () => written(events),
          () => {},
        );
      }
    }
  });
}

function write(chapters: readonly Chapter[]): Operation<void> {
  return {
    bytes: chapters.length * STORY_BYTES,
    prepare({ memos }): void {
      for (const { memoName, nameMemos } of chapters) {
        memos.add(memoName);
        for (const name of nameMemos) memos.add(name);
      }
    },
    decide({ attempt, topology }) {
      for (const chapter of chapters) {
        // Another node may have deleted the vhost, and cleared its history, since the step that this tells of.
        if (!topology.registry.get(TRACING, chapter.vhost, '')) continue;
        const until = extendStory(attempt, chapter.memoName, chapter, chapter.retentionMs);
        for (const name of chapter.nameMemos) mention(attempt, name, [chapter.id, until]);
      }
      return () => {};
    },
  };
}

function chaptersOf(report: StepReport): Chapter[] {
  const { topology } = report;
  const lanes = new Map<LaneId, Lane>();
  const chapters = new Map<string, Chapter>();
  for (const happening of report.happenings) {
    const { entry } = happening;
    // A lease may be acked after its queue has gone, and then nothing says whose it was.
    const laneId = 'lane' in entry ? entry.lane : topology.queues.get(entry.queue)?.lane;
    if (laneId === undefined || (entry.seq === UNNUMBERED && !entry.journey.id)) continue;
    const lane = lanes.get(laneId) ?? laneOf(laneId);
    lanes.set(laneId, lane);
    const { vhost } = lane;
    const retentionMs = topology.registry.get(TRACING, vhost, '')?.retentionMs;
    if (retentionMs === undefined) continue;

    const id = lastingIdOf(entry);
    const memoName = storyMemoOf(vhost, id);
    const chapter = chapters.get(memoName) ?? {
      vhost,
      id,
      memoName,
      retentionMs,
      events: [],
      key: undefined,
      nameMemos: new Set(),
    };
    chapters.set(memoName, chapter);
    chapter.events.push(eventOf(happening, lane, report));
    if (!('lane' in entry)) continue;
    if (entry.key !== undefined) {
      chapter.key = unscopedKey(vhost, entry.key);
      chapter.nameMemos.add(nameMemoOf(vhost, chapter.key));
    }
    const listedAs = entry.journey.id ? formatId(idOf(entry)) : id;
    if (listedAs !== id) chapter.nameMemos.add(nameMemoOf(vhost, listedAs));
  }
  return [...chapters.values()];
}

/** A copy that is pending again, as a retry or a parked dead letter, is listed under a new id but keeps its first. */
function lastingIdOf(entry: Entry): string {
  return formatId(entry.journey.id ?? idOf(entry));
}

function eventOf(happening: Happening, { kind, name }: Lane, report: StepReport): StoredEvent {
  const event = {
    type: happening.type,
    at: Math.floor(report.decidedAt),
    step: report.revision,
    place: { kind, name },
  };
  const { entry } = happening;
  switch (happening.type) {
    case 'scheduled':
    case 'rescheduled':
    case 'held':
    case 'committed':
      return { ...event, by: happening.by, dueAt: 'dueAt' in entry ? entry.dueAt : undefined };
    case 'cancelled':
    case 'rolled-back':
      return { ...event, by: happening.by };
    case 'replaced': {
      const { by, successor } = happening;
      const { vhost, ...successorPlace } = 'lane' in successor ? laneOf(successor.lane) : { vhost: '', kind, name };
      return { ...event, by, replacedBy: lastingIdOf(successor), successorPlace };
    }
    case 'released':
      return { ...event, lateMs: 'dueAt' in entry ? Math.round(report.durableAt - entry.dueAt) : undefined };
    case 'delivered':
      return { ...event, attempt: 'deliveries' in entry ? entry.deliveries : undefined };
    case 'checked':
      return { ...event, attempt: 'hold' in entry ? entry.hold.checks : undefined };
    case 'retried':
      return { ...event, dueAt: happening.dueAt };
    case 'dead-lettered':
    case 'dropped':
      return { ...event, reason: happening.reason };
    case 'parked':
      return { ...event, reason: 'reason' in entry ? entry.reason : undefined };
    case 'acked':
    case 'requeued':
      return event;
  }
}
