/* Committing and rolling back a held message. The first to be asked for stands. */
import type { Rights } from '../access/rights.ts';
import { LATER, type Operation } from '../engine/requests.ts';
import type { Attempt } from '../engine/step.ts';
import { Refusal } from '../errors.ts';
import { isOpen, type LaneId, UNNUMBERED } from '../message/entry.ts';
import { formatId, idOf, parseId } from '../message/id.ts';
import { scopedKey } from '../message/labels.ts';
import { deadline } from '../message/timing.ts';
import { HOUR_MS } from '../time/units.ts';
import { laneOf } from '../topology/lane.ts';
import { nameOf, requirePending, wantTarget } from './pending.ts';
import type { Resolution, Resolved, ResolveOptions, Target } from './types.ts';

/** Long enough for a producer to repeat a request whose answer it did not get. */
const REMEMBERED_MS = HOUR_MS;
const PAST: Record<Resolution, string> = { commit: 'committed', rollback: 'rolled back' };

type Outcome = [resolution: Resolution, lane: LaneId, dueAt: number];

const outcomeMemoOf = (vhost: string, id: string): string => `resolved:${scopedKey(vhost, id)}`;

export function resolveHeld(
  rights: Rights,
  target: Target,
  resolution: Resolution,
  { checks }: ResolveOptions,
): Operation<Resolved> {
  const { vhost, user } = rights;
  const givenId = 'id' in target && parseId(target.id) ? target.id : undefined;
  return {
    bytes: 0,
    prepare(wants): void {
      wantTarget(wants, vhost, target);
      if (givenId) wants.memos.add(outcomeMemoOf(vhost, givenId));
    },
    decide(scope) {
      const { attempt, lanes } = scope;
      // An import can bring back a message that was resolved here.
      const isOpenAgain = givenId !== undefined && isOpen(lanes.byId(givenId));
      const earlier = givenId && !isOpenAgain ? repeatOf(attempt, rights, givenId, resolution) : undefined;
      if (earlier) return () => earlier;

      const entry = requirePending(scope, rights, target, 'change');
      if (!isOpen(entry))
        throw new Refusal('not-pending', `the message with ${nameOf(target)} is ${entry.state}, and not held`);
      if (checks !== undefined && (entry.state !== 'held' || entry.hold.checks !== checks))
        throw new Refusal('not-pending', 'this handle has expired: answer the latest check-back instead');
      // It came in this same step, and has no id yet.
      if (entry.seq === UNNUMBERED && !entry.id) return LATER;

      const id = formatId(idOf(entry));
      const dueAt = Math.max(entry.dueAt, Math.floor(attempt.now));
      if (resolution === 'commit') lanes.commit(entry, dueAt, user);
      else lanes.rollBack(entry, user);
      attempt.setMemo(outcomeMemoOf(vhost, id), {
        value: JSON.stringify([resolution, entry.lane, dueAt] satisfies Outcome),
        dueAt: deadline(attempt.now, REMEMBERED_MS),
      });
      return () => ({ id, dueAt, repeated: false });
    },
  };
}

function repeatOf(attempt: Attempt, rights: Rights, id: string, asked: Resolution): Resolved | undefined {
  const memo = attempt.memo(outcomeMemoOf(rights.vhost, id));
  if (!memo) return undefined;
  const [resolution, lane, dueAt]: Outcome = JSON.parse(memo.value);
  if (!rights.maySchedule(laneOf(lane))) return undefined;
  if (resolution === asked) return { id, dueAt, repeated: true };
  throw new Refusal(
    'conflict',
    `the message with id "${id}" was ${PAST[resolution]}, and cannot be ${PAST[asked]} now`,
  );
}
