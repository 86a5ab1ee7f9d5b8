/* Simulated time. Events run one at a time, each with all the promise callbacks that it sets off, and nothing else runs. */
import type { Cancel } from '../../src/core/clock.ts';
import { SortedArray } from '../../src/core/sorted-array.ts';

const realImmediate = setImmediate;
const EVENTS_PER_TURN = 128;

interface Event {
  readonly at: number;
  readonly number: number;
  readonly actor: Actor;
  action: (() => void) | undefined;
}

/** A process. Whatever it sets a timer for ends and freezes with it. */
export class Actor {
  dead = false;
  /** What has come due since it was frozen. */
  backlog: Event[] | undefined;
  /** How far its own wall clock is off. */
  skewMs = 0;
}

export class World {
  /** Elapsed milliseconds. */
  now = 0;
  /** Whose event is running. Undefined while the real process has its turn. */
  current: Actor | undefined;
  /** The database, the network and the script, none of which is ever frozen. */
  readonly outside = new Actor();
  readonly #events = new SortedArray<Event>((a, b) => a.at < b.at || (a.at === b.at && a.number < b.number));
  #numbered = 0;

  after(delayMs: number, actor: Actor, action: () => void): Cancel {
    const event: Event = { at: this.now + delayMs, number: this.#numbered++, actor, action };
    this.#events.add(event);
    return () => {
      event.action = undefined;
      this.#events.remove(event);
    };
  }

  sleep(delayMs: number): Promise<void> {
    return new Promise((resolve) => this.after(delayMs, this.current ?? this.outside, resolve));
  }

  /** Runs `work` as that actor, and settles as the caller. It never settles if the actor dies first. */
  within<T>(actor: Actor, work: () => Promise<T>): Promise<T> {
    const caller = this.current ?? this.outside;
    return new Promise((resolve, reject) =>
      this.after(0, actor, () =>
        work().then(
          (value) => this.after(0, caller, () => resolve(value)),
          (error) => this.after(0, caller, () => reject(error)),
        ),
      ),
    );
  }

  thaw(actor: Actor): void {
    const { backlog = [] } = actor;
    actor.backlog = undefined;
    for (const event of backlog) this.after(0, actor, () => event.action?.());
  }

  /** Rejects if the script has not ended after `elapsedMsMax`. */
  run(script: () => Promise<void>, elapsedMsMax: number): Promise<void> {
    return new Promise((resolve, reject) => {
      let ended = false;
      const fail = (error: unknown): void => {
        ended = true;
        reject(error);
      };
      this.after(elapsedMsMax, this.outside, () => fail(new Error('the simulation did not come to an end')));
      this.after(0, this.outside, () =>
        script().then(() => {
          ended = true;
        }, fail),
      );
      const next = (): void => {
        try {
          if (!ended) this.#runOne();
        } catch (error) {
          fail(error);
        }
      };
      // Node runs promise callbacks between immediates, and nothing else between those that were queued together.
      const turn = (): void => {
        this.current = undefined;
        if (ended) resolve();
        else {
          for (let n = 0; n < EVENTS_PER_TURN; n++) realImmediate(next);
          realImmediate(turn);
        }
      };
      turn();
    });
  }

  #runOne(): void {
    const event = this.#events.shift() as Event;
    const { at, actor, action } = event;
    this.now = at;
    this.current = actor;
    if (actor.dead) return;
    if (actor.backlog) actor.backlog.push(event);
    else action?.();
  }
}
