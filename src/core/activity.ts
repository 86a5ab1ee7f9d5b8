/*
 * What this node's steps have done lately, in a ring of short buckets. It is on the hot path, so it only adds to numbers.
 *
 * Lateness is counted in bins: one for each millisecond up to 16, and then eight for each doubling.
 */
import type { Clock } from './clock.ts';
import { newTally, type StepReport, type Tally } from './engine/report.ts';

const BUCKET_MS = 2000;
const BUCKETS = 150;
/** The last bin has all from 24 days on. */
const BINNED_MS_MAX = 2 ** 31 - 1;
const BINS = binOf(BINNED_MS_MAX) + 1;
const EVENTS = Object.keys(newTally()) as (keyof Tally)[];

export interface RecentActivity {
  readonly from: number;
  readonly bucketMs: number;
  /** Each second, in the buckets that have ended. */
  readonly rates: Record<keyof Tally, number[]>;
  /** In milliseconds, and up to this moment. */
  readonly lateness: Record<'count' | 'p50' | 'p99' | 'max', number> | undefined;
}

interface Bucket {
  /** Counted from the epoch. */
  readonly number: number;
  readonly tally: Tally;
  readonly lateness: Uint32Array;
  latenessMax: number;
}

export class Activity {
  readonly #clock: Clock;
  /** One more than are shown, for the one that is filling. */
  readonly #ring = new Array<Bucket | undefined>(BUCKETS + 1);

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  record({ tally, releasedDueAts, durableAt }: StepReport): void {
    const number = this.#current();
    const bucket = this.#find(number) ?? this.#begin(number);
    for (const event of EVENTS) bucket.tally[event] += tally[event];
    for (const dueAt of releasedDueAts) {
      const lateMs = Math.max(0, Math.round(durableAt - dueAt));
      (bucket.lateness[binOf(Math.min(lateMs, BINNED_MS_MAX))] as number)++;
      if (lateMs > bucket.latenessMax) bucket.latenessMax = lateMs;
    }
  }

  recent(): RecentActivity {
    const first = this.#current() - BUCKETS;
    const buckets = Array.from(this.#ring, (_, index) => this.#find(first + index));
    const ratesOf = (event: keyof Tally): number[] =>
      buckets.slice(0, BUCKETS).map((bucket) => ((bucket?.tally[event] ?? 0) * 1000) / BUCKET_MS);
    return {
      from: first * BUCKET_MS,
      bucketMs: BUCKET_MS,
      rates: Object.fromEntries(EVENTS.map((event) => [event, ratesOf(event)])) as RecentActivity['rates'],
      lateness: latenessIn(buckets.filter((bucket) => bucket !== undefined)),
    };
  }

  #current(): number {
    return Math.floor(this.#clock.now() / BUCKET_MS);
  }

  #find(number: number): Bucket | undefined {
    const bucket = this.#ring[number % this.#ring.length];
    return bucket?.number === number ? bucket : undefined;
  }

  #begin(number: number): Bucket {
    const bucket = { number, tally: newTally(), lateness: new Uint32Array(BINS), latenessMax: 0 };
    this.#ring[number % this.#ring.length] = bucket;
    return bucket;
  }
}

function latenessIn(buckets: readonly Bucket[]): RecentActivity['lateness'] {
  let count = 0;
  const upTo = Array.from({ length: BINS }, (_, bin) => {
    for (const { lateness } of buckets) count += lateness[bin] as number;
    return count;
  });
  if (count === 0) return undefined;
  const max = Math.max(...buckets.map(({ latenessMax }) => latenessMax));
  const percentile = (percent: number): number =>
    Math.min(max, topOf(upTo.findIndex((seen) => seen * 100 >= count * percent)));
  return { count, p50: percentile(50), p99: percentile(99), max };
}

function binOf(ms: number): number {
  const shift = Math.max(0, 28 - Math.clz32(ms));
  return shift * 8 + (ms >> shift);
}

function topOf(bin: number): number {
  if (bin === BINS - 1) return Number.POSITIVE_INFINITY;
  const shift = Math.max(0, (bin >> 3) - 1);
  return (bin - shift * 8 + 1) * 2 ** shift - 1;
}
