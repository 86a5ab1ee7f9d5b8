/*
 * Leases that have a deadline, for receivers that keep no connection.
 *
 *   receipt = queue id . seq . first deadline . deliveries
 *
 * It names one delivery, so it is the same after an extension or a restart, and stale after a redelivery.
 */
import type { Delivery } from '../consuming/consumer.ts';
import type { Operation } from '../engine/requests.ts';
import type { Ending } from '../engine/settling.ts';
import { STEP } from '../engine/step.ts';
import type { Leased } from '../message/entry.ts';
import { base36, formatId, idOf } from '../message/id.ts';
import { present } from '../message/present.ts';
import { type Caller, requireQueue } from '../topology/edit.ts';
import type { Disposal, ReceivedMessage } from './types.ts';

export interface Disposed {
  readonly stale: string[];
  /** Receipts for which the step had no room. */
  readonly rest: string[];
}

export function dispose(
  caller: Caller,
  name: string,
  receipts: readonly string[],
  disposal: Disposal,
): Operation<Disposed> {
  const needsContent = disposal.action !== 'ack' && disposal.action !== 'extend';
  const parsed = receipts.map(parseReceipt);
  return {
    bytes: needsContent ? STEP.requestBytes / 8 : 1024 * receipts.length,
    prepare(wants): void {
      for (const [index, named] of parsed.entries()) if (named) wants.leases.set(receipts[index] as string, named);
    },
    decide({ topology, settling }) {
      // What never reached its receiver goes back, whatever has become of that receiver's rights.
      if (disposal.action !== 'unsent') caller.rights.require('read', { kind: 'queue', name });
      const { id } = requireQueue(topology, caller, name);
      const disposed: Disposed = { stale: [], rest: [] };
      let bytes = 0;
      for (const [index, receipt] of receipts.entries()) {
        const named = parsed[index];
        const lease = named?.queue === id ? settling.lent(receipt, named) : undefined;
        if (!lease) disposed.stale.push(receipt);
        else if (bytes >= STEP.requestBytes) disposed.rest.push(receipt);
        else if (disposal.action === 'extend') settling.extend(lease, disposal.leaseMs);
        else {
          const ending: Ending = disposal.action === 'retry' ? disposal.delayMs : disposal.action;
          settling.settle(lease, ending);
          if (needsContent) bytes += lease.ref.bytes;
        }
      }
      return () => disposed;
    },
  };
}

export function describeDelivery(delivery: Delivery): ReceivedMessage {
  const { lease, content, journey, deliveryCount } = delivery;
  const { entry } = lease;
  const gainsOnlyFields = !journey.deadLetter && deliveryCount === 0 && content.properties.isBare;
  return {
    id: formatId(idOf(entry)),
    receipt: `${entry.queue}.${base36(entry.seq)}.${base36(entry.deadline)}.${entry.deliveries}`,
    attempt: entry.deliveries,
    leaseUntil: entry.deadline,
    dueAt: entry.journey.dueAt,
    message: gainsOnlyFields ? content : present(delivery),
  };
}

export function parseReceipt(receipt: string): Pick<Leased, 'queue' | 'seq' | 'deadline' | 'deliveries'> | undefined {
  const [, queue, seq, deadline, deliveries] =
    /^(\w{1,32})\.([0-9a-z]{1,10})\.([0-9a-z]{1,9})\.(\d{1,15})$/.exec(receipt) ?? [];
  if (!queue || !seq || !deadline) return undefined;
  return {
    queue,
    seq: Number.parseInt(seq, 36),
    deadline: Number.parseInt(deadline, 36),
    deliveries: Number(deliveries),
  };
}
