import type { Cancel, Clock } from '../clock.ts';
import type { Log } from '../log.ts';

/** How long releases wait for a source that makes no progress. */
export const HOLD_MS_MAX = 10_000;

/**
 * Keeps scheduled messages back after downtime, while a source applies the cancels that were waiting in it.
 * Each downtime is a round, so that catching up with one cannot end the hold of the next.
 */
export class ReleaseHold {
  /** Told that the source must catch up. */
  onRound: () => void = () => {};
  readonly #clock: Clock | undefined;
  readonly #log: Log;
  readonly #lifted: () => void;
  #on = false;
  #round = 0;
  #storeIsAway = false;
  #closed = false;
  #cancel: Cancel | undefined;

  /** With no clock there is no source, and it never holds. */
  constructor(clock: Clock | undefined, log: Log, lifted: () => void) {
    this.#clock = clock;
    this.#log = log;
    this.#lifted = lifted;
  }

  get on(): boolean {
    return this.#on;
  }

  get round(): number {
    return this.#round;
  }

  begin(): void {
    this.#round++;
    this.extend();
    this.onRound();
  }

  /** The source is catching up. */
  extend(): void {
    if (!this.#clock || this.#closed) return;
    this.#on = true;
    this.#cancel?.();
    if (this.#storeIsAway) return;
    this.#cancel = this.#clock.after(HOLD_MS_MAX, () => {
      this.#log.warn(
        {},
        `releasing due messages after ${HOLD_MS_MAX} ms, although cancels may be waiting in the outbox`,
      );
      this.end(this.#round);
    });
  }

  end(round: number): void {
    if (round !== this.#round || this.#storeIsAway) return;
    this.#cancel?.();
    this.#on = false;
    this.#lifted();
  }

  /** It begins as the store goes, because the step that finds the store again would release. Its time runs from the return. */
  setStoreAway(away: boolean): void {
    if (away === this.#storeIsAway) return;
    this.#storeIsAway = away;
    this.begin();
  }

  close(): void {
    this.#closed = true;
    this.#cancel?.();
  }
}
