import type { Cancel, Clock } from '../clock.ts';
import { invariant } from '../errors.ts';
import type { Log } from '../log.ts';
import type { LaneId } from '../message/entry.ts';

/** How long releases wait for a source that makes no progress. */
export const HOLD_MS_MAX = 10_000;

export const OUTBOX_HOLDER = 'the outbox';
export const sourceHolder = (name: string): string => `the source ${JSON.stringify(name)}`;

/** One that must catch up after downtime, before what it could cancel is released. */
export interface Holder {
  readonly name: string;
  /** The one lane that it holds. Without it, it holds everything in every store. */
  readonly lane?: LaneId;
  /** Its time runs only from when it has reached its far side, because the lane's messages are for there too. */
  readonly patient?: boolean;
}

export interface Holders {
  /** It times their holds. */
  readonly clock: Clock;
  readonly list: readonly Holder[];
}

/** The holds on one engine. */
export class ReleaseHolds {
  readonly #holds = new Map<string, ReleaseHold>();

  constructor(holders: Holders | undefined, log: Log, lifted: (lane: LaneId | undefined) => void) {
    if (!holders) return;
    for (const holder of holders.list)
      this.#holds.set(holder.name, new ReleaseHold(holder, holders.clock, log, () => lifted(holder.lane)));
  }

  /** Whether everything is held. */
  get on(): boolean {
    return this.covers(undefined);
  }

  covers(lane: LaneId | undefined): boolean {
    for (const hold of this.#holds.values()) if (hold.on && hold.holder.lane === lane) return true;
    return false;
  }

  of(holder: string): ReleaseHold {
    const hold = this.#holds.get(holder);
    invariant(hold, 'a holder is named when the broker starts');
    return hold;
  }

  begin(): void {
    for (const hold of this.#holds.values()) hold.begin();
  }

  setStoreAway(away: boolean): void {
    for (const hold of this.#holds.values()) hold.setStoreAway(away);
  }

  close(): void {
    for (const hold of this.#holds.values()) hold.close();
  }
}

/**
 * Keeps scheduled messages back after downtime, while a source applies the cancels that were waiting in it.
 * Each downtime is a round, so that catching up with one cannot end the hold of the next.
 */
export class ReleaseHold {
  /** Told that the source must catch up. */
  onRound: () => void = () => {};
  readonly holder: Holder;
  readonly #clock: Clock;
  readonly #log: Log;
  readonly #lifted: () => void;
  #on = false;
  #round = 0;
  #storeIsAway = false;
  #awaitsFarSide = false;
  #closed = false;
  #cancel: Cancel | undefined;

  constructor(holder: Holder, clock: Clock, log: Log, lifted: () => void) {
    this.holder = holder;
    this.#clock = clock;
    this.#log = log;
    this.#lifted = lifted;
  }

  get on(): boolean {
    return this.#on;
  }

  get round(): number {
    return this.#round;
  }

  begin(): void {
    this.#round++;
    this.#awaitsFarSide = this.holder.patient === true;
    this.extend();
    this.onRound();
  }

  /** Says whether the source's far side answers. It matters only to a patient holder. */
  setReached(reached: boolean): void {
    if (!this.holder.patient || reached !== this.#awaitsFarSide) return;
    this.#awaitsFarSide = false;
    if (reached) this.extend();
    else this.begin();
  }

  /** The source is catching up. */
  extend(): void {
    if (this.#closed) return;
    this.#on = true;
    this.#cancel?.();
    if (this.#storeIsAway || this.#awaitsFarSide) return;
    this.#cancel = this.#clock.after(HOLD_MS_MAX, () => {
      this.#log.warn(
        {},
        `releasing due messages after ${HOLD_MS_MAX} ms, although cancels may be waiting in ${this.holder.name}`,
      );
      this.end(this.#round);
    });
  }

  end(round: number): void {
    if (round !== this.#round || this.#storeIsAway) return;
    this.#cancel?.();
    this.#on = false;
    this.#lifted();
  }

  /** It begins as the store goes, because the step that finds the store again would release. Its time runs from the return. */
  setStoreAway(away: boolean): void {
    if (away === this.#storeIsAway) return;
    this.#storeIsAway = away;
    this.begin();
  }

  close(): void {
    this.#closed = true;
    this.#cancel?.();
  }
}
