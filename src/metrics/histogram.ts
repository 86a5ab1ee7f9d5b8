import type { Family, Sample } from './format.ts';

/** Takes milliseconds, as the broker has them, and shows seconds, as Prometheus wants them. */
export class Histogram {
  readonly #boundsMs: Float64Array;
  readonly #counts: Float64Array;
  #sumMs = 0;

  constructor(boundsMs: readonly number[]) {
    this.#boundsMs = Float64Array.from([...boundsMs, Number.POSITIVE_INFINITY]);
    this.#counts = new Float64Array(this.#boundsMs.length);
  }

  /** A clock that is stepped back can make a duration negative, and a sum must never fall. */
  observe(durationMs: number): void {
    let bucket = 0;
    while (durationMs > (this.#boundsMs[bucket] as number)) bucket++;
    (this.#counts[bucket] as number)++;
    if (durationMs > 0) this.#sumMs += durationMs;
  }

  family(name: string, help: string): Family {
    let count = 0;
    const buckets = Array.from(this.#boundsMs, (boundMs, bucket): Sample => {
      count += this.#counts[bucket] as number;
      const le = Number.isFinite(boundMs) ? String(boundMs / 1000) : '+Inf';
      return { suffix: '_bucket', labels: { le }, value: count };
    });
    const samples: Sample[] = [
      ...buckets,
      { suffix: '_sum', value: this.#sumMs / 1000 },
      { suffix: '_count', value: count },
    ];
    return { name, help, type: 'histogram', samples };
  }
}
