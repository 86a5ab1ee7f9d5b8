import type { QueueView } from '../../store/store.ts';
import type { Rota } from '../consuming/rota.ts';
import type { Loaded, Ready } from '../message/entry.ts';
import { SortedArray } from '../sorted-array.ts';
import type { Queue } from '../topology/topology.ts';
import type { Attempt } from './step.ts';

function before({ entry: a }: Loaded<Ready>, { entry: b }: Loaded<Ready>): boolean {
  return a.priority === b.priority ? a.seq < b.seq : a.priority > b.priority;
}

/** A queue's ready messages as a step would leave them: the stored ones, of which it sees the heads, and arrivals. */
export class QueueDraft {
  readonly queue: Queue;
  readonly rota: Rota;
  readonly #attempt: Attempt;
  readonly #arrivals = new SortedArray(before);
  /** Read only when a rule asks, because a store need not answer for a queue that the step did not name. */
  #stored: QueueView | undefined;
  #nextHead = 0;
  /** Expired messages that have been taken, by `seq`. */
  readonly #plucked = new Set<number>();
  #storedTaken = 0;
  #blockedTaken = 0;
  #newlyBlocked = 0;
  #headsShown = false;
  #bodyBytesAdded = 0;

  constructor(queue: Queue, rota: Rota, attempt: Attempt) {
    this.queue = queue;
    this.rota = rota;
    this.#attempt = attempt;
  }

  get count(): number {
    return this.available + this.#view.blocked - this.#blockedTaken + this.#newlyBlocked;
  }

  /** Those that have not been set aside behind their groups. */
  get available(): number {
    return this.#storedLeft + this.#arrivals.length;
  }

  get hasBlocked(): boolean {
    return this.#newlyBlocked > 0;
  }

  get bodyBytes(): number {
    return this.#view.bodyBytes + this.#bodyBytesAdded;
  }

  /** How many heads the step has used. */
  get headsUsed(): number {
    return this.#nextHead;
  }

  get overLimit(): boolean {
    const { lengthMax, bodyBytesMax } = this.queue.rules;
    return this.count > lengthMax || this.bodyBytes > bodyBytesMax;
  }

  hasRoomFor(bodyBytes: number): boolean {
    const { lengthMax, bodyBytesMax } = this.queue.rules;
    return this.count < lengthMax && this.bodyBytes + bodyBytes <= bodyBytesMax;
  }

  /** The heads the first time, and nothing after that. */
  headsOnce(): readonly Loaded<Ready>[] {
    const heads = this.#headsShown ? [] : this.#view.heads;
    this.#headsShown = true;
    return heads;
  }

  /** A message that was shifted and then set aside still counts. */
  countBlocked({ ref }: Ready): void {
    this.#newlyBlocked++;
    this.#bodyBytesAdded += ref.bodyBytes;
  }

  add(arrival: Loaded<Ready>): void {
    this.#arrivals.add(arrival);
    this.#bodyBytesAdded += arrival.entry.ref.bodyBytes;
  }

  /** Removes an expired message from wherever it is stored. Returns false if it has been shifted already. */
  pluck(entry: Ready): boolean {
    if (this.#plucked.has(entry.seq)) return false;
    this.#plucked.add(entry.seq);
    this.#removeStored(entry);
    return true;
  }

  /**
   * Removes the first message. Undefined while `available` is above 0 means that the store did not supply it, or that
   * its `seq` is not `below`.
   */
  shift(below?: number): Loaded<Ready> | undefined {
    const { heads } = this.#view;
    let head = heads[this.#nextHead];
    while (head && this.#plucked.has(head.entry.seq)) head = heads[++this.#nextHead];
    const arrival = this.#arrivals.at(0);
    if (head && !(arrival && before(arrival, head))) {
      if (below !== undefined && head.entry.seq >= below) return undefined;
      this.#nextHead++;
      if (head.entry.expiresAt <= this.#attempt.now) this.#plucked.add(head.entry.seq);
      this.#removeStored(head.entry);
      return head;
    }
    if (!arrival || (below !== undefined && arrival.entry.seq >= below)) return undefined;
    if (!head && this.#storedLeft > 0) {
      const lastSeen = heads.at(-1);
      if (!lastSeen || !before(arrival, lastSeen)) return undefined;
    }
    this.#bodyBytesAdded -= arrival.entry.ref.bodyBytes;
    return this.#arrivals.shift();
  }

  /** Stores the arrivals that are still there. */
  finish(): void {
    for (let i = 0; i < this.#arrivals.length; i++) {
      this.#attempt.changes.added.push((this.#arrivals.at(i) as Loaded<Ready>).entry);
    }
  }

  get #view(): QueueView {
    this.#stored ??= this.#attempt.queue(this.queue.id);
    return this.#stored;
  }

  get #storedLeft(): number {
    return this.#view.count - this.#view.blocked - this.#storedTaken;
  }

  #removeStored(entry: Ready): void {
    this.#attempt.changes.removed.push(entry);
    if (entry.blocked) this.#blockedTaken++;
    else this.#storedTaken++;
    this.#bodyBytesAdded -= entry.ref.bodyBytes;
  }
}
