import { newTally, type StepReport, type Tally } from '../core/engine/report.ts';
import { counter, type Family } from './format.ts';
import { Histogram } from './histogram.ts';

export const SHORT_BOUNDS_MS: readonly number[] = [1, 2, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 10_000];
const LATENESS_BOUNDS_MS = [...SHORT_BOUNDS_MS, 60_000, 600_000, 3_600_000];

/** What this node's steps have done. It is on the hot path, so it only adds to numbers. */
export class Traffic {
  /** Each starts at zero, or `rate()` would miss the first of its kind. */
  readonly #totals: Tally = newTally();
  readonly #events = Object.keys(this.#totals) as (keyof Tally)[];
  readonly #lateness = new Histogram(LATENESS_BOUNDS_MS);
  readonly #sync = new Histogram(SHORT_BOUNDS_MS);

  record({ tally, releasedDueAts, decidedAt, durableAt }: StepReport): void {
    let moved = 0;
    for (const event of this.#events) {
      this.#totals[event] += tally[event];
      moved += tally[event];
    }
    for (const dueAt of releasedDueAts) this.#lateness.observe(durableAt - dueAt);
    // A step that only looked has nothing to sync, and would hide a slow disk.
    if (moved > 0) this.#sync.observe(durableAt - decidedAt);
  }

  families(): Family[] {
    const events = this.#events.map((event) => ({ labels: { event }, value: this.#totals[event] }));
    return [
      counter('tarry_message_events_total', 'What this node has done with messages.', events),
      this.#lateness.family('tarry_release_lateness_seconds', 'From the due time until the release was on disk.'),
      this.#sync.family(
        'tarry_sync_duration_seconds',
        'From deciding a step that moves messages until it was on disk.',
      ),
    ];
  }
}
