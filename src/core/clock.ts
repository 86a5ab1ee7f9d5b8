export type Cancel = () => void;

export interface Clock {
  /** Wall time in epoch milliseconds. It may have a fraction. */
  now(): number;
  /** Calls back once, when the wall time has reached `instant`, and never from inside this call. */
  at(instant: number, callback: () => void): Cancel;
  /** Calls back once, after `delayMs` of elapsed time, whatever happens to the wall time. */
  after(delayMs: number, callback: () => void): Cancel;
}

/** Timeouts run on elapsed time, so a long wait looks up this often in case the wall clock was stepped. */
const WALL_CHECK_MS = 250;

export class SystemClock implements Clock {
  #offset = 0;

  /** `Date.now()` drops the fraction, which would let a delay end up to 1 ms early. Elapsed time supplies it. */
  now(): number {
    const wall = Date.now();
    const elapsed = performance.now();
    const precise = elapsed + this.#offset;
    if (precise >= wall && precise < wall + 1) return precise;
    // Just ahead means that the millisecond turned between the two readings.
    if (precise > wall && precise < Date.now() + 1) return precise;
    this.#offset = wall - elapsed;
    return wall;
  }

  at(instant: number, callback: () => void): Cancel {
    const wait = (): NodeJS.Timeout =>
      setTimeout(
        () => {
          if (this.now() >= instant) callback();
          else timeout = wait();
        },
        Math.max(1, Math.min(instant - this.now(), WALL_CHECK_MS)),
      );
    let timeout = wait();
    return () => clearTimeout(timeout);
  }

  after(delayMs: number, callback: () => void): Cancel {
    const timeout = setTimeout(callback, delayMs);
    return () => clearTimeout(timeout);
  }
}

export const systemClock: Clock = new SystemClock();
