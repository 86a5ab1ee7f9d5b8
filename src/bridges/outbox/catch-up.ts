import type { ReleaseHold } from '../../core/engine/release-holds.ts';
import type { Backlog } from './table.ts';

/** What arrives during one pass is taken in the next. A busy outbox is never empty, so the passes are counted. */
const PASSES_MAX = 3;

/** Follows one round of a hold, and ends it when the rows that were waiting have been applied. */
export class CatchUp {
  readonly #hold: ReleaseHold;
  readonly #round: number;
  readonly #behind: Map<string, { firstId: number; lastId: number; passes: number } | undefined>;

  constructor(hold: ReleaseHold, vhosts: readonly string[]) {
    this.#hold = hold;
    this.#round = hold.round;
    this.#behind = new Map(vhosts.map((vhost) => [vhost, undefined]));
  }

  get done(): boolean {
    return this.#behind.size === 0;
  }

  follows(hold: ReleaseHold): boolean {
    return hold === this.#hold && hold.round === this.#round;
  }

  /** Begins the next round, unless it has begun. */
  fallBehind(): void {
    if (this.follows(this.#hold)) this.#hold.begin();
  }

  /** It goes by the first row that waits, so it does not matter which node does the work. */
  saw(vhost: string, backlog: Backlog | undefined): void {
    if (!this.#behind.has(vhost)) return;
    const before = this.#behind.get(vhost);
    const inPass = before && backlog && backlog.firstId <= before.lastId;
    if (!backlog || (!inPass && before?.passes === PASSES_MAX)) {
      this.#behind.delete(vhost);
      if (this.done) this.#hold.end(this.#round);
      return;
    }
    const { firstId, lastId } = backlog;
    if (before && firstId !== before.firstId) this.#hold.extend();
    this.#behind.set(vhost, inPass ? { ...before, firstId } : { firstId, lastId, passes: (before?.passes ?? 0) + 1 });
  }
}
