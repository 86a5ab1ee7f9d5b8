import type { ReleaseHold } from '../../core/engine/release-holds.ts';

/** What arrives during one pass is taken in the next. A busy topic is never read to its end, so the passes are counted. */
const PASSES_MAX = 3;

/** Follows one round of a hold, and ends it when what was waiting in every partition has been applied, by any node. */
export class CatchUp {
  done = false;
  readonly #hold: ReleaseHold;
  readonly #round: number;
  #ends: readonly number[] = [];
  #passes = 0;
  #left = 0;

  constructor(hold: ReleaseHold) {
    this.#hold = hold;
    this.#round = hold.round;
  }

  follows(hold: ReleaseHold): boolean {
    return hold === this.#hold && hold.round === this.#round;
  }

  /** `findEnds` gives the offset after the last record of each partition. */
  async look(positions: readonly (number | undefined)[], findEnds: () => Promise<readonly number[]>): Promise<void> {
    // Once it has lapsed it stays off, or a source that keeps failing would delay its lane again and again.
    this.done ||= !this.#hold.on;
    if (this.done || positions.includes(undefined)) return;
    const leftNow = (): number =>
      this.#ends.reduce((sum, end, index) => sum + Math.max(0, end - (positions[index] ?? 0)), 0);
    let left = leftNow();
    const hasMoved = left < this.#left;
    if (left === 0 && this.#passes < PASSES_MAX) {
      this.#ends = await findEnds();
      this.#passes++;
      left = leftNow();
    }
    this.#left = left;
    this.done = left === 0;
    if (this.done) this.#hold.end(this.#round);
    else if (hasMoved && this.#hold.on) this.#hold.extend();
  }
}
