import { type LaneId, type Pending, type Scheduled, UNNUMBERED } from '../message/entry.ts';
import { formatId, idOf } from '../message/id.ts';
import type { Groups } from './groups.ts';
import type { Attempt } from './step.ts';

export type NewScheduled = Pick<Scheduled, 'ref' | 'journey' | 'cause'> &
  Partial<Pick<Scheduled, 'key' | 'id' | 'onlyQueue' | 'seat'>>;

/**
 * The pending messages as a step would leave them. A cancel and a release both go through here in one step or in
 * two, and never side by side, which is what makes a cancel decisive.
 */
export class Lanes {
  readonly #attempt: Attempt;
  readonly #groups: Groups;
  readonly #keys = new Map<string, Pending | undefined>();
  readonly #ids = new Map<string, Pending | undefined>();
  /** Stored entries that were taken out of turn, by `seq`. */
  readonly #gone = new Set<number>();

  constructor(attempt: Attempt, groups: Groups) {
    this.#attempt = attempt;
    this.#groups = groups;
  }

  byKey(scopedKey: string): Pending | undefined {
    return this.#keys.has(scopedKey) ? this.#keys.get(scopedKey) : this.#attempt.pendingByKey(scopedKey);
  }

  byId(id: string): Pending | undefined {
    if (this.#ids.has(id)) return this.#ids.get(id);
    const stored = this.#attempt.pendingById(id);
    return stored && !this.isGone(stored) ? stored : undefined;
  }

  isGone({ seq }: Pending): boolean {
    return this.#gone.size > 0 && this.#gone.has(seq);
  }

  /** `by` is the user who asked, here and below. */
  schedule(lane: LaneId, dueAt: number, message: NewScheduled, by?: string): Scheduled {
    const entry = this.add(scheduledEntry(lane, dueAt, message));
    if (entry.cause === 'delay') this.#attempt.minutes.note({ type: 'scheduled', entry, by });
    return entry;
  }

  replace(existing: Pending, lane: LaneId, dueAt: number, message: NewScheduled, by: string): Scheduled {
    const successor = scheduledEntry(lane, dueAt, message);
    this.#discard(existing);
    this.#attempt.minutes.note({ type: 'replaced', entry: existing, by, successor });
    this.#attempt.minutes.note({ type: 'scheduled', entry: successor, by });
    return this.add(successor);
  }

  /** Its key must be free. */
  add<P extends Pending>(entry: P): P {
    this.#attempt.changes.added.push(entry);
    this.#index(entry, entry);
    return entry;
  }

  /** For one that was parked while requests are still being served, which must see that its key is taken. */
  noteParked(entry: Pending): void {
    this.#index(entry, entry);
  }

  cancel(entry: Pending, by?: string): void {
    this.#discard(entry);
    this.#attempt.minutes.note({ type: 'cancelled', entry, by });
  }

  /** Gives a stored entry a new due time, which for a parked one is a replay. It keeps its id and key. */
  move(entry: Pending, dueAt: number, by?: string): Scheduled {
    this.#remove(entry);
    const cause = entry.state === 'parked' && entry.cause !== 'delay' ? 'replay' : entry.cause;
    const moved = this.add(scheduledEntry(entry.lane, dueAt, { ...entry, cause, id: idOf(entry) }));
    this.#attempt.minutes.note({ type: 'rescheduled', entry: moved, by });
    return moved;
  }

  #discard(entry: Pending): void {
    this.#remove(entry);
    if (entry.state === 'scheduled' && entry.seat) this.#groups.leaves(entry.seat, { wasOut: true });
  }

  #remove(entry: Pending): void {
    const { changes } = this.#attempt;
    if (entry.seq === UNNUMBERED) changes.withdrawn.add(entry);
    else {
      changes.removed.push(entry);
      this.#gone.add(entry.seq);
    }
    this.#index(entry, undefined);
  }

  #index({ key, id }: Pending, entry: Pending | undefined): void {
    if (key !== undefined) this.#keys.set(key, entry);
    if (id) this.#ids.set(formatId(id), entry);
  }
}

function scheduledEntry(lane: LaneId, dueAt: number, message: NewScheduled): Scheduled {
  const { ref, journey, cause, key, id, onlyQueue, seat } = message;
  return { state: 'scheduled', seq: UNNUMBERED, ref, journey, lane, dueAt, cause, key, id, onlyQueue, seat };
}
