/* The rules for the end of a lease: an ack, a requeue, a retry after a delay, or a dead letter. */
import type { LeasePlace } from '../../store/store.ts';
import type { Content } from '../message/content.ts';
import type { LaneId, Leased } from '../message/entry.ts';
import { idOf } from '../message/id.ts';
import type { DeathReason, Retry } from '../message/journey.ts';
import { deadline, type TimeContext } from '../message/timing.ts';
import { delayedRetryMs, retryDelayMs } from '../topology/retry-rules.ts';
import type { Queue, Topology } from '../topology/topology.ts';
import type { Groups } from './groups.ts';
import type { Lanes } from './lanes.ts';
import type { Parking } from './parking.ts';
import type { LocalNode, Queueing } from './queueing.ts';
import type { Verdict } from './requests.ts';
import type { Attempt } from './step.ts';

/** Beyond AMQP's verdicts: `nack` is a reject that requeues if the queue has no retry delays, and a number is a delay. */
export type Ending = Verdict | 'nack' | 'dead-letter' | number;

export interface SettlingParts {
  readonly attempt: Attempt;
  readonly node: LocalNode;
  readonly topology: Topology;
  readonly time: TimeContext;
  readonly queueing: Queueing;
  readonly lanes: Lanes;
  readonly groups: Groups;
  readonly parking: Parking;
}

const NO_RETRY: Retry = { count: 0, deliveries: 0, failures: 0 };

/** The copies that fill consumer groups share their `seq`. */
const placeOf = ({ queue, seq }: LeasePlace): string => `${queue}:${seq}`;

export class Settling {
  /** Queues that a requeue may have taken past their length limit. */
  readonly refilled = new Set<Queue>();
  readonly #parts: SettlingParts;
  /** Leases with a deadline that this step has ended or extended, by `placeOf`. */
  readonly #changed = new Map<string, Leased | undefined>();
  readonly #extended = new Set<Leased>();

  constructor(parts: SettlingParts) {
    this.#parts = parts;
  }

  /** The lease of this delivery, unless it has run out or been settled. */
  lent(receipt: string, named: LeasePlace & Pick<Leased, 'deliveries'>): Leased | undefined {
    const { attempt } = this.#parts;
    const place = placeOf(named);
    const lease = this.#changed.has(place) ? this.#changed.get(place) : attempt.lease(receipt, named);
    const isCurrent = lease?.queue === named.queue && lease.deliveries === named.deliveries;
    return isCurrent && lease.deadline > attempt.now ? lease : undefined;
  }

  extend(lease: Leased, leaseMs: number): void {
    const { attempt } = this.#parts;
    this.#remove(lease);
    const extended = { ...lease, deadline: deadline(attempt.now, leaseMs), extended: true };
    attempt.changes.added.push(extended);
    this.#extended.add(extended);
    this.#changed.set(placeOf(lease), extended);
  }

  settle(lease: Leased, ending: Ending): void {
    const { attempt, topology, groups, parking } = this.#parts;
    this.#remove(lease);
    if (ending === 'ack') attempt.minutes.note({ type: 'acked', entry: lease });
    const queue = ending === 'ack' ? undefined : topology.queues.get(lease.queue);
    const content = queue && attempt.content(lease.ref);
    if (queue && content) this.#decide(queue, lease, content, ending);
    else {
      groups.leaves(lease, { wasOut: true });
      if (queue) parking.parkFor(queue, lease, 'corrupt');
    }
  }

  /** Parks what a sink's far side will never take. It keeps its id, which the far side may have seen, and its key if that is free. */
  refuse(
    lease: Leased,
    { detail, lane, key }: { detail: string; lane: LaneId | undefined; key: string | undefined },
  ): void {
    const { topology, groups, lanes, parking } = this.#parts;
    this.#remove(lease);
    groups.leaves(lease, { wasOut: true });
    const queue = topology.queues.get(lease.queue);
    const copy = { ref: lease.ref, journey: { ...lease.journey, id: idOf(lease) } };
    const isFree = key !== undefined && !lanes.byKey(key);
    if (queue)
      lanes.noteParked(parking.parkFor(queue, copy, 'refused', { lane, detail, key: isFree ? key : undefined }));
  }

