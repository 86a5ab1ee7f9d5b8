/*
 * One of the numbered queues that a client believes a topic to have, as one connection sees it. Messages are numbered
 * as they are handed out, and a commit acks those below it.
 *
 *   start ≤ committed ≤ offsets of the uncommitted < next
 *
 * Nothing here is stored. The numbering starts at random, and above any offset that the client comes with, so an offset
 * from another connection, node or life of the broker names nothing.
 */
import { randomInt } from 'node:crypto';
import type { Lease } from '../../core/consuming/consumer.ts';
import { Refusal } from '../../core/errors.ts';
import { noRewinding } from './subscribing.ts';

const START_MIN = 2 ** 40;
const START_SPREAD = 2 ** 47;
const JUMP_MIN = 2 ** 20;
const JUMP_SPREAD = 2 ** 32;
/** Leaves room for exact numbers. */
const OFFSET_MAX = 2 ** 52;

export interface Uncommitted {
  readonly lease: Lease;
  readonly retries: number;
  readonly uniqueKey: string;
  readonly checksum: number;
}

export class VirtualQueue {
  readonly id: number;
  /** By offset, in order. */
  readonly uncommitted = new Map<number, Uncommitted>();
  #start = 0;
  #committed = 0;
  #next = 0;

  constructor(id: number) {
    this.id = id;
    this.restart();
  }

  get committed(): number {
    return this.#committed;
  }

  get next(): number {
    return this.#next;
  }

  add(message: Uncommitted): void {
    this.uncommitted.set(this.#next++, message);
  }

  /** Whether the offset is of the present numbering. */
  knows(offset: number): boolean {
    return offset >= this.#start && offset <= this.#next;
  }

  /** Returns what is to be acked. */
  commit(offset: number): Uncommitted[] {
    if (offset <= this.#committed || offset > this.#next) return [];
    this.#committed = offset;
    return this.#take((at) => at < offset);
  }

  /** The client is about to pull from here. Returns what it has evidently not received, which must go back. */
  seek(offset: number): Uncommitted[] {
    if (offset === this.#next || offset < this.#start) return [];
    if (offset < this.#committed) throw noRewinding('pulling a committed message again is');
    if (offset < this.#next) return this.#take((at) => at >= offset);
    if (offset > OFFSET_MAX) throw new Refusal('invalid-argument', `${offset} is no offset that the broker has given`);
    // A client's commits only ever rise.
    return this.restart(offset + JUMP_MIN + randomInt(JUMP_SPREAD));
  }

  /** Returns all that was uncommitted. */
  restart(at: number = START_MIN + randomInt(START_SPREAD)): Uncommitted[] {
    this.#start = at;
    this.#committed = at;
    this.#next = at;
    return this.#take(() => true);
  }

  #take(isTaken: (offset: number) => boolean): Uncommitted[] {
    const taken: Uncommitted[] = [];
    for (const [offset, message] of this.uncommitted)
      if (isTaken(offset) && this.uncommitted.delete(offset)) taken.push(message);
    return taken;
  }
}
