import type { Clock } from '../clock.ts';
import { Refusal } from '../errors.ts';

const WINDOW_MS = 60_000;
const KEYS_MAX = 50_000;

/** A login that was not tried. */
export class Throttled extends Refusal {
  readonly retryAfterSeconds: number;

  constructor(waitMs: number) {
    const seconds = Math.ceil(waitMs / 1000);
    super('access-refused', `too many failed logins: try again in ${seconds} s`);
    this.retryAfterSeconds = seconds;
  }
}

/** Allows each key so many failures at once, and forgives as many in each minute. */
export class Throttle {
  readonly #clock: Clock;
  readonly #costMs: number;
  /** When all of a key's failures will have been forgiven. The key that failed last comes last. */
  readonly #clearAt = new Map<string, number>();

  constructor(clock: Clock, perMinute: number) {
    this.#clock = clock;
    this.#costMs = WINDOW_MS / perMinute;
  }

  hasFailed(key: string): boolean {
    return this.#debtMs(key) > 0;
  }

  /** Undefined if it may try now. */
  refusal(key: string): Throttled | undefined {
    const waitMs = this.#debtMs(key) + this.#costMs - WINDOW_MS;
    return waitMs > 0 ? new Throttled(waitMs) : undefined;
  }

  charge(key: string): void {
    this.#add(key, this.#costMs);
  }

  refund(key: string): void {
    this.#add(key, -this.#costMs);
  }

  #add(key: string, costMs: number): void {
    const debtMs = this.#debtMs(key) + costMs;
    this.#clearAt.delete(key);
    if (debtMs <= 0) return;
    if (this.#clearAt.size === KEYS_MAX) this.#clearAt.delete(this.#clearAt.keys().next().value as string);
    this.#clearAt.set(key, this.#clock.now() + debtMs);
  }

  #debtMs(key: string): number {
    const debtMs = (this.#clearAt.get(key) ?? 0) - this.#clock.now();
    // More than a full window means that the clock has been set back.
    return debtMs > 0 && debtMs <= 2 * WINDOW_MS ? debtMs : 0;
  }
}
