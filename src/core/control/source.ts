/* Taking a batch from an outside source, such as an outbox: in order, and once, however many nodes offer it. */
import type { Rights } from '../access/rights.ts';
import { weightOf } from '../engine/gate.ts';
import { wantKey } from '../engine/publishing.ts';
import type { Operation } from '../engine/requests.ts';
import type { Scope } from '../engine/scope.ts';
import { Refusal } from '../errors.ts';
import { type Content, newContent } from '../message/content.ts';
import { NEVER } from '../message/entry.ts';
import { scopedKey } from '../message/labels.ts';
import { laneOf } from '../topology/lane.ts';
import { check } from './scheduling.ts';
import type { NewMessage } from './types.ts';

/** Reasons are kept with the position. */
const REASON_LENGTH_MAX = 500;

/** `id` is the source's own name for the item. */
export type SourceItem = { readonly id: string } & (
  | { readonly schedule: NewMessage }
  /** A key. It is no fault if nothing is pending under it. */
  | { readonly cancel: string }
  /** Why the source could not read it. */
  | { readonly unusable: string }
);

/** The source bounds its size, and offers the next only when it has the outcome of this one. */
export interface SourceBatch {
  /** Names one ordered stream within the vhost. */
  readonly source: string;
  /** Rises from batch to batch. */
  readonly position: number;
  /** Tells apart two batches at one position, which a source that has gone back in time can make. */
  readonly token: string;
  readonly items: readonly SourceItem[];
}

type Refused = [id: string, reason: string][];

export type SourceOutcome =
  /** It has been applied, now or before. */
  | { readonly refused: Refused }
  /** Nothing was done, because another batch has been applied at this position, which is no lower. */
  | { readonly overtakenAt: number };

export function applySourceBatch(rights: Rights, batch: SourceBatch): Operation<SourceOutcome> {
  const { vhost } = rights;
  const { source, position, token, items } = batch;
  const memo = `source:${scopedKey(vhost, source)}`;
  const contents = items.map((item) => ('schedule' in item ? newContent(item.schedule.content) : undefined));
  return {
    bytes: contents.reduce((sum, content) => sum + (content ? weightOf(content) : 0), 0),
    prepare(wants): void {
      wants.memos.add(memo);
      for (const content of contents) if (content) wantKey(wants, vhost, content);
      for (const item of items) if ('cancel' in item) wants.keys.add(scopedKey(vhost, item.cancel));
    },
    decide(scope) {
      const stored = scope.attempt.memo(memo);
      const last: { position: number; token: string; refused: Refused } | undefined =
        stored && JSON.parse(stored.value);
      if (last?.position === position && last.token === token) return () => ({ refused: last.refused });
      if (last && last.position >= position) return () => ({ overtakenAt: last.position });

      const refused: Refused = [];
      for (const [index, item] of items.entries()) {
        const reason = applyItem(scope, rights, item, contents[index]);
        if (reason !== undefined) refused.push([item.id, reason.slice(0, REASON_LENGTH_MAX)]);
      }
      scope.attempt.setMemo(memo, { value: JSON.stringify({ position, token, refused }), dueAt: NEVER });
      return () => ({ refused });
    },
  };
}

/** Returns the reason if it is refused. */
function applyItem(scope: Scope, rights: Rights, item: SourceItem, content: Content | undefined): string | undefined {
  if ('unusable' in item) return item.unusable;
  if ('cancel' in item) {
    const pending = scope.lanes.byKey(scopedKey(rights.vhost, item.cancel));
    if (pending && rights.maySchedule(laneOf(pending.lane))) scope.lanes.cancel(pending, rights.user);
    return undefined;
  }
  let place: () => unknown;
  try {
    place = check(scope, rights, item.schedule, content as Content);
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
  place();
  return undefined;
}
