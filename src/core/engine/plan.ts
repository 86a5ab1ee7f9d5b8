import { JOB_PREFIX, type JobRecord, jobFellDue, readJob } from '../control/job-record.ts';
import { invariant, orRefusal, Refusal } from '../errors.ts';
import { type LaneId, type Loaded, NEVER, type QueueId, type Ready, type Scheduled } from '../message/entry.ts';
import { deadline } from '../message/timing.ts';
import { RECURRENCE_PREFIX, runRecurrence } from '../recurrence/record.ts';
import { ROUTE_STEPS_MAX } from '../routing/effort.ts';
import { FILL_PREFIX, fillSome } from '../topics/filling.ts';
import { mayUse, requireQueue } from '../topology/edit.ts';
import { deadlineCame, noteUse, UNUSED_PREFIX } from '../topology/queue-use.ts';
import { holdsRetained } from '../topology/topic-rules.ts';
import type { Queue } from '../topology/topology.ts';
import { checkBack } from './check-back.ts';
import { releaseAtPace } from './pacing.ts';
import type { Checked } from './publishing.ts';
import type { ReleaseHolds } from './release-holds.ts';
import {
  type GetOptions,
  type GetRequest,
  type Got,
  LATER,
  type MessageRequest,
  type OperationRequest,
  type PublishOutcome,
  type PublishRequest,
  type Sender,
  type TransactionRequest,
} from './requests.ts';
import type { Scope } from './scope.ts';
import { STEP } from './step.ts';
import type { Waiters } from './waiters.ts';

export interface Batch {
  readonly requests: readonly MessageRequest[];
  readonly hungry: readonly QueueId[];
  readonly overfull: readonly QueueId[];
  readonly waiters: Pick<Waiters, 'lineOf'>;
  /** While it is on, scheduled messages stay due. It may come on while the step waits for the store. */
  readonly releaseHolds: Pick<ReleaseHolds, 'on' | 'covers'>;
}

/**
 * Decides one step of moving messages. It is a pure function of the batch and the view: it fills in the attempt's
 * changes, and lists what the node must do if the store accepts them.
 */
export class Plan {
  readonly scope: Scope;
  readonly published: PublishRequest[] = [];
  /** One for each of `published`. */
  readonly outcomes: (PublishOutcome | Refusal)[] = [];
  readonly refusedSenders = new Map<Sender, Refusal>();
  /** To be called once the step is durable. */
  readonly answers: (() => void)[] = [];
  /** Requests that this step could not answer, in order. */
  readonly postponed: MessageRequest[] = [];
  /** Requests that may take many steps to answer, and must not hold up those behind them. */
  readonly stalled: MessageRequest[] = [];
  /** Requests that begin to wait for their queues, and those that have been waiting and now have their answers. */
  readonly waiting = new Map<GetRequest, LaneId>();
  readonly served: GetRequest[] = [];
  /** Queues that may have expired. */
  readonly unused: QueueId[] = [];
  /** Jobs that nobody seems to be working on. */
  readonly stalledJobs: JobRecord[] = [];
  /** Lanes that have new check-backs. */
  readonly offered: readonly LaneId[];

  constructor(scope: Scope, batch: Batch) {
    this.scope = scope;
    const { queueing, forwarding } = scope;
    this.#serveMemos();
    // What returns to a queue or has expired is dealt with first, so that nothing overtakes it or is dropped for it.
    const transactions = this.#checkTransactions(batch.requests);
    this.#takeBack(batch, transactions);
    // A cancel that comes in the very step in which its message is due still wins.
    this.#serveRequests(batch.requests, transactions);
    this.offered = checkBack(scope);
    if (!batch.releaseHolds.on) this.#release(batch.releaseHolds);
    this.#serveWaiters(batch.waiters);
    for (const request of batch.requests) if (request.kind === 'get') this.#get(request);
    for (const queue of this.#queues(batch.hungry)) queueing.dispatch(queue);
    queueing.dispatchAll();
    forwarding.buryDead();
    queueing.finish();
  }

  #serveMemos(): void {
    const { attempt } = this.scope;
    for (const memo of attempt.view.dueMemos) {
      if (memo.name.startsWith(UNUSED_PREFIX)) this.unused.push(deadlineCame(attempt, memo));
      else if (memo.name.startsWith(RECURRENCE_PREFIX)) runRecurrence(this.scope, memo);
      else if (memo.name.startsWith(FILL_PREFIX)) fillSome(this.scope, memo);
      else if (memo.name.startsWith(JOB_PREFIX)) {
        if (jobFellDue(attempt, memo)) this.stalledJobs.push(readJob(memo));
      }
      // Any other memo's due time is the end of its life.
      else attempt.setMemo(memo.name, undefined);
    }
  }

