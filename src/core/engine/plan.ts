import { invariant, Refusal } from '../errors.ts';
import type { Leased, Loaded, QueueId, Ready, Scheduled } from '../message/entry.ts';
import { requireQueue } from '../topology/edit.ts';
import { deadlineCame, noteUse } from '../topology/queue-use.ts';
import type { Queue, Topology } from '../topology/topology.ts';
import { type Checked, Forwarding } from './forwarding.ts';
import { Parking } from './parking.ts';
import { type LocalNode, Queueing } from './queueing.ts';
import type {
  GetRequest,
  MessageRequest,
  PublishOutcome,
  PublishRequest,
  Sender,
  TransactionRequest,
  Verdict,
} from './requests.ts';
import { type Attempt, STEP } from './step.ts';

export interface PlanContext {
  readonly topology: Topology;
  readonly node: LocalNode;
  readonly delayLevelsMs: readonly number[];
}

export interface Batch {
  readonly requests: readonly MessageRequest[];
  readonly hungry: readonly QueueId[];
  readonly overfull: readonly QueueId[];
}

/**
 * Decides one step of moving messages. It is a pure function of the batch and the view: it fills in the attempt's
 * changes, and lists what the node must do if the store accepts them.
 */
export class Plan {
  readonly queueing: Queueing;
  readonly parking: Parking;
  readonly published: PublishRequest[] = [];
  /** One for each of `published`. */
  readonly outcomes: (PublishOutcome | Refusal)[] = [];
  readonly refusedSenders = new Map<Sender, Refusal>();
  /** To be called once the step is durable. */
  readonly answers: (() => void)[] = [];
  /** Requests for which this step had no room, in order. */
  readonly postponed: MessageRequest[] = [];
  /** Queues that may have expired. */
  readonly unused: QueueId[];
  readonly #attempt: Attempt;
  readonly #topology: Topology;
  readonly #forwarding: Forwarding;
  readonly #leases: Map<Leased, Loaded<Leased>>;

