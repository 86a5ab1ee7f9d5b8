import type { Cancel, Clock } from './clock.ts';

interface Alarm {
  readonly instant: number;
  readonly callback: () => void;
}

/** A clock that moves only when told to, so that a 30-minute timeout can be tested at once. */
export class ManualClock implements Clock {
  #now: number;
  readonly #alarms = new Set<Alarm>();

  constructor(start: number = Date.now()) {
    this.#now = start;
  }

  now(): number {
    return this.#now;
  }

  at(instant: number, callback: () => void): Cancel {
    const alarm = { instant, callback };
    this.#alarms.add(alarm);
    if (instant <= this.#now) queueMicrotask(() => this.advance(0));
    return () => this.#alarms.delete(alarm);
  }

  after(delayMs: number, callback: () => void): Cancel {
    return this.at(this.#now + delayMs, callback);
  }

  /** Moves forward, stopping at each alarm on the way. */
  advance(durationMs: number): void {
    const end = this.#now + durationMs;
    for (let alarm = this.#firstBy(end); alarm; alarm = this.#firstBy(end)) {
      this.#alarms.delete(alarm);
      this.#now = Math.max(this.#now, alarm.instant);
      alarm.callback();
    }
    this.#now = end;
  }

  #firstBy(end: number): Alarm | undefined {
    let first: Alarm | undefined;
    for (const alarm of this.#alarms) {
      if (alarm.instant <= end && (!first || alarm.instant < first.instant)) first = alarm;
    }
    return first;
  }
}
