/* Looking at, moving and cancelling pending messages that are known by their key or id. */
import type { Rights } from '../access/rights.ts';
import { LATER, type Operation } from '../engine/requests.ts';
import type { Scope } from '../engine/scope.ts';
import { STEP, type Wants } from '../engine/step.ts';
import { Refusal } from '../errors.ts';
import { type Pending, UNNUMBERED } from '../message/entry.ts';
import { formatId, idOf } from '../message/id.ts';
import { JUST_PUBLISHED } from '../message/journey.ts';
import { scopedKey, unscopedKey } from '../message/labels.ts';
import { dueTimeFor } from '../message/timing.ts';
import { laneOf } from '../topology/lane.ts';
import { requireReach, withheldContent } from './reach.ts';
import type { PendingMessage, Target, When } from './types.ts';

/** Its content is not known until it has been found, so only a few of these share a step. */
const UNKNOWN_BYTES = 1 << 20;

export function cancelPending(rights: Rights, target: Target): Operation<void> {
  return {
    bytes: 0,
    prepare: (wants) => wantTarget(wants, rights.vhost, target),
    decide(scope) {
      scope.lanes.cancel(requirePending(scope, rights, target, 'change'), rights.user);
      return () => {};
    },
  };
}

/** With `when` it is moved first. */
export function showPending(rights: Rights, target: Target, when?: When): Operation<PendingMessage> {
  return {
    bytes: UNKNOWN_BYTES,
    prepare: (wants) => wantTarget(wants, rights.vhost, target),
    decide(scope) {
      const dueAt = when && dueTimeFor(when, scope.time);
      const entry = requirePending(scope, rights, target, when ? 'change' : 'show');
      // It came in this same step, and has neither an id nor a stored content yet.
      if (entry.seq === UNNUMBERED) return LATER;
      const moved = dueAt === undefined ? entry : scope.lanes.move(entry, dueAt, rights.user);
      const shown = rights.may('read', laneOf(entry.lane)) ? describePending(scope, moved) : withheld(moved, target);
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

/** Splits a page into parts that one step can show. There is always one, since an answer waits for a step. */
export function* stepfuls(entries: readonly Pending[]): Generator<Pending[]> {
  let some: Pending[] = [];
  let bytes = 0;
  for (const entry of entries) {
    if (bytes >= STEP.requestBytes) {
      yield some;
      some = [];
      bytes = 0;
    }
    some.push(entry);
    bytes += entry.ref.bytes;
  }
  yield some;
}

export function wantTarget(wants: Wants, vhost: string, target: Target): void {
  if ('key' in target) wants.keys.add(scopedKey(vhost, target.key));
  else wants.ids.add(target.id);
}

export function nameOf(target: Target): string {
  return 'key' in target ? `key ${JSON.stringify(target.key)}` : `id ${JSON.stringify(target.id)}`;
}

export function requirePending({ lanes }: Scope, rights: Rights, target: Target, to: 'show' | 'change'): Pending {
  const { vhost } = rights;
  const absent = (): Refusal =>
    new Refusal(
      'not-pending',
      `no message with ${nameOf(target)} is pending: it was released, cancelled, or never known`,
    );
  const entry = 'key' in target ? lanes.byKey(scopedKey(vhost, target.key)) : lanes.byId(target.id);
  const lane = entry && laneOf(entry.lane);
  if (!entry || lane?.vhost !== vhost) throw absent();
  requireReach(rights, lane, to, absent);
  return entry;
}

/** No more than its sender would be told on scheduling it. */
function withheld(entry: Pending, target: Target): PendingMessage {
  const { vhost, ...lane } = laneOf(entry.lane);
  const key = 'key' in target ? target.key : undefined;
  const content = withheldContent(lane);
  const hold = entry.state === 'held' ? { ...entry.hold, producerGroup: undefined, user: '' } : undefined;
  const { dueAt } = entry;
  return { id: formatId(idOf(entry)), key, lane, dueAt, cause: 'delay', journey: JUST_PUBLISHED, hold, content };
}

export function describePending({ attempt }: Scope, entry: Pending): PendingMessage {
  const { vhost, ...lane } = laneOf(entry.lane);
  const { dueAt, cause, onlyQueue, journey } = entry;
  const parked = entry.state === 'parked' ? entry : undefined;
  return {
    id: formatId(idOf(entry)),
    key: entry.key === undefined ? undefined : unscopedKey(vhost, entry.key),
    lane,
    dueAt,
    cause,
    reason: parked?.reason,
    detail: parked?.detail,
    origin: parked?.origin,
    onlyQueue,
    hold: entry.state === 'held' ? entry.hold : undefined,
    journey,
    content: attempt.content(entry.ref),
  };
}
