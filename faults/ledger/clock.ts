/** The broker's clock, which may be set back. What it released before that was not early. */
export class WatchedClock {
  readonly #read: () => number;
  /** How far it can have got before each step back. */
  readonly #peaks: { tick: number; instant: number }[] = [];
  #last = { instant: Number.NEGATIVE_INFINITY, elapsedMs: 0 };
  #tick = 0;

  constructor(read: () => number) {
    this.#read = read;
  }

  tick(): number {
    // A step back that came before this tick must be noticed before it.
    this.now();
    return ++this.#tick;
  }

  now(): number {
    const [instant, elapsedMs] = [this.#read(), performance.now()];
    const last = this.#last;
    if (instant < last.instant)
      this.#peaks.push({ tick: this.#tick, instant: last.instant + Math.ceil(elapsedMs - last.elapsedMs) + 1 });
    this.#last = { instant, elapsedMs };
    return instant;
  }

  latestSince(tick: number): number {
    const now = this.now();
    return this.#peaks.reduce((latest, peak) => (peak.tick >= tick ? Math.max(latest, peak.instant) : latest), now);
  }
}
