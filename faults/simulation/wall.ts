import type { World } from './world.ts';

const EPOCH = Date.UTC(2030, 0, 1);
/** A step that began before the clock was set back goes on by the old time. It lasts no longer than this. */
const CARRIED_MS = 10_000;

interface Stretch {
  readonly from: number;
  until: number;
  readonly offset: number;
}

/** The database's wall clock, and all that it has shown. Arguments named `from` and `until` are elapsed time. */
export class Wall {
  readonly #world: World;
  #latest: Stretch = { from: 0, until: Number.POSITIVE_INFINITY, offset: EPOCH };
  readonly #stretches = [this.#latest];

  constructor(world: World) {
    this.#world = world;
  }

  get now(): number {
    return this.#world.now + this.#latest.offset;
  }

  get passedMs(): number {
    return this.now - EPOCH;
  }

  step(byMs: number): void {
    const from = this.#world.now;
    this.#latest.until = from;
    this.#latest = { from, until: Number.POSITIVE_INFINITY, offset: this.#latest.offset + byMs };
    this.#stretches.push(this.#latest);
  }

  /** Undoes the steps back. */
  catchUp(): void {
    this.step(Math.max(...this.#stretches.map(({ offset }) => offset)) - this.#latest.offset);
  }

  lowest(from: number, until: number): number {
    const during = this.#stretches.filter((stretch) => stretch.until >= from && stretch.from <= until);
    return Math.min(...during.map((stretch) => stretch.offset + Math.max(from, stretch.from)));
  }

  /** The first moment, from `from` on, at which a node may rightly hold that `instant` has come. */
  reaches(instant: number, from: number): number {
    let first = Number.POSITIVE_INFINITY;
    for (const stretch of this.#stretches) {
      const at = Math.max(from, stretch.from, instant - stretch.offset);
      if (at <= stretch.until + CARRIED_MS) first = Math.min(first, at);
    }
    return first;
  }
}
