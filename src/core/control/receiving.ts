/*
 * Leases that have a deadline, for receivers that keep no connection.
 *
 *   receipt = queue id . seq . deliveries
 *
 * It names one delivery, so it is the same after an extension or a restart, and stale after a redelivery.
 */
import type { Delivery } from '../consuming/consumer.ts';
import { type Operation, STALLED } from '../engine/requests.ts';
import type { Ending } from '../engine/settling.ts';
import { STEP } from '../engine/step.ts';
import type { QueueId } from '../message/entry.ts';
import { formatId, idOf } from '../message/id.ts';
import { deadline } from '../message/timing.ts';
import { type Caller, requireQueue } from '../topology/edit.ts';
import { noteUse } from '../topology/queue-use.ts';
import type { Disposal, ReceivedMessage, ReceiveOptions } from './types.ts';

export function receive(caller: Caller, name: string, { max, leaseMs }: ReceiveOptions): Operation<ReceivedMessage[]> {
  return {
    bytes: 0,
    prepare(wants, topology): void {
      const queue = topology.vhost(caller.vhost).queues.get(name);
      if (queue) wants.addHeads(queue.id, { count: max, bytes: STEP.heads.bytes });
    },
    decide({ attempt, topology, queueing }) {
      const queue = requireQueue(topology, caller, name);
      if (queue.consumers.size === 0) noteUse(attempt, queue);
      const deliveries: Delivery[] = [];
      for (let bytes = 0; deliveries.length < max && bytes < STEP.heads.bytes; ) {
        const { delivery, stalled } = queueing.get(queue, deadline(attempt.now, leaseMs));
        if (stalled && deliveries.length === 0) return STALLED;
        if (!delivery) break;
        deliveries.push(delivery);
        bytes += delivery.lease.entry.ref.bytes;
      }
      return () => deliveries.map(describeDelivery);
    },
  };
}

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
  return {
    bytes: needsContent ? STEP.requests.bytes / 8 : 4096 * receipts.length,
    prepare(wants): void {
      for (const receipt of receipts) {
        const named = parseReceipt(receipt);
        if (named) wants.addLease(named.queue, named.seq);
      }
    },
    decide({ topology, settling }) {
      const { id } = requireQueue(topology, caller, name);
      const disposed: Disposed = { stale: [], rest: [] };
      let bytes = 0;
      for (const receipt of receipts) {
        const named = parseReceipt(receipt);
        const lease = named?.queue === id ? settling.lent(id, named.seq, named.deliveries) : undefined;
        if (!lease) disposed.stale.push(receipt);
        else if (bytes >= STEP.requests.bytes) disposed.rest.push(receipt);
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

function describeDelivery({ lease: { entry }, message }: Delivery): ReceivedMessage {
  return {
    id: formatId(idOf(entry)),
    receipt: `${entry.queue}.${entry.seq.toString(36)}.${entry.deliveries}`,
    attempt: entry.deliveries,
    leaseUntil: entry.deadline,
    dueAt: entry.journey.dueAt,
    message,
  };
}

function parseReceipt(receipt: string): { queue: QueueId; seq: number; deliveries: number } | undefined {
  const [, queue, seq, deliveries] = /^(\w{1,32})\.([0-9a-z]{1,10})\.(\d{1,15})$/.exec(receipt) ?? [];
  return queue && seq ? { queue, seq: Number.parseInt(seq, 36), deliveries: Number(deliveries) } : undefined;
}
