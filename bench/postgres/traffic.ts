import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { nowMs } from '../clock.ts';
import { Ledger } from '../ledger.ts';
import type { Contender, Flow } from './contender.ts';

/** A paced sender gathers this much of its timetable into one call. */
const PACE_MS = 10;
/** How long receivers stay after the last message, in case a repeat follows. */
const LINGER_MS = 250;
const NEVER_SENT = Number.POSITIVE_INFINITY;

export interface TrafficOptions {
  readonly count: number;
  readonly bodyBytes: number;
  readonly patienceMs: number;
  readonly signal: AbortSignal;
}

/** One set of messages on their way through a contender. A body is the set's mark, a number and random text. */
export class Traffic {
  readonly ledger: Ledger;
  readonly #contender: Contender;
  readonly #options: TrafficOptions;
  readonly #mark = randomBytes(4).toString('hex');
  readonly #padding: string;

  constructor(contender: Contender, options: TrafficOptions) {
    this.#contender = contender;
    this.#options = options;
    this.ledger = new Ledger({ capacity: options.count, allowanceMs: 0 });
    this.#padding = randomBytes(options.bodyBytes).toString('base64url').slice(0, options.bodyBytes);
  }

  /** Resolves when all are confirmed. Without `perSecond`, they go as fast as that happens. */
  async send(dueMs: (slotMs: number) => number, perSecond?: number): Promise<void> {
    const { ledger } = this;
    const { count, signal } = this.#options;
    const { batch, calls } = this.#contender.sending;
    const size = perSecond ? Math.min(batch, Math.ceil((perSecond * PACE_MS) / 1000)) : batch;
    const startMs = nowMs();
    // Slots are fixed in advance, so a contender that holds the sender back cannot move the due times.
    const slotMs = (number: number): number => (perSecond ? startMs + (number * 1000) / perSecond : nowMs());
    await together(calls, async () => {
      while (ledger.sent < count) {
        signal.throwIfAborted();
        const waitMs = slotMs(ledger.sent) - nowMs();
        if (waitMs > 0) {
          await sleep(waitMs);
          continue;
        }
        const behind = perSecond ? Math.floor((-waitMs * perSecond) / 1000) : 0;
        const messages = Array.from({ length: Math.min(size + behind, batch, count - ledger.sent) }, () => {
          const atMs = Math.ceil(dueMs(slotMs(ledger.sent)));
          const head = `${this.#mark}${ledger.send(atMs)} `;
          return { body: head + this.#padding.slice(head.length), at: new Date(atMs).toISOString() };
        });
        await this.#contender.schedule(messages);
      }
    });
  }

  /** Receives and acks until all have come, or none has for too long. Returns when the last ack was answered. */
  async receive(flow: Flow): Promise<number> {
    const { ledger } = this;
    const { count, patienceMs, signal } = this.#options;
    const startMs = nowMs();
    const endMs = (): number =>
      ledger.arrived === count
        ? ledger.lastArrivalMs + LINGER_MS
        : Math.max(startMs, ledger.lastDueMs, ledger.lastArrivalMs) + patienceMs;
    let ackedMs = startMs;
    // Several receivers on a steady flow would make a 50 ms poll a shorter one.
    await together(flow === 'burst' ? this.#contender.receivers : 1, async () => {
      let acking: Promise<void> | undefined;
      while (nowMs() < endMs()) {
        signal.throwIfAborted();
        const { bodies, ack } = await this.#contender.receive(flow);
        if (bodies.length === 0) continue;
        const atMs = nowMs();
        for (const body of bodies) ledger.arrive(this.#numberOf(body), atMs);
        // One ack travels beside the next receive.
        await acking;
        acking = ack().then(() => {
          ackedMs = nowMs();
        });
        // It is awaited later, and must not count as unhandled until then.
        acking.catch(() => {});
      }
      await acking;
    });
    return ackedMs;
  }

  #numberOf(body: string): number {
    return body.startsWith(this.#mark) ? Number.parseInt(body.slice(this.#mark.length), 10) : NEVER_SENT;
  }
}

async function together(count: number, work: () => Promise<void>): Promise<void> {
  await Promise.all(Array.from({ length: count }, work));
}
