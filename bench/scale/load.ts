import { Connection } from '../client/connection.ts';
import type { Address } from '../client/prepared-message.ts';
import { publish } from '../client/publisher.ts';
import type { Route } from '../delay-methods.ts';
import { Ledger } from '../ledger.ts';
import { figure } from '../report.ts';
import { BACKLOG_DELAYS, randomDelayMs } from '../workloads.ts';
import type { Rig } from './rig.ts';

export const DAY_MS = 86_400_000;
const DISTANT_DELAYS = { ...BACKLOG_DELAYS, minMs: 2 * DAY_MS };
/** How often progress is told, and the stretch that a rate covers. */
const ROUND = 1_000_000;
/** Stock is numbered from here, so a ledger counts one that reaches its consumer as unknown. */
export const FIRST_STOCK_NUMBER = 2 ** 31;

/** Stands in for the ledger of one `publish`, and leaves the account and the numbering to `enter`. */
export class Relay extends Ledger {
  readonly #enter: (dueMs: number) => number;

  constructor(enter: (dueMs: number) => number) {
    super({ capacity: 0, allowanceMs: 0 });
    this.#enter = enter;
  }

  override send(dueMs: number): number {
    this.sent++;
    return this.#enter(dueMs);
  }
}

export interface Load {
  readonly address: Address;
  readonly absolute?: boolean;
  readonly count: number;
  dueMs(slotMs: number, index: number): number;
  /** The ledger of a message that will be consumed. The rest are stock. */
  ledgerOf?(index: number): Ledger | undefined;
  /** What the count in the progress lines starts from. Without it there are none. */
  readonly progressFrom?: number;
}

/** Publishes at full speed. Returns the messages a second of the last million, or of all if they are fewer. */
export async function load(rig: Rig, plan: Load): Promise<number> {
  const { address, absolute = false, count, progressFrom } = plan;
  const { subject, stock } = rig;
  const { bodyBytes, unconfirmedMax } = subject;
  const scheduled = address.header !== undefined && !address.undelayed;
  let index = 0;
  let perSecond = 0;
  const enter = (dueMs: number): number => {
    const ledger = plan.ledgerOf?.(index);
    const stockNumber = FIRST_STOCK_NUMBER + index++;
    if (ledger) return ledger.send(dueMs);
    stock.add(scheduled ? dueMs : undefined);
    return stockNumber;
  };
  const dueMs = (slotMs: number): number => plan.dueMs(slotMs, index);
  while (index < count) {
    const round = { address, absolute, count: (count - index) % ROUND || ROUND, bodyBytes, unconfirmedMax, dueMs };
    const { startMs, endMs } = await Connection.with(subject, (to) => publish(to, new Relay(enter), round));
    perSecond = (round.count * 1000) / (endMs - startMs);
    if (progressFrom === undefined) continue;
    rig.note(`filled ${figure(progressFrom + index)} of ${figure(progressFrom + count)}, at ${figure(perSecond)}/s`);
  }
  return perSecond;
}

export function backlogDueMs(slotMs: number): number {
  return slotMs + randomDelayMs(BACKLOG_DELAYS);
}

/** Like a backlog's, but after the end of any run. */
export function distantDueMs(slotMs: number): number {
  return slotMs + randomDelayMs(DISTANT_DELAYS);
}

/** Raises a lane's backlog. */
export function fill(rig: Rig, route: Route, { from = 0, to }: { from?: number; to: number }): Promise<number> {
  return load(rig, { address: route.byDelay, count: to - from, dueMs: distantDueMs, progressFrom: from });
}
