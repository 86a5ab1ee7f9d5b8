import type { Unavailable } from '../errors.ts';
import type { LaneId } from '../message/entry.ts';

export interface OfferWatch {
  /** Waits until there may be offers that are newer than the last call. False once its signal has fired, or if it has none. */
  next(): Promise<boolean>;
  end(): void;
}

/** Those who wait for check-backs on this node. */
export class Offers {
  readonly #listeners = new Set<(lanes: readonly LaneId[]) => void>();
  #stopped: Unavailable | undefined;

  watch(admits: (lane: LaneId) => boolean, until: AbortSignal | undefined): OfferWatch {
    let heard = false;
    let wake = (): void => {};
    const giveUp = (): void => wake();
    const listener = (lanes: readonly LaneId[]): void => {
      heard ||= lanes.some(admits);
      if (heard || this.#stopped) wake();
    };
    this.#listeners.add(listener);
    until?.addEventListener('abort', giveUp);
    return {
      next: async () => {
        if (!heard && !this.#stopped && until?.aborted === false) {
          await new Promise<void>((resolve) => {
            wake = resolve;
          });
        }
        if (this.#stopped) throw this.#stopped;
        heard = false;
        return until?.aborted === false;
      },
      end: () => {
        this.#listeners.delete(listener);
        until?.removeEventListener('abort', giveUp);
      },
    };
  }

  announce(lanes: readonly LaneId[]): void {
    for (const listener of this.#listeners) listener(lanes);
  }

  stop(reason: Unavailable): void {
    this.#stopped = reason;
    this.announce([]);
  }
}
