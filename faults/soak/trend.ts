/* Whether a long run stayed flat. Its first quarter is a warm-up, and its second is compared with its last. */

export interface Sample {
  readonly atMs: number;
  readonly value: number;
}

export interface Gauge {
  readonly name: string;
  readonly unit: string;
  /** The quantile that stands for a quarter. */
  readonly quantile: number;
  /** It is flat if it ends at no more than this times what it was, plus `slack`. */
  readonly factor: number;
  readonly slack: number;
}

export const MEMORY: Gauge = { name: 'memory (RssAnon), median', unit: 'MiB', quantile: 0.5, factor: 1.1, slack: 16 };
export const DESCRIPTORS: Gauge = { name: 'descriptors, median', unit: 'open', quantile: 0.5, factor: 1, slack: 24 };
export const LATENESS: Gauge = { name: 'lateness, p99', unit: 'ms', quantile: 0.99, factor: 2, slack: 50 };

export function trendOf(gauge: Gauge, samples: readonly Sample[], lastedMs: number): { line: string; flat: boolean } {
  const quarters = [0, 1, 2, 3].map((quarter) => {
    const within = samples.filter(({ atMs }) => Math.floor((4 * atMs) / lastedMs) === quarter);
    const sorted = Float64Array.from(within, ({ value }) => value).sort();
    return sorted[Math.floor(gauge.quantile * sorted.length)] ?? Number.NaN;
  });
  const [, before, , after] = quarters as [number, number, number, number];
  return {
    line: `${gauge.name}, by quarter: ${quarters.map(Math.round).join(', ')} ${gauge.unit}`,
    flat: after <= before * gauge.factor + gauge.slack,
  };
}
