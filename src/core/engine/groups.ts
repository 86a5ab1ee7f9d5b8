/*
 * Message groups. While a message is out, with a consumer or waiting for a retry, a memo locks its group. A message
 * of a locked group that reaches the head of the queue is set aside, once. When a message leaves for good, the first
 * of those set aside goes back to its place, which is ahead of the rest of its group.
 *
 * A group with nothing out therefore costs nothing, and a purge has no lock to clear.
 */
import type { QueueId, Ready, Seat } from '../message/entry.ts';
import { NO_GROUP } from '../message/labels.ts';
import type { Attempt, Wants } from './step.ts';

type Member = Pick<Seat, 'queue' | 'group'>;

export const LOCK_PREFIX = 'lock:';
export const lockOf = ({ queue, group }: Member): string => `${LOCK_PREFIX}${queue}:${group}`;

/** Spares a step a second attempt when it knows that it will settle this lease. */
export function wantGroup(wants: Wants, { queue, group, seq }: Seat): void {
  if (group === NO_GROUP) return;
  wants.memos.add(lockOf({ queue, group }));
  wants.blocked.set(lockOf({ queue, group }), { queue, group, seq, count: 1 });
}

export class Groups {
  readonly #attempt: Attempt;
  /** By lock: the groups that a message has left in this step. They are passed on when the step ends. */
  readonly #left = new Map<string, Seat & { readonly wasOut: boolean }>();
  readonly #setAside = new Map<string, Ready[]>();
  /** By lock: the `seq` of the stored, blocked entries that this step has removed. */
  readonly #plucked = new Map<string, Set<number>>();

  constructor(attempt: Attempt) {
    this.#attempt = attempt;
  }

  /** Whether the end of the step may let a message through. */
  get anyLeft(): boolean {
    return this.#left.size > 0;
  }

  /** Whether a message must wait for an earlier one. */
  isBusy(member: Member): boolean {
    if (member.group === NO_GROUP) return false;
    const lock = lockOf(member);
    return this.#attempt.memo(lock) !== undefined || this.#left.has(lock);
  }

  goesOut(member: Member): void {
    if (member.group !== NO_GROUP)
      this.#attempt.setMemo(lockOf(member), { value: '', dueAt: Number.POSITIVE_INFINITY });
  }

  /** It is ready again, in its old place. */
  comesBack(member: Member): void {
    if (member.group !== NO_GROUP) this.#attempt.setMemo(lockOf(member), undefined);
  }

  leaves({ queue, group, seq }: Seat, { wasOut }: { wasOut: boolean }): void {
    if (group === NO_GROUP) return;
    const lock = lockOf({ queue, group });
    const other = this.#left.get(lock);
    this.#left.set(lock, {
      queue,
      group,
      seq: Math.min(seq, other?.seq ?? seq),
      wasOut: wasOut || other?.wasOut === true,
    });
  }

  setAside(entry: Ready): void {
    const lock = lockOf(entry);
    const others = this.#setAside.get(lock);
    if (others) others.push(entry);
    else this.#setAside.set(lock, [entry]);
  }

  pluck(entry: Ready): void {
    const lock = lockOf(entry);
    this.#plucked.set(lock, (this.#plucked.get(lock) ?? new Set<number>()).add(entry.seq));
  }

  /** Returns the queues in which a message has been let through, once for each. */
  finish(): QueueId[] {
    const { changes } = this.#attempt;
    const opened: QueueId[] = [];
    const letThrough = new Set<Ready>();
    for (const [lock, left] of this.#left) {
      const plucked = this.#plucked.get(lock);
      // All that were set aside came after the one that left. Starting there skips the group's tombstones.
      const from = { ...left, seq: Number.isFinite(left.seq) ? left.seq : this.#attempt.view.nextSeq };
      const stored = this.#attempt.blocked(lock, from, 1 + (plucked?.size ?? 0)).find(({ seq }) => !plucked?.has(seq));
      if (left.wasOut) this.#attempt.setMemo(lock, undefined);
      else if (this.#attempt.memo(lock)) continue;
      const fresh = this.#setAside.get(lock)?.reduce((first, entry) => (entry.seq < first.seq ? entry : first));
      if (stored && !(fresh && fresh.seq < stored.seq)) {
        changes.removed.push(stored);
        changes.added.push({ ...stored, blocked: false });
      } else if (fresh) letThrough.add(fresh);
      if (stored || fresh) opened.push(left.queue);
    }
    for (const entries of this.#setAside.values()) {
      for (const entry of entries) changes.added.push({ ...entry, blocked: !letThrough.has(entry) });
    }
    return opened;
  }
}
