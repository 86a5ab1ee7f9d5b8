import { setTimeout as sleep } from 'node:timers/promises';
import { TarryError } from '../client/errors.ts';
import type { Cancel, Clock } from '../core/clock.ts';
import { ManualClock } from '../core/manual-clock.ts';

/** An embedded broker with its client, as the clock sees them. */
export interface Passenger {
  /** Grows whenever a call starts or ends. */
  readonly activity: number;
  /** Resolves when the broker has nothing to do at present, and every call has ended or waits for a message. */
  idle(): Promise<void>;
  /** The queues whose handlers are running. */
  busyQueues(): string[];
}

/** Real time that one moment may take. */
const MOMENT_MS_MAX = 10_000;

/**
 * The core's manual clock fires all alarms in one go. But a broker sets its next alarm only after dealing with the
 * last, so this stops at each and waits.
 */
export class Timeline implements Clock {
  readonly passengers = new Set<Passenger>();
  readonly #clock: ManualClock;
  readonly #alarms = new Set<{ readonly instant: number }>();
  #lastTrip: Promise<unknown> = Promise.resolve();

  constructor(start: number) {
    this.#clock = new ManualClock(start);
  }

  now(): number {
    return this.#clock.now();
  }

  at(instant: number, callback: () => void): Cancel {
    const alarm = { instant };
    this.#alarms.add(alarm);
    const cancel = this.#clock.at(instant, () => {
      this.#alarms.delete(alarm);
      callback();
    });
    return () => {
      this.#alarms.delete(alarm);
      cancel();
    };
  }

  after(delayMs: number, callback: () => void): Cancel {
    return this.at(this.now() + delayMs, callback);
  }

  /** Trips that overlap are made one after another. */
  travel(endOf: (now: number) => number, waitForHandlers: boolean): Promise<void> {
    const trip = this.#lastTrip.then(async () => {
      const end = endOf(this.now());
      await this.#settle(waitForHandlers);
      while (this.now() < end) {
        let next = end;
        for (const { instant } of this.#alarms) next = Math.min(next, instant);
        this.#clock.advance(Math.max(0, next - this.now()));
        await this.#settle(waitForHandlers);
      }
    });
    this.#lastTrip = trip.catch(() => {});
    return trip;
  }

  async #settle(waitForHandlers: boolean): Promise<void> {
    const giveUpAt = performance.now() + MOMENT_MS_MAX;
    for (;;) {
      const before = this.#activity();
      await Promise.all([...this.passengers].map((passenger) => passenger.idle()));
      const busy = waitForHandlers ? [...this.passengers].flatMap((passenger) => passenger.busyQueues()) : [];
      const quiet = this.#activity() === before;
      if (quiet && busy.length === 0) return;
      if (performance.now() > giveUpAt) throw this.#stuck(busy[0]);
      if (quiet) await sleep(1);
    }
  }

  #activity(): number {
    return [...this.passengers].reduce((sum, { activity }) => sum + activity, 0);
  }

  #stuck(queue: string | undefined): TarryError {
    const cause =
      queue === undefined
        ? 'calls keep coming; look for a retry with no delay'
        : `a handler of ${JSON.stringify(queue)} is still running; let it finish, or pass { waitForHandlers: false }`;
    const when = new Date(this.now()).toISOString();
    return new TarryError('timeout', `the clock has stood at ${when} for ${MOMENT_MS_MAX / 1000} s, because ${cause}`);
  }
}
