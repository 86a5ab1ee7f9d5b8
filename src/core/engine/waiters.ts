import { type Deferred, deferred } from '../deferred.ts';
import type { LaneId } from '../message/entry.ts';

/** Receivers that wait for a queue to have messages, first come first served. A queue goes by its lane, which is its name. */
export class Waiters {
  readonly #byQueue = new Map<LaneId, Set<Deferred<void>>>();

  get any(): boolean {
    return this.#byQueue.size > 0;
  }

  has(queue: LaneId): boolean {
    return this.#byQueue.has(queue);
  }

  /**
   * Calls `look` until it finds something or `signal` fires. The place in line is taken before each look, so that a
   * message which arrives during one is not missed.
   */
  async poll<T>(queue: LaneId, signal: AbortSignal, look: () => Promise<T[]>): Promise<T[]> {
    for (;;) {
      const turn = deferred();
      const giveUp = (): void => turn.resolve();
      this.#byQueue.set(queue, (this.#byQueue.get(queue) ?? new Set<Deferred<void>>()).add(turn));
      signal.addEventListener('abort', giveUp);
      let looksAgain = false;
      try {
        const found = await look();
        if (found.length > 0 || signal.aborted) return found;
        await turn.promise;
        if (signal.aborted) return [];
        looksAgain = true;
      } finally {
        signal.removeEventListener('abort', giveUp);
        // A turn that came and was not used passes to the next in line.
        if (!this.#leave(queue, turn) && !looksAgain) this.wake(queue, 1);
      }
    }
  }

  wake(queue: LaneId, count: number): void {
    let left = count;
    for (const turn of this.#byQueue.get(queue) ?? []) {
      if (left-- === 0) return;
      this.#leave(queue, turn);
      turn.resolve();
    }
  }

  wakeAll(): void {
    for (const queue of this.#byQueue.keys()) this.wake(queue, Number.POSITIVE_INFINITY);
  }

  #leave(queue: LaneId, turn: Deferred<void>): boolean {
    const line = this.#byQueue.get(queue);
    const wasInLine = line?.delete(turn) ?? false;
    if (line?.size === 0) this.#byQueue.delete(queue);
    return wasInLine;
  }
}
