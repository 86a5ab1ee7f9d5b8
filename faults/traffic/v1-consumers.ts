import { hasCode } from '../../src/client/errors.ts';
import type { Settled } from '../../src/client/index.ts';
import type { Settle } from '../ledger/ledger.ts';
import type { Client } from './client.ts';
import { noting } from './v1.ts';

interface Taken {
  readonly receipt: string;
  readonly settle: Settle;
}

/** Acks most deliveries, retries a few after a delay, and lets a few leases run out. */
export function consumeOverV1(queue: string): Client {
  return async ({ ledger, random, tarry, leave, cut: signal }) => {
    const settleAll = async (taken: readonly Taken[], delay?: number): Promise<void> => {
      const replies = taken.map(({ settle }) => settle(delay === undefined ? 'ack' : 'requeue', delay));
      const call =
        delay === undefined ? tarry.ack(queue, taken, { signal }) : tarry.nack(queue, taken, { delay, signal });
      const allStale = (error: unknown): Settled => {
        if (!hasCode(error, 'lease-lost')) throw error;
        return { count: 0, stale: taken.map(({ receipt }) => receipt) };
      };
      const stale = new Set((await noting(call.catch(allStale), ...replies))?.stale);
      for (const [index, { receipt }] of taken.entries()) replies[index]?.(stale.has(receipt) ? 'refused' : 'done');
    };

    // Leases are short, since a drain waits for those that a crash left. They grow if the broker is too slow for them.
    let lease = 500;
    while (!leave.aborted) {
      const messages = await tarry.receive(queue, { max: 500, wait: 1000, lease, signal: leave });
      const startMs = performance.now();
      const acked: Taken[] = [];
      const retried: Taken[] = [];
      for (const { body = '', attempt, receipt } of messages) {
        const taken = { receipt, settle: ledger.deliver(body, { queue, marked: attempt > 1, attempt }) };
        if (attempt > 1 || random.chance(0.95)) acked.push(taken);
        else if (random.chance(0.8)) retried.push(taken);
      }
      await Promise.all([settleAll(acked), settleAll(retried, 1 + random.below(200))]);
      lease = Math.max(500, Math.ceil(4 * (performance.now() - startMs)));
    }
  };
}
