import type { Budget } from '../../store/store.ts';
import type { Queue } from '../topology/topology.ts';
import type { Consumer } from './consumer.ts';
import type { Window } from './window.ts';

/** What one step would take from each window. Consumers of different queues can share a window. */
export type Taken = Map<Window, number>;

interface Candidate {
  readonly consumer: Consumer;
  readonly priority: number;
}

/** Whose turn it is among this node's consumers of a queue: by priority, then round-robin. It changes none of them. */
export class Rota {
  readonly #taken: Taken;
  readonly #candidates: Candidate[] = [];
  readonly #single: boolean;
  #turn = 0;

  constructor(queue: Queue, local: ReadonlyMap<string, Consumer>, taken: Taken) {
    this.#taken = taken;
    this.#single = queue.rules.singleActiveConsumer;
    for (const { id, active, priority } of queue.consumers.values()) {
      const consumer = local.get(id);
      if (!consumer) continue;
      if (!active && consumer.idle.room <= 0) {
        // It has been outranked. Its successor starts when it has finished, so that two never work at once.
        this.#candidates.length = 0;
        return;
      }
      if (active && consumer.running && this.#room(consumer) > 0) this.#candidates.push({ consumer, priority });
    }
    this.#candidates.sort((a, b) => b.priority - a.priority || a.consumer.lastServed - b.consumer.lastServed);
  }

  /** At most how much the consumers could take. */
  appetite(): Budget {
    let count = 0;
    let bytes = 0;
    for (const { consumer } of this.#candidates) {
      count += this.#room(consumer);
      bytes += this.#left(consumer.receiver.outlet);
    }
    return { count, bytes };
  }

  /** The consumer that would get the next message. */
  next(): Consumer | undefined {
    for (let top = this.#candidates[0]; top; top = this.#candidates[0]) {
      if (this.#candidates[this.#turn]?.priority !== top.priority) this.#turn = 0;
      const { consumer } = this.#candidates[this.#turn] as Candidate;
      if (this.#room(consumer) > 0) return consumer;
      this.#candidates.splice(this.#turn, 1);
    }
    return undefined;
  }

  /** Counts a message against the consumer that `next` named. Returns the windows in which its lease has a place. */
  serve({ receiver, idle }: Consumer, bytes: number): readonly Window[] {
    const windows = this.#single ? [...receiver.prefetch, idle] : receiver.prefetch;
    for (const window of windows) this.#take(window, 1);
    this.#take(receiver.outlet, bytes);
    this.#turn++;
    return windows;
  }

  #room({ receiver }: Consumer): number {
    let room = this.#left(receiver.outlet);
    for (const window of receiver.prefetch) room = Math.min(room, this.#left(window));
    return room;
  }

  #left(window: Window): number {
    return window.room - (this.#taken.get(window) ?? 0);
  }

  #take(window: Window, amount: number): void {
    this.#taken.set(window, (this.#taken.get(window) ?? 0) + amount);
  }
}
