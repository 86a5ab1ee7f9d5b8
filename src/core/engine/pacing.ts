/* The rules for a lane that is paused, or limited to a rate. Its turn is kept in a memo, so the rate holds over all nodes. */
import { type LaneId, NEVER } from '../message/entry.ts';
import { laneOf } from '../topology/lane.ts';
import type { Topology } from '../topology/topology.ts';
import { releaseRuleOf } from '../topology/vhost-rules.ts';
import type { Attempt } from './step.ts';

/** A fast lane is served in batches this far apart. */
const TICK_MS = 20;
/** A lane that was not served in its turn may make up for this much. */
const CREDIT_MS = 100;
const REMEMBERED_MS = 60_000;

/** How many of the lane's `count` due messages may go now. The lane is put off until the rest may. */
export function allowance(attempt: Attempt, { registry }: Topology, lane: LaneId, count: number): number {
  const { paused = false, perSecond } = releaseRuleOf(registry, laneOf(lane).vhost, lane) ?? {};
  if (paused) attempt.changes.deferred.set(lane, NEVER);
  if (paused || perSecond === undefined) return paused ? 0 : count;

  const { now } = attempt;
  const name = `pace:${lane}`;
  const intervalMs = 1000 / perSecond;
  const stored = Number(attempt.memo(name)?.value ?? now);
  // The rate may have been raised since the turn was set.
  const turn = Math.max(now - CREDIT_MS, Math.min(stored, now + intervalMs));
  const allowed = Math.max(0, Math.min(count, Math.floor((now - turn) / intervalMs) + 1));
  const next = turn + allowed * intervalMs;
  if (next !== stored) attempt.setMemo(name, { value: String(next), dueAt: Math.ceil(next) + REMEMBERED_MS });
  if (allowed < count) attempt.changes.deferred.set(lane, Math.ceil(Math.max(next, now + TICK_MS)));
  return allowed;
}
