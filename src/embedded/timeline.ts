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

/** Real time for which handlers may run with nothing else happening. */
const STALL_MS_MAX = 10_000;
/** Real time that one moment may take in all. A burst of many thousand messages needs a good part of it. */
const MOMENT_MS_MAX = 300_000;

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
    const beganAt = performance.now();
    for (let activeAt = beganAt, before = this.#activity(); ; ) {
      await Promise.all([...this.passengers].map((passenger) => passenger.idle()));
      const activity = this.#activity();
      if (activity !== before) {
        before = activity;
        activeAt = performance.now();
        if (activeAt - beganAt > MOMENT_MS_MAX) throw this.#stuck('calls keep coming; look for a retry with no delay');
        continue;
      }
      const [busy] = waitForHandlers ? [...this.passengers].flatMap((passenger) => passenger.busyQueues()) : [];
      if (busy === undefined) return;
      if (performance.now() - activeAt > STALL_MS_MAX) {
        const remedy = 'let it finish, or pass { waitForHandlers: false }';
        throw this.#stuck(`a handler of ${JSON.stringify(busy)} has run for ${STALL_MS_MAX / 1000} s; ${remedy}`);
      }
      await sleep(1);
    }
  }

  #activity(): number {
    return [...this.passengers].reduce((sum, { activity }) => sum + activity, 0);
  }

  #stuck(cause: string): TarryError {
    return new TarryError('timeout', `the clock is stuck at ${new Date(this.now()).toISOString()}, because ${cause}`);
  }
}
