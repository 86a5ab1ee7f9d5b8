import { type Held, type Hold, type LaneId, type Pending, type Scheduled, UNNUMBERED } from '../message/entry.ts';
import { formatId, idOf } from '../message/id.ts';
import type { Groups } from './groups.ts';
import type { Attempt } from './step.ts';

export type NewScheduled = Pick<Scheduled, 'ref' | 'journey' | 'cause'> &
  Partial<Pick<Scheduled, 'key' | 'id' | 'onlyQueue' | 'seat'>>;
/** With a hold it is held, and otherwise scheduled. */
export type NewPending = NewScheduled & { readonly hold?: Hold | undefined };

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
  /** What stands in the place of a stored entry, by `seq`. */
  readonly #revised = new Map<number, Held>();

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
    return stored && !this.isGone(stored) ? (this.#revised.get(stored.seq) ?? stored) : undefined;
  }

  isGone({ seq }: Pending): boolean {
    return this.#gone.size > 0 && this.#gone.has(seq);
  }

  /** `by` is the user who asked, here and below. */
  schedule(lane: LaneId, dueAt: number, message: NewPending, by?: string): Scheduled | Held {
    const entry = this.add(newEntry(lane, dueAt, message));
    if (entry.cause === 'delay') this.#attempt.minutes.note({ type: entry.state, entry, by });
    return entry;
  }

  replace(existing: Pending, lane: LaneId, dueAt: number, message: NewPending, by: string): Scheduled | Held {
    const successor = newEntry(lane, dueAt, message);
    this.#discard(existing);
    this.#attempt.minutes.note({ type: 'replaced', entry: existing, by, successor });
    this.#attempt.minutes.note({ type: successor.state, entry: successor, by });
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

  /** Gives a stored entry a new due time, which for a parked one is a replay. It keeps its id, key and hold. */
  move(entry: Pending, dueAt: number, by?: string): Scheduled | Held {
    this.remove(entry);
    const cause = entry.state === 'parked' && entry.cause !== 'delay' ? 'replay' : entry.cause;
    const moved = this.add(newEntry(entry.lane, dueAt, { ...entry, cause, id: idOf(entry) }));
    this.#attempt.minutes.note({ type: 'rescheduled', entry: moved, by });
    return moved;
  }

  commit(entry: Pending, dueAt: number, by: string): void {
    this.remove(entry);
    const committed = this.add(newEntry(entry.lane, dueAt, { ...entry, id: idOf(entry), hold: undefined }));
    this.#attempt.minutes.note({ type: 'committed', entry: committed, by });
  }

  rollBack(entry: Pending, by: string): void {
    this.remove(entry);
    this.#attempt.minutes.note({ type: 'rolled-back', entry, by });
  }

  /** It keeps its place, so that a list which is being read does not miss it. */
  revise(entry: Held, change: Partial<Pick<Held, 'hold' | 'offered'>>): Held {
    const revised = { ...entry, ...this.#revised.get(entry.seq), ...change };
    this.#takeOut(entry);
    if (entry.seq !== UNNUMBERED) this.#revised.set(entry.seq, revised);
    return this.add(revised);
  }

  #discard(entry: Pending): void {
    this.remove(entry);
    if (entry.state === 'scheduled' && entry.seat) this.#groups.leaves(entry.seat, { wasOut: true });
  }

  remove(entry: Pending): void {
    this.#takeOut(entry);
    if (entry.seq !== UNNUMBERED) this.#gone.add(entry.seq);
    this.#index(entry, undefined);
  }

  #takeOut(entry: Pending): void {
    const { changes } = this.#attempt;
    const unstored = entry.seq === UNNUMBERED ? entry : this.#revised.get(entry.seq);
    if (unstored) changes.withdrawn.add(unstored);
    else changes.removed.push(entry);
  }

  #index({ key, id }: Pending, entry: Pending | undefined): void {
    if (key !== undefined) this.#keys.set(key, entry);
    if (id) this.#ids.set(formatId(id), entry);
  }
}

function newEntry(lane: LaneId, dueAt: number, message: NewPending & { offered?: boolean }): Scheduled | Held {
  const { ref, journey, cause, key, id, onlyQueue, seat, hold, offered = false } = message;
  if (hold)
    return { state: 'held', seq: UNNUMBERED, ref, journey, lane, dueAt, cause, key, id, onlyQueue, hold, offered };
  return { state: 'scheduled', seq: UNNUMBERED, ref, journey, lane, dueAt, cause, key, id, onlyQueue, seat };
}
