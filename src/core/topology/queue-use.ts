/* `x-expires`: a memo holds the deadline by which a queue must be used again, and falls due at that deadline. */
import type { Memo } from '../../store/store.ts';
import type { Attempt } from '../engine/step.ts';
import type { QueueId } from '../message/entry.ts';
import { deadline } from '../message/timing.ts';
import type { Queue } from './topology.ts';

type Expiring = Pick<Queue, 'id' | 'rules'>;

export const UNUSED_PREFIX = 'unused:';
/** How soon a deadline comes up again if the queue is still there. */
const RECHECK_MS = 1000;

export function noteUse(attempt: Attempt, { id, rules }: Expiring): void {
  if (!Number.isFinite(rules.expiresMs)) return;
  const dueAt = deadline(attempt.now, rules.expiresMs);
  attempt.setMemo(UNUSED_PREFIX + id, { value: String(dueAt), dueAt });
}

export function forgetUse(attempt: Attempt, { id, rules }: Expiring): void {
  if (Number.isFinite(rules.expiresMs)) attempt.setMemo(UNUSED_PREFIX + id, undefined);
}

/** Deleting the queue takes a step of its own. The memo stays behind, so that a crash in between forgets nothing. */
export function deadlineCame(attempt: Attempt, memo: Memo): QueueId {
  attempt.setMemo(memo.name, { value: memo.value, dueAt: deadline(attempt.now, RECHECK_MS) });
  return memo.name.slice(UNUSED_PREFIX.length);
}

export function hasExpired(attempt: Attempt, { id }: Expiring): boolean {
  const expiresAt = Number(attempt.memo(UNUSED_PREFIX + id)?.value ?? Number.POSITIVE_INFINITY);
  // Messages whose TTL ran out first are dead-lettered first, however far behind the broker is.
  return expiresAt <= attempt.now && attempt.queue(id).firstExpiryAt > expiresAt;
}
