/**
 * A broker that counts a delay in whole milliseconds drops the fraction of the one in which the message came, so it
 * can be ahead by anything less than this. An instant has no such excuse.
 */
export const WHOLE_MILLISECOND_MS = 1;

/** Counts of messages. All but `sent` and `roundedEarly` are faults. */
export interface Audit {
  readonly sent: number;
  readonly lost: number;
  readonly early: number;
  readonly repeated: number;
  /** Arrivals with a number that was never sent. */
  readonly unknown: number;
  /** Ahead of the due time, but within the allowance. */
  readonly roundedEarly: number;
}

export interface Lateness {
  readonly p50Ms: number;
  readonly p99Ms: number;
  readonly maxMs: number;
}

export const FAULTS = ['lost', 'early', 'repeated', 'unknown'] as const;

export function faultsOf(audit: Audit): string[] {
  return FAULTS.filter((fault) => audit[fault] > 0).map((fault) => `${audit[fault]} ${fault}`);
}

/** When each numbered message was due, and when it came. */
export class Ledger {
  sent = 0;
  /** Distinct messages. */
  arrived = 0;
  lastDueMs = 0;
  lastArrivalMs = 0;
  readonly #allowanceMs: number;
  readonly #dueMs: Float64Array;
  /** Zero until the message has come. */
  readonly #arrivalMs: Float64Array;
  readonly #seen = { early: 0, repeated: 0, unknown: 0, roundedEarly: 0 };

  constructor({ capacity, allowanceMs }: { capacity: number; allowanceMs: number }) {
    this.#allowanceMs = allowanceMs;
    this.#dueMs = new Float64Array(capacity);
    this.#arrivalMs = new Float64Array(capacity);
  }

  /** Enters the next message, and returns its number. */
  send(dueMs: number): number {
    this.#dueMs[this.sent] = dueMs;
    if (dueMs > this.lastDueMs) this.lastDueMs = dueMs;
    return this.sent++;
  }

  arrive(number: number, atMs: number): void {
    if (number >= this.sent) this.#seen.unknown++;
    else if (this.#arrivalMs[number] !== 0) this.#seen.repeated++;
    else {
      this.#arrivalMs[number] = atMs;
      this.lastArrivalMs = atMs;
      this.arrived++;
      const aheadMs = (this.#dueMs[number] as number) - atMs;
      if (aheadMs > 0) this.#seen[aheadMs < this.#allowanceMs ? 'roundedEarly' : 'early']++;
    }
  }

  /** Every message must have come, or be among the `pending` that the broker rightly still has. */
  audit(pending = 0): Audit {
    const missing = this.sent - this.arrived - pending;
    const repeated = this.#seen.repeated + Math.max(0, -missing);
    return { sent: this.sent, lost: Math.max(0, missing), ...this.#seen, repeated };
  }

  /** Nearest-rank percentiles over the messages that came, if any did, among those numbered `from` up to `to`. */
  lateness(from = 0, to = this.sent): Lateness | undefined {
    const sorted = this.#arrivalMs
      .subarray(from, to)
      .map((atMs, index) => (atMs === 0 ? Number.NaN : atMs - (this.#dueMs[from + index] as number)))
      .filter((lateMs) => !Number.isNaN(lateMs))
      .sort();
    if (sorted.length === 0) return undefined;
    const percentile = (percent: number): number => sorted[Math.ceil((sorted.length * percent) / 100) - 1] as number;
    return { p50Ms: percentile(50), p99Ms: percentile(99), maxMs: percentile(100) };
  }
}
