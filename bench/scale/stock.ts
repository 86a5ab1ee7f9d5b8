import { nowMs } from '../clock.ts';
import { type Audit, WHOLE_MILLISECOND_MS } from '../ledger.ts';

export interface StockCounts {
  readonly scheduled: number;
  readonly ready: number;
}

/**
 * The messages that nobody consumes, which a broker must therefore still hold. They are too many for a ledger, so
 * they are counted. A long run outlasts the shortest delays, so the few due times that it can reach are kept.
 */
export class Stock {
  #count = 0;
  #readyAtOnce = 0;
  readonly #horizonMs: number;
  readonly #nearDueMs: number[] = [];

  constructor(runMsMax: number) {
    this.#horizonMs = nowMs() + runMsMax;
  }

  /** With no due time, the message is ready at once. */
  add(dueMs: number | undefined): void {
    this.#count++;
    if (dueMs === undefined) this.#readyAtOnce++;
    else if (dueMs <= this.#horizonMs) this.#nearDueMs.push(dueMs);
  }

  /** For cancelled messages, which must have been due after the run. */
  remove(count: number): void {
    this.#count -= count;
  }

  audit({ scheduled, ready }: StockCounts): Audit {
    const byMs = nowMs() + WHOLE_MILLISECOND_MS;
    const readyMax = this.#nearDueMs.reduce((sum, dueMs) => sum + Number(dueMs < byMs), this.#readyAtOnce);
    const missing = this.#count - scheduled - ready;
    return {
      sent: this.#count,
      lost: Math.max(0, missing),
      early: Math.max(0, ready - readyMax),
      repeated: Math.max(0, -missing),
      unknown: 0,
      roundedEarly: 0,
    };
  }
}
