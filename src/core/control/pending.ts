/* Looking at, moving and cancelling pending messages that are known by their key or id. */
import { LATER, type Operation } from '../engine/requests.ts';
import type { Scope } from '../engine/scope.ts';
import type { Wants } from '../engine/step.ts';
import { Refusal } from '../errors.ts';
import { type Pending, UNNUMBERED } from '../message/entry.ts';
import { formatId, idOf } from '../message/id.ts';
import { scopedKey, unscopedKey } from '../message/labels.ts';
import { dueTimeFor } from '../message/timing.ts';
import { laneOf } from '../topology/lane.ts';
import type { PendingMessage, Target, When } from './types.ts';

/** Its content is not known until it has been found, so only a few of these share a step. */
const UNKNOWN_BYTES = 1 << 20;

export function cancelPending(vhost: string, target: Target): Operation<void> {
  return {
    bytes: 0,
    prepare: (wants) => want(wants, vhost, target),
    decide(scope) {
      scope.lanes.cancel(requirePending(scope, vhost, target));
      return () => {};
    },
  };
}

/** With `when` it is moved first. */
export function showPending(vhost: string, target: Target, when?: When): Operation<PendingMessage> {
  return {
    bytes: UNKNOWN_BYTES,
    prepare: (wants) => want(wants, vhost, target),
    decide(scope) {
      const dueAt = when && dueTimeFor(when, scope.time);
      const entry = requirePending(scope, vhost, target);
      // It came in this same step, and has neither an id nor a stored content yet.
      if (entry.seq === UNNUMBERED) return LATER;
      const shown = describePending(scope, dueAt === undefined ? entry : scope.lanes.move(entry, dueAt));
      return () => shown;
    },
  };
}

/** Those of a page that are still in their places, with their contents. */
export function showPage(entries: readonly Pending[]): Operation<PendingMessage[]> {
  const ids = entries.map((entry) => formatId(idOf(entry)));
  return {
    bytes: entries.reduce((sum, { ref }) => sum + ref.bytes + 4096, 0),
    prepare(wants): void {
      for (const id of ids) wants.ids.add(id);
    },
    decide(scope) {
      const shown = ids.flatMap((id, index) => {
        const entry = scope.lanes.byId(id);
        return entry && entry.seq === entries[index]?.seq ? [describePending(scope, entry)] : [];
      });
      return () => shown;
    },
  };
}

function want(wants: Wants, vhost: string, target: Target): void {
  if ('key' in target) wants.keys.add(scopedKey(vhost, target.key));
  else wants.ids.add(target.id);
}

function requirePending({ lanes }: Scope, vhost: string, target: Target): Pending {
  const entry = 'key' in target ? lanes.byKey(scopedKey(vhost, target.key)) : lanes.byId(target.id);
  if (entry && laneOf(entry.lane).vhost === vhost) return entry;
  const named = 'key' in target ? `key ${JSON.stringify(target.key)}` : `id ${JSON.stringify(target.id)}`;
  throw new Refusal('not-pending', `no message with ${named} is pending: it was released, cancelled, or never known`);
}

function describePending({ attempt }: Scope, entry: Pending): PendingMessage {
  const { vhost, ...lane } = laneOf(entry.lane);
  const { dueAt, cause, onlyQueue, journey } = entry;
  return {
    id: formatId(idOf(entry)),
    key: entry.key === undefined ? undefined : unscopedKey(vhost, entry.key),
    lane,
    dueAt,
    cause,
    reason: entry.state === 'parked' ? entry.reason : undefined,
    onlyQueue,
    journey,
    content: attempt.content(entry.ref),
  };
}
