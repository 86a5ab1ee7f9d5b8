import type { Cancel, Clock } from '../core/clock.ts';

export const BACK_OFF_MS = { min: 100, max: 30_000 } as const;

/** Resolves when what `listen` sets up calls back, or when the signal fires. */
export function waitFor(signal: AbortSignal, listen: (done: () => void) => Cancel): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const done = (): void => {
      signal.removeEventListener('abort', done);
      cancel();
      resolve();
    };
    const cancel = listen(done);
    signal.addEventListener('abort', done);
  });
}

/** Aborts `controller` with `signal`, until cancelled. `AbortSignal.any` of Node 20 keeps every signal that it makes. */
export function follow(signal: AbortSignal, controller: AbortController): Cancel {
  const abort = (): void => controller.abort();
  if (signal.aborted) abort();
  signal.addEventListener('abort', abort);
  return () => signal.removeEventListener('abort', abort);
}

/** Pauses that double. They start afresh after a success, or after a long time with no failure. */
export class BackOff {
  readonly #clock: Clock;
  readonly #maxMs: number;
  #nextMs: number = BACK_OFF_MS.min;
  #endedAt = 0;

  constructor(clock: Clock, maxMs: number = BACK_OFF_MS.max) {
    this.#maxMs = maxMs;
    this.#clock = clock;
  }

  reset(): void {
    this.#nextMs = BACK_OFF_MS.min;
  }

  async pause(signal: AbortSignal): Promise<void> {
    if (this.#clock.now() - this.#endedAt > 2 * BACK_OFF_MS.max) this.reset();
    const pauseMs = this.#nextMs;
    this.#nextMs = Math.min(2 * pauseMs, this.#maxMs);
    await waitFor(signal, (done) => this.#clock.after(pauseMs, done));
    this.#endedAt = this.#clock.now();
  }
}
