/*
 * A retained message is one more copy, in a list that belongs to its topic and to no queue. The copies are stored as
 * one blocked message group, because a store reads those from any place, expires them, and never offers them as heads.
 */
import type { Attempt } from '../engine/step.ts';
import { type Ready, UNNUMBERED } from '../message/entry.ts';
import type { Message } from '../message/journey.ts';
import { deadline, ttlOf } from '../message/timing.ts';
import { SECOND_MS } from '../time/units.ts';
import type { Topic } from '../topology/topic-rules.ts';

const GROUP = 1;

export function retain({ changes, now }: Attempt, { retentionMs, retainedIn }: Topic, message: Message): void {
  const ttlMs = ttlOf(message);
  if (retentionMs === 0 || ttlMs === 0) return;
  // Those of one second go in one step.
  const keptUntil = Math.ceil(deadline(now, retentionMs) / SECOND_MS) * SECOND_MS;
  changes.added.push({
    state: 'ready',
    seq: UNNUMBERED,
    ref: message.content.ref,
    journey: message.journey,
    queue: retainedIn,
    priority: 0,
    expiresAt: Math.min(keptUntil, deadline(now, ttlMs)),
    deliveries: 0,
    group: GROUP,
    blocked: true,
  });
}

/** Up to `count` of them in order, from `seq` on. `reader` names the request. */
export function readRetained(attempt: Attempt, reader: string, topic: Topic, seq: number, count: number): Ready[] {
  const found = attempt.blocked(reader, { queue: topic.retainedIn, group: GROUP, seq }, count);
  return found.filter((entry) => entry.seq >= seq);
}
