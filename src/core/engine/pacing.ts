/* The rules for a lane that is paused, or limited to a rate. Its turn is kept in a memo, so the rate holds over all nodes. */
import { type LaneId, NEVER } from '../message/entry.ts';
import { scopedKey } from '../message/labels.ts';
import { laneOf } from '../topology/lane.ts';
import type { Topology } from '../topology/topology.ts';
import { releaseRuleOf } from '../topology/vhost-rules.ts';
import type { Attempt } from './step.ts';

/** A fast lane is served in batches this far apart. */
const TICK_MS = 20;
/** A lane that was not served in its turn may make up for this much. */
const CREDIT_MS = 100;
const REMEMBERED_MS = 60_000;

/**
 * Has `release` move as many of the lane's due messages as may go now, and puts the lane off until the rest may.
 * `release` says how many it had room for.
 */
export function releaseAtPace<T>(
  { attempt, topology }: { attempt: Attempt; topology: Topology },
  lane: LaneId,
  due: readonly T[],
  release: (allowed: readonly T[]) => number,
): void {
  const { vhost } = laneOf(lane);
  const { paused = false, perSecond } = releaseRuleOf(topology.registry, vhost, lane) ?? {};
  if (paused) attempt.changes.deferred.set(lane, NEVER);
  else if (perSecond === undefined) release(due);
  if (paused || perSecond === undefined) return;

  const { now } = attempt;
  const name = `pace:${scopedKey(vhost, lane)}`;
  const intervalMs = 1000 / perSecond;
  const stored = Number(attempt.memo(name)?.value ?? now);
  // The rate may have been raised since the turn was set.
  const turn = Math.max(now - CREDIT_MS, Math.min(stored, now + intervalMs));
  const allowed = Math.max(0, Math.floor((now - turn) / intervalMs) + 1);
  const released = release(due.slice(0, allowed));
  const next = turn + released * intervalMs;
  if (next !== stored) attempt.setMemo(name, { value: String(next), dueAt: Math.ceil(next) + REMEMBERED_MS });
  if (released === allowed && allowed < due.length) {
    attempt.changes.deferred.set(lane, Math.ceil(Math.max(next, now + TICK_MS)));
  }
}