  #decide(queue: Queue, lease: Leased, content: Content, ending: Ending): void {
    const { attempt, node, time, queueing, groups, parking } = this.#parts;
    const { rules } = queue;
    const { delays } = rules.retry;
    const retry = lease.journey.retry ?? NO_RETRY;
    const die = (reason: DeathReason): void => {
      groups.leaves(lease, { wasOut: true });
      if (reason === 'delivery_limit' && rules.deliveryLimitIsDefault && !rules.deadLetter)
        parking.parkFor(queue, lease, 'delivery-limit');
      else queueing.dying.push({ queue, entry: lease, message: { content, journey: lease.journey }, reason });
    };

    const isSpent = retry.count >= (queue.group?.retries ?? Number.POSITIVE_INFINITY);
    if (typeof ending === 'number' || ending === 'reject' || (ending === 'nack' && delays)) {
      const delayMs =
        typeof ending === 'number' ? ending : retryDelayMs(rules.retry, queue.group, retry.count, time.delayLevelsMs);
      if (delayMs === undefined || isSpent) die('rejected');
      else this.#retry(queue, lease, delayMs, { ...retry, count: retry.count + 1 });
    } else if (ending === 'dead-letter') die('rejected');
    else if (queue.group && ending === 'requeue' && lease.deadline <= attempt.now) {
      // To a consumer group a lease that runs out is a failure, whose wait has been served.
      if (isSpent) die('delivery_limit');
      else
        this.#requeue(
          queue,
          { ...lease, journey: { ...lease.journey, retry: { ...retry, count: retry.count + 1 } } },
          content,
          true,
        );
    }
    // A delivery that never left does not count, and nor does one that ended in a retry which was asked for.
    else if (lease.deliveries - Number(ending === 'unsent') - retry.count > rules.deliveryLimit) die('delivery_limit');
    else if (lease.expiresAt <= attempt.now) die('expired');
    else {
      const failed = ending !== 'return';
      const failures = retry.failures + Number(failed);
      const delayMs = ending === 'unsent' ? undefined : delayedRetryMs(rules.retry, failed, failures);
      if (delayMs !== undefined) this.#retry(queue, lease, delayMs, { ...retry, failures });
      else {
        this.#requeue(queue, lease, content, ending !== 'unsent');
        // A classic queue applies its length limit to what comes back, as in RabbitMQ, if this node's consumer sent it back.
        if (ending !== 'unsent' && rules.type === 'classic' && lease.node === node.id) this.refilled.add(queue);
      }
    }
  }

  #requeue(queue: Queue, lease: Leased, content: Content, wasSent: boolean): void {
    this.#parts.attempt.minutes.note({ type: 'requeued', entry: lease });
    this.#parts.queueing.requeue(queue, lease, content, wasSent);
  }

  /** The message keeps its seat, and with that its group waits for it. */
  #retry(queue: Queue, lease: Leased, delayMs: number, retry: Retry): void {
    const { attempt, lanes } = this.#parts;
    const { ref, seq, group, deliveries } = lease;
    const journey = { ...lease.journey, id: idOf(lease), retry: { ...retry, deliveries } };
    const seat = { queue: queue.id, seq, group };
    const dueAt = deadline(attempt.now, delayMs);
    lanes.schedule(queue.lane, dueAt, { ref, journey, cause: 'retry', onlyQueue: queue.name, seat });
    attempt.minutes.note({ type: 'retried', entry: lease, dueAt });
  }

  #remove(lease: Leased): void {
    const { changes } = this.#parts.attempt;
    if (Number.isFinite(lease.deadline)) this.#changed.set(placeOf(lease), undefined);
    if (this.#extended.size > 0 && this.#extended.has(lease)) changes.withdrawn.add(lease);
    else changes.removed.push(lease);
  }
}
