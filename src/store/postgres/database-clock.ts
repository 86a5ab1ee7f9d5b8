import { SystemClock } from '../../core/clock.ts';

/** The database's clock, carried forward from its last reading. It is never ahead, so nothing falls due early. */
export class DatabaseClock extends SystemClock {
  #offset = Date.now() - performance.now();

  override now(): number {
    return performance.now() + this.#offset;
  }

  /** `reading` was taken a moment ago. */
  set(reading: number): void {
    this.#offset = reading - performance.now();
  }

  /** Follows a reading only if it proves this clock wrong. One that was slow to arrive would put it back, and shorten a delay. */
  check(reading: number, askedAt: number): void {
    if (this.now() < reading || askedAt + this.#offset > reading) this.set(reading);
  }
}