  #checkTransactions(requests: readonly MessageRequest[]): Map<TransactionRequest, Checked[]> {
    const { admission, publishing } = this.scope;
    const sound = new Map<TransactionRequest, Checked[]>();
    for (const request of requests) {
      if (request.kind !== 'transaction') continue;
      const checked = orRefusal(() => admission.allOrNothing(() => publishing.checkTogether(request.publishes)));
      if (checked instanceof Refusal) this.answers.push(() => request.answer.reject(checked));
      else sound.set(request, checked);
    }
    return sound;
  }

  #takeBack(batch: Batch, transactions: ReadonlyMap<TransactionRequest, unknown>): void {
    const { attempt, topology, settling, queueing, forwarding } = this.scope;
    for (const request of batch.requests) {
      if (request.kind === 'settle') settling.settle(request.lease.entry, request.verdict);
      else if (request.kind === 'transaction' && transactions.has(request)) {
        for (const { lease, verdict } of request.settlements) settling.settle(lease.entry, verdict);
      }
    }
    for (const { entry } of attempt.view.due) if (entry.state === 'leased') settling.settle(entry, 'requeue');
    forwarding.buryDead();
    const byQueue = this.#due<Ready>('ready', ({ queue }) => queue);
    for (const [id, expired] of byQueue) {
      if (holdsRetained(id)) {
        for (const { entry } of expired) attempt.changes.removed.push(entry);
        continue;
      }
      const queue = topology.queues.get(id);
      invariant(queue, 'a ready message has a queue');
      this.#takeTurn(expired, byQueue.size, (loaded) => {
        queueing.expire(queue, loaded);
        forwarding.buryDead();
      });
    }
    for (const queue of [...settling.refilled, ...this.#queues(batch.overfull)]) queueing.trim(queue);
    forwarding.buryDead();
  }

  #serveRequests(requests: readonly MessageRequest[], transactions: ReadonlyMap<TransactionRequest, Checked[]>): void {
    const { admission, forwarding, publishing } = this.scope;
    const copiesMax = forwarding.copies + STEP.copies;
    const routeStepsMax = forwarding.routeSteps + ROUTE_STEPS_MAX;
    // First, so that nothing comes between their checks and their effects.
    for (const [{ answer }, publishes] of transactions) {
      const outcomes = publishes.map((checked) => publishing.publish(checked));
      this.answers.push(() => answer.resolve(outcomes));
    }
    for (const request of requests) {
      if (request.kind === 'operation') {
        if (forwarding.routeSteps > routeStepsMax) this.postponed.push(request);
        else this.#operate(request);
      } else if (request.kind === 'publish') {
        if (forwarding.copies >= copiesMax || admission.judgedBytes >= STEP.requestBytes) this.postponed.push(request);
        else {
          this.published.push(request);
          this.outcomes.push(this.#publish(request));
        }
      }
    }
  }

  #publish(request: PublishRequest): PublishOutcome | Refusal {
    const { sender } = request;
    const { publishing } = this.scope;
    const checked = sender.refusal ?? this.refusedSenders.get(sender) ?? orRefusal(() => publishing.check(request));
    if (!(checked instanceof Refusal)) return publishing.publish(checked);
    this.refusedSenders.set(sender, checked);
    return checked;
  }

  #operate(request: OperationRequest): void {
    const { operation, answer } = request;
    const result = orRefusal(() => this.scope.admission.allOrNothing(() => operation.decide(this.scope)));
    if (result === LATER) this.postponed.push(request);
    else this.answers.push(() => (result instanceof Refusal ? answer.reject(result) : answer.resolve(result())));
    this.scope.forwarding.buryDead();
  }

  #release(holds: Batch['releaseHolds']): void {
    const { attempt, lanes, forwarding } = this.scope;
    const byLane = this.#due<Scheduled>('scheduled', ({ lane }) => lane);
    for (const [lane, due] of byLane) {
      if (holds.covers(lane)) {
        attempt.changes.deferred.set(lane, NEVER);
        continue;
      }
      const left = due.filter(({ entry }) => !lanes.isGone(entry));
      releaseAtPace(this.scope, lane, left, (allowed) =>
        this.#takeTurn(allowed, byLane.size, (loaded) => forwarding.release(loaded)),
      );
    }
  }

  /** By lane or queue. */
  #due<E extends Ready | Scheduled>(state: E['state'], ownerOf: (entry: E) => string): Map<string, Loaded<E>[]> {
    const byOwner = new Map<string, Loaded<E>[]>();
    for (const loaded of this.scope.attempt.view.due as Loaded<E>[]) {
      if (loaded.entry.state !== state) continue;
      const others = byOwner.get(ownerOf(loaded.entry));
      if (others) others.push(loaded);
      else byOwner.set(ownerOf(loaded.entry), [loaded]);
    }
    return byOwner;
  }

  /**
   * Each of the `rivals` gets an equal share of the copies, so that a wide fanout holds up no other. The rest stay due.
   * Returns how many it moved.
   */
  #takeTurn<T>(due: readonly T[], rivals: number, move: (one: T) => void): number {
    const { forwarding } = this.scope;
    const copiesMax = forwarding.copies + STEP.copies / rivals;
    let moved = 0;
    while (moved < due.length && forwarding.copies < copiesMax) move(due[moved++] as T);
    return moved;
  }

  #get(request: GetRequest): void {
    const queue = orRefusal(() => {
      request.caller.rights.require('read', { kind: 'queue', name: request.queue });
      return requireQueue(this.scope.topology, request.caller, request.queue);
    });
    if (queue instanceof Refusal) {
      this.answers.push(() => request.answer.reject(queue));
      return;
    }
    const { stalled, ...got } = this.#lease(queue, request);
    if (got.deliveries.length === 0 && stalled) this.stalled.push(request);
    else if (got.deliveries.length === 0 && request.until?.aborted === false) this.waiting.set(request, queue.lane);
    else this.answers.push(() => request.answer.resolve(got));
  }

  #serveWaiters(waiters: Batch['waiters']): void {
    for (const queue of this.scope.queueing.touched) {
      for (const request of waiters.lineOf(queue.lane) ?? []) {
        // One that has given up, or whose queue is now someone else's, has been woken and is answered in the next step.
        if (request.until?.aborted || !mayUse(queue, request.caller)) continue;
        if (!request.caller.rights.may('read', queue)) continue;
        const { stalled, ...got } = this.#lease(queue, request);
        if (got.deliveries.length === 0) break;
        this.served.push(request);
        this.answers.push(() => request.answer.resolve(got));
      }
    }
  }

  #lease(queue: Queue, { max, leaseMs }: GetOptions): Got & { stalled: boolean } {
    const { attempt, queueing } = this.scope;
    if (queue.consumers.size === 0) noteUse(attempt, queue);
    return queueing.get(queue, max, leaseMs === undefined ? NEVER : deadline(attempt.now, leaseMs));
  }

  #queues(ids: readonly QueueId[]): Queue[] {
    return ids.flatMap((id) => this.scope.topology.queues.get(id) ?? []);
  }
}
