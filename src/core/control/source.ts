/* Taking a batch from an outside source, such as an outbox: in order, and once, however many nodes offer it. */
import { hash } from 'node:crypto';
import type { Rights } from '../access/rights.ts';
import { weightOf } from '../engine/gate.ts';
import { wantKey } from '../engine/publishing.ts';
import type { Operation } from '../engine/requests.ts';
import type { Scope } from '../engine/scope.ts';
import type { Attempt } from '../engine/step.ts';
import { orRefusal, Refusal } from '../errors.ts';
import { DETAIL_LENGTH_MAX } from '../limits.ts';
import { type Content, type ContentParts, newContent } from '../message/content.ts';
import { NEVER } from '../message/entry.ts';
import { JUST_PUBLISHED } from '../message/journey.ts';
import { scopedKey } from '../message/labels.ts';
import { deadline } from '../message/timing.ts';
import { DAY_MS } from '../time/units.ts';
import { laneFor, laneOf } from '../topology/lane.ts';
import { defused } from './defuse.ts';
import { check, checkSize } from './scheduling.ts';
import type { NewMessage } from './types.ts';

const ONCE_MS = DAY_MS;

export type SourceItem = {
  /** The source's own name for the item. */
  readonly id: string;
  /** For a source with no positions. The name is remembered for a day, and a `suspect` that has it is passed over. */
  readonly once?: { readonly name: string; readonly suspect: boolean } | undefined;
} & (
  | { readonly schedule: NewMessage }
  /** For the queue that its routing key names, whatever its CC says. Its headers give its time. If refused, it is parked. */
  | { readonly forward: ContentParts }
  /** A key. It is no fault if nothing is pending under it. */
  | { readonly cancel: string }
  /** Why the source could not read it. With a content, which is addressed as for `forward`, it is parked. */
  | { readonly unusable: string; readonly content?: ContentParts | undefined }
);

/** The source bounds its size, and offers the next only when it has the outcome of this one. */
export interface SourceBatch {
  /** Names one ordered stream within the vhost. */
  readonly source: string;
  /** Rises from batch to batch. Without it, a batch that is offered twice is applied twice. */
  readonly position?: number | undefined;
  /**
   * For a stream that several nodes may read at once, in batches that overlap: the position that this one goes on from.
   * It is applied only if the stream is there, or has no position yet. Its own may then be any.
   */
  readonly after?: number | undefined;
  /** Tells apart two batches at one position, which a source that has gone back in time can make. */
  readonly token?: string | undefined;
  readonly items: readonly SourceItem[];
}

type Refused = [id: string, reason: string][];

export type SourceOutcome =
  /** It has been applied, now or before. */
  | { readonly refused: Refused }
  /** Nothing was done, because another batch has been applied at this position, which is no lower, or is not `after`. */
  | { readonly overtakenAt: number };

interface Progress extends Pick<SourceBatch, 'token'> {
  readonly position: number;
  readonly refused: Refused;
}

const progressMemoOf = (vhost: string, source: string): string => `source:${scopedKey(vhost, source)}`;

export function progressOf(attempt: Attempt, vhost: string, source: string): Progress | undefined {
  const stored = attempt.memo(progressMemoOf(vhost, source));
  return stored && JSON.parse(stored.value);
}

export function applySourceBatch(rights: Rights, batch: SourceBatch): Operation<SourceOutcome> {
  const { vhost } = rights;
  const { source, position, after, token, items } = batch;
  const contents = items.map(contentOf);
  const marks = items.map(
    ({ once }) => once && `taken:${scopedKey(vhost, hash('sha256', JSON.stringify([source, once.name]), 'base64url'))}`,
  );
  const kept = items.filter((item, index) => contents[index] && !('schedule' in item)).length;
  return {
    bytes: contents.reduce((sum, content) => sum + (content ? weightOf(content) : 0), 0),
    prepare(wants): void {
      if (position !== undefined) wants.memos.add(progressMemoOf(vhost, source));
      for (const mark of marks) if (mark) wants.memos.add(mark);
      for (const content of contents) if (content) wantKey(wants, vhost, content);
      for (const item of items) if ('cancel' in item) wants.keys.add(scopedKey(vhost, item.cancel));
    },
    decide(scope) {
      const { attempt, admission } = scope;
      const last = position === undefined ? undefined : progressOf(attempt, vhost, source);
      if (last && last.position !== after) {
        const isRepeat = after === undefined && last.position === position && last.token === token;
        if (isRepeat) return () => ({ refused: last.refused });
        if (after !== undefined || last.position >= (position as number)) return () => ({ overtakenAt: last.position });
      }
      // Parking what is over the limit would defeat it, so the batch waits outside.
      if (kept > 0) admission.requireRoom(vhost, kept);

      const refused: Refused = [];
      for (const [index, item] of items.entries()) {
        const mark = marks[index];
        if (mark && item.once?.suspect && attempt.memo(mark)) continue;
        if (mark) attempt.setMemo(mark, { value: '', dueAt: deadline(attempt.now, ONCE_MS) });
        const content = contents[index];
        const reason = applyItem(scope, rights, item, content)?.slice(0, DETAIL_LENGTH_MAX);
        if (reason === undefined) continue;
        refused.push([item.id, reason]);
        if (content && !('schedule' in item)) park(scope, vhost, content, { origin: item.id, detail: reason });
      }
      if (position !== undefined) {
        const value = JSON.stringify({
          position,
          token,
          refused: after === undefined ? refused : [],
        } satisfies Progress);
        attempt.setMemo(progressMemoOf(vhost, source), { value, dueAt: NEVER });
      }
      return () => ({ refused });
    },
  };
}

function contentOf(item: SourceItem): Content | undefined {
  if ('cancel' in item) return undefined;
  const parts = 'schedule' in item ? item.schedule.content : 'forward' in item ? item.forward : item.content;
  return parts && newContent(parts);
}

/** Returns the reason if it is refused. */
function applyItem(scope: Scope, rights: Rights, item: SourceItem, content: Content | undefined): string | undefined {
  const { lanes, publishing } = scope;
  if ('unusable' in item) return item.unusable;
  if ('cancel' in item) {
    const pending = lanes.byKey(scopedKey(rights.vhost, item.cancel));
    if (pending && rights.maySchedule(laneOf(pending.lane))) lanes.cancel(pending, rights.user);
    return undefined;
  }
  const place = orRefusal((): (() => unknown) => {
    if ('schedule' in item) return check(scope, rights, item.schedule, content as Content);
    checkSize(item.forward);
    const checked = publishing.checkFromSource(rights, content as Content);
    return () => publishing.schedule(checked);
  });
  if (place instanceof Refusal) return place.message;
  place();
  return undefined;
}

/** It takes no key, so that a message which is wrong does not push out one that is right. */
function park(scope: Scope, vhost: string, given: Content, words: { origin: string; detail: string }): void {
  const { attempt, parking } = scope;
  const content = defused(given);
  attempt.changes.contents.push(content);
  const queue = content.routingKey;
  const place = { lane: laneFor(vhost, '', queue), dueAt: Math.floor(attempt.now) };
  parking.park({ ref: content.ref, journey: JUST_PUBLISHED, ...place, cause: 'delay', ...words }, 'unusable', queue);
}
