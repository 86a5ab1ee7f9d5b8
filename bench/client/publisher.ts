import { nowMs } from '../clock.ts';
import type { Ledger } from '../ledger.ts';
import { Confirms } from './confirms.ts';
import type { Connection } from './connection.ts';
import { type Address, PreparedMessage } from './prepared-message.ts';

/** Small enough that the broker works on one write while the next is prepared. */
const WRITE_BYTES = 64 * 1024;

export interface Publishing {
  readonly address: Address;
  /** Whether the address takes the due time itself, and not a delay. */
  readonly absolute: boolean;
  readonly count: number;
  readonly bodyBytes: number;
  readonly unconfirmedMax: number;
  /** Without it, messages go as fast as they are confirmed. */
  readonly perSecond?: number | undefined;
  /** The due time of a message that should be sent at `slotMs`. */
  dueMs(slotMs: number): number;
}

/** Publishes with confirms, entering each message in the ledger. Returns when it began and when all were confirmed. */
export async function publish(
  connection: Connection,
  ledger: Ledger,
  plan: Publishing,
): Promise<{ startMs: number; endMs: number }> {
  const { count, perSecond } = plan;
  const message = new PreparedMessage(plan.address, { bodyBytes: plan.bodyBytes, frameMax: connection.frameMax });
  const perWrite = Math.ceil(WRITE_BYTES / message.length);
  const confirms = new Confirms();
  await connection.call({ name: 'confirm.select', noWait: false }, 'confirm.select-ok');
  const startMs = nowMs();

  const writeBatch = (size: number): void => {
    const frames = Buffer.allocUnsafe(size * message.length);
    const sentMs = nowMs();
    for (let at = 0; at < frames.length; at += message.length) {
      // Slots are fixed in advance, so a broker that holds the publisher back cannot move the due times.
      const dueMs = plan.dueMs(perSecond ? startMs + (ledger.sent * 1000) / perSecond : sentMs);
      const delayMs = Math.round(dueMs - sentMs);
      // The ledger gets what the rounded delay asks for. A due time that has passed stays, and counts as lateness.
      const number = ledger.send(plan.absolute || delayMs < 1 ? dueMs : sentMs + delayMs);
      message.write(frames, at, { number, timeMs: plan.absolute ? dueMs : Math.max(1, delayMs) });
    }
    connection.write(frames);
  };
  const writeAllowed = (): void => {
    const slots = perSecond ? Math.floor(((nowMs() - startMs) * perSecond) / 1000) + 1 : count;
    const allowed = Math.min(count, slots, confirms.count + plan.unconfirmedMax);
    while (ledger.sent < allowed) writeBatch(Math.min(perWrite, allowed - ledger.sent));
  };

  const stalled = setTimeout(() => {
    connection.fail(
      new Error(`confirms stopped at ${confirms.count} of ${count} for ${connection.patienceMs / 1000} s`),
    );
  }, connection.patienceMs);
  const pace = perSecond ? setInterval(writeAllowed, 1) : undefined;
  const confirmed = new Promise<number>((resolve) => {
    connection.listener = {
      onMethod(method) {
        if (method.name === 'basic.nack') throw new Error(`the broker refused message ${method.deliveryTag}`);
        if (method.name === 'basic.ack') confirms.add(method);
      },
      onRead() {
        stalled.refresh();
        if (confirms.count >= count) resolve(nowMs());
        else writeAllowed();
      },
    };
  });
  try {
    writeAllowed();
    return { startMs, endMs: await Promise.race([confirmed, connection.failed]) };
  } finally {
    connection.listener = {};
    clearTimeout(stalled);
    clearInterval(pace);
  }
}
