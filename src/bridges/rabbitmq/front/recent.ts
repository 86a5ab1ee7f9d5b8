import type { Cancel, Clock } from '../../../core/clock.ts';

export const TRUST_MS = 2000;
const ENTRIES_MAX = 1024;

/** Answers that are trusted for two seconds at most, and forgotten all at once. */
export class Recent<Value> {
  readonly #clock: Clock;
  readonly #values = new Map<string, Value>();
  #cancel: Cancel | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get(key: string): Value | undefined {
    return this.#values.get(key);
  }

  set(key: string, value: Value): void {
    if (this.#values.size >= ENTRIES_MAX) this.clear();
    this.#values.set(key, value);
    this.#cancel ??= this.#clock.after(TRUST_MS, () => this.clear());
  }

  delete(key: string): void {
    this.#values.delete(key);
  }

  clear(): void {
    this.#values.clear();
    this.#cancel?.();
    this.#cancel = undefined;
  }
}