  constructor(attempt: Attempt, { topology, node, delayLevelsMs }: PlanContext, batch: Batch) {
    this.#attempt = attempt;
    this.#topology = topology;
    const parking = new Parking(attempt);
    const queueing = new Queueing(attempt, node, parking);
    this.parking = parking;
    this.queueing = queueing;
    this.#forwarding = new Forwarding({
      attempt,
      topology,
      queueing,
      parking,
      time: { now: attempt.now, delayLevelsMs },
    });
    this.#leases = new Map(attempt.view.leases.map((loaded) => [loaded.entry, loaded]));
    this.unused = attempt.view.dueMemos.map((memo) => deadlineCame(attempt, memo));

    // What returns to a queue or has expired is dealt with first, so that nothing overtakes it or is dropped for it.
    const transactions = this.#checkTransactions(batch.requests);
    this.#takeBack(batch, transactions);
    this.#publish(batch.requests, transactions);
    this.#release();
    for (const request of batch.requests) if (request.kind === 'get') this.#get(request);
    for (const queue of this.#queues(batch.hungry)) queueing.dispatch(queue);
    queueing.dispatchAll();
    this.#forwarding.buryDead();
    queueing.finish();
  }

  #checkTransactions(requests: readonly MessageRequest[]): Map<TransactionRequest, Checked[]> {
    const sound = new Map<TransactionRequest, Checked[]>();
    for (const request of requests) {
      if (request.kind !== 'transaction') continue;
      const checked = orRefusal(() => request.publishes.map((publish) => this.#forwarding.check(publish)));
      if (checked instanceof Refusal) this.answers.push(() => request.answer.reject(checked));
      else sound.set(request, checked);
    }
    return sound;
  }

  #takeBack(batch: Batch, transactions: ReadonlyMap<TransactionRequest, unknown>): void {
    const refilled = new Set<Queue>();
    for (const request of batch.requests) {
      if (request.kind === 'settle') this.#settle(request.lease.entry, request.verdict, refilled);
      else if (request.kind === 'transaction' && transactions.has(request)) {
        for (const { lease, verdict } of request.settlements) this.#settle(lease.entry, verdict, refilled);
      }
    }
    for (const loaded of this.#attempt.view.due) {
      const { entry } = loaded;
      if (entry.state === 'leased') {
        this.#leases.set(entry, loaded as Loaded<Leased>);
        this.#settle(entry, 'requeue', undefined);
      } else if (entry.state === 'ready') {
        const queue = this.#topology.queues.get(entry.queue);
        invariant(queue, 'a ready message has a queue');
        this.queueing.expire(queue, loaded as Loaded<Ready>);
      }
    }
    for (const queue of [...refilled, ...this.#queues(batch.overfull)]) this.queueing.trim(queue);
    this.#forwarding.buryDead();
  }

  #settle(entry: Leased, verdict: Verdict, refilled: Set<Queue> | undefined): void {
    this.#attempt.changes.removed.push(entry);
    if (verdict === 'ack') return;
    const queue = this.#topology.queues.get(entry.queue);
    if (!queue) return;
    const content = this.#leases.get(entry)?.content;
    if (!content) this.parking.parkFor(queue, entry, 'corrupt');
    else if (verdict === 'reject') {
      this.queueing.dying.push({ queue, message: { content, journey: entry.journey }, reason: 'rejected' });
    } else {
      this.queueing.requeue(queue, entry, content, verdict === 'requeue');
      // As in RabbitMQ, only a classic queue applies its length limit to what comes back.
      if (verdict === 'requeue' && queue.rules.type === 'classic') refilled?.add(queue);
    }
  }

  #publish(requests: readonly MessageRequest[], transactions: ReadonlyMap<TransactionRequest, Checked[]>): void {
    const forwarding = this.#forwarding;
    const copiesMax = forwarding.copies + STEP.copies;
    for (const request of requests) {
      if (request.kind === 'transaction') {
        const outcomes = transactions.get(request)?.map((checked) => forwarding.publish(checked));
        if (outcomes) this.answers.push(() => request.answer.resolve(outcomes));
      } else if (request.kind === 'publish') {
        if (forwarding.copies >= copiesMax) this.postponed.push(request);
        else {
          this.published.push(request);
          this.outcomes.push(this.#publishOne(request));
        }
      }
    }
  }

  #publishOne(request: PublishRequest): PublishOutcome | Refusal {
    const { sender } = request;
    const checked =
      sender.refusal ?? this.refusedSenders.get(sender) ?? orRefusal(() => this.#forwarding.check(request));
    if (!(checked instanceof Refusal)) return this.#forwarding.publish(checked);
    this.refusedSenders.set(sender, checked);
    return checked;
  }

  #release(): void {
    const copiesMax = this.#forwarding.copies + STEP.copies;
    for (const loaded of this.#attempt.view.due) {
      if (this.#forwarding.copies >= copiesMax) return;
      if (loaded.entry.state === 'scheduled') this.#forwarding.release(loaded as Loaded<Scheduled>);
    }
  }

  #get(request: GetRequest): void {
    const queue = orRefusal(() => requireQueue(this.#topology, request.caller, request.queue));
    if (queue instanceof Refusal) {
      this.answers.push(() => request.answer.reject(queue));
      return;
    }
    if (queue.consumers.size === 0) noteUse(this.#attempt, queue);
    const { delivery, remaining } = this.queueing.get(queue);
    if (!delivery && remaining > 0) this.postponed.push(request);
    else this.answers.push(() => request.answer.resolve(delivery && { delivery, remaining }));
  }

  #queues(ids: readonly QueueId[]): Queue[] {
    return ids.flatMap((id) => this.#topology.queues.get(id) ?? []);
  }
}

export function orRefusal<T>(action: () => T): T | Refusal {
  try {
    return action();
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}
