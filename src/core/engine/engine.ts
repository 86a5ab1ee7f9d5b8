import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Changes, News, Store } from '../../store/store.ts';
import type { Clock } from '../clock.ts';
import { Consumer, type Receiver } from '../consuming/consumer.ts';
import { Rota } from '../consuming/rota.ts';
import type { JobRecord } from '../control/job-record.ts';
import { deferred } from '../deferred.ts';
import { orRefusal, Refusal, Unavailable } from '../errors.ts';
import type { Log } from '../log.ts';
import type { LaneId, NodeId, QueueId } from '../message/entry.ts';
import type { ConsumerDefinition } from '../topology/definitions.ts';
import { type Caller, Edit } from '../topology/edit.ts';
import { laneId } from '../topology/lane.ts';
import { deleteIfExpired } from '../topology/queue-commands.ts';
import { type Applied, Topology } from '../topology/topology.ts';
import { foresee } from './foresee.ts';
import { Gate, weightOf } from './gate.ts';
import { Inbox, messagesIn } from './inbox.ts';
import { LengthLimits } from './length-limits.ts';
import { Offers } from './offers.ts';
import { ParkingLog } from './parking-log.ts';
import { type Batch, Plan } from './plan.ts';
import { type Holders, ReleaseHolds } from './release-holds.ts';
import { Minutes, reportOf, type StepReport } from './report.ts';
import {
  type Command,
  type GetOptions,
  type Got,
  type Operation,
  type OperationRequest,
  operationOf,
  type Request,
} from './requests.ts';
import { newScope } from './scope.ts';
import { Attempt, noChanges, STEP, Wants } from './step.ts';
import { Waiters } from './waiters.ts';

export interface EngineOptions {
  readonly store: Store;
  readonly clock: Clock;
  readonly log: Log;
  readonly delayLevelsMs: readonly number[];
  readonly holders?: Holders | undefined;
  /** False switches off the creation of topics and consumer groups on first use. */
  readonly createTopics?: boolean | undefined;
}

/**
 * The loop that turns requests and timers into steps. It decides the next step while the last is being synced, and
 * tells nobody of a step until that step is durable.
 */
export class Engine {
  readonly gate = new Gate();
  readonly offers = new Offers();
  readonly releaseHolds: ReleaseHolds;
  /** This node's copy. It follows other nodes' changes at once, and its own from when they are accepted. */
  readonly topology = new Topology();
  readonly onTopology = new Set<(applied: readonly Applied[]) => void>();
  readonly onStop = new Set<() => void>();
  readonly onStep = new Set<(report: StepReport) => void>();
  /** Told of a job that nobody seems to be working on. */
  onStalledJob: (job: JobRecord) => void = () => {};
  readonly onNodesChanged = new Set<() => void>();
  /** The node is about to stop, and leaves its consumers and exclusive queues for another node or the next start to clear away. */
  leaving = false;
  readonly #options: EngineOptions;
  readonly #parkingLog: ParkingLog;
  readonly #failure = deferred<Error>();
  readonly #inbox = new Inbox();
  readonly #waiters = new Waiters(() => this.#wake());
  readonly #consumers = new Map<string, Consumer>();
  /** Queues that may have messages for a consumer with room, longest waiting first. */
  readonly #hungry = new Set<QueueId>();
  readonly #overfull = new Set<QueueId>();
  readonly #lengthLimits = new LengthLimits();
  /** Consumers whose queues have gone, to be told with the effects of the step that found out. */
  readonly #cancelled: Consumer[] = [];
  #nodes: ReadonlySet<NodeId> | undefined;
  /** Queues that other nodes have stocked since the step began, which it may not have seen. */
  readonly #stockedMeanwhile = new Set<LaneId>();
  #behind = false;
  #due = false;
  #served = 0;
  #running: Promise<void> | undefined;
  /** Steps whose effects are still to come, and the last of them. */
  #unfinished = 0;
  #lastEffects: Promise<void> = Promise.resolve();
  #stopped: Unavailable | undefined;

  constructor(options: EngineOptions) {
    this.#options = options;
    this.#parkingLog = new ParkingLog(options.log, options.clock);
    this.releaseHolds = new ReleaseHolds(options.holders, options.log, (lane) => this.#lift(lane));
  }

  get node(): NodeId {
    return this.#options.store.node;
  }

  get createsTopics(): boolean {
    return this.#options.createTopics ?? true;
  }

  /** This node's own. The store's is the authority. */
  get clock(): Clock {
    return this.#options.clock;
  }

  /** Resolves if the store fails or an invariant breaks. The engine has then stopped. */
  get failed(): Promise<Error> {
    return this.#failure.promise;
  }

  /** Starts listening to the store. Requests that were submitted before this come ahead of any timer. */
  start(): void {
    this.releaseHolds.begin();
    this.#options.store.watch({
      due: () => {
        this.#due = true;
        this.#wake();
      },
      changed: (news) => this.#hear(news),
      pressure: (pressure) => {
        this.releaseHolds.setStoreAway(pressure === 'store-away');
        this.gate.setPressure(pressure);
      },
      failed: (error) => this.#fail(error),
    });
  }

  submit(request: Request): void {
    if (request.kind === 'publish') this.gate.enter(weightOf(request.content));
    this.#inbox.push(request);
    this.#wake();
  }

  command<T>(decide: (edit: Edit) => T): Promise<T> {
    const answer = deferred<T>();
    this.submit({ kind: 'command', decide, answer } as Command);
    return answer.promise;
  }

  /** Resolves once all that was submitted before is durable, and the topology is up to date. */
  sync(): Promise<void> {
    return this.command(() => {});
  }

  operate<T>(operation: Operation<T>): Promise<T> {
    const answer = deferred<T>();
    this.submit({ kind: 'operation', operation, answer } as OperationRequest);
    return answer.promise;
  }

  get(caller: Caller, queue: string, { max, leaseMs, until }: GetOptions): Promise<Got> {
    const answer = deferred<Got>();
    this.submit({ kind: 'get', caller, queue, max, leaseMs, until, answer });
    return answer.promise;
  }

  /** Joins a stored consumer to its receiver. */
  attach(definition: ConsumerDefinition, receiver: Receiver): Consumer {
    const consumer = new Consumer(definition, receiver, () => this.#feed(definition.queue));
    if (this.topology.queues.get(definition.queue)?.consumers.has(definition.id))
      this.#consumers.set(definition.id, consumer);
    else {
      // Its queue was deleted while the command that added it was being synced.
      consumer.stop();
      void this.sync().then(
        () => receiver.cancelled(),
        () => {},
      );
    }
    return consumer;
  }

  /** Resolves when there is nothing left to do at the present time. */
  async idle(): Promise<void> {
    do await Promise.all([this.#running, this.#lastEffects, nextTurn()]);
    while (this.#running || this.#unfinished > 0);
  }

  /** Finishes the requests that it has, and leaves what is due for the next start. */
  async stop(): Promise<void> {
    this.releaseHolds.close();
    for (const listener of this.onStop) listener();
    // The second is for what those who watch make of the last step.
    for (let turn = 0; turn < 2; turn++) await this.sync().catch(() => {});
    this.#stopped ??= new Unavailable('the broker is stopping');
    this.#wake();
    await this.idle();
    this.#parkingLog.flush();
  }

  #lift(lane: LaneId | undefined): void {
    if (lane === undefined) this.#wake();
    // It fails only with the engine, which is reported elsewhere.
    else this.operate(operationOf(({ attempt }) => void attempt.changes.deferred.set(lane, 0))).catch(() => {});
  }

  #feed(queue: QueueId): void {
    this.#hungry.add(queue);
    this.#wake();
  }

  get #hasOwnWork(): boolean {
    return (this.#due && !this.releaseHolds.on) || this.#behind || this.#hungry.size > 0 || this.#overfull.size > 0;
  }

  #wake(): void {
    this.#running ??= this.#run();
  }

  async #run(): Promise<void> {
    do {
      // Sockets are read in between, so that a step takes everything that has arrived.
      await nextTurn();
      if (!this.#stopped) await this.#runOnce();
      if (this.#stopped) {
        // Behind the effects of earlier steps, so that each sender still gets its answers in order.
        await this.#lastEffects;
        this.#abort([...this.#inbox.takeAll(), ...this.#waiters.takeAll()]);
        this.offers.stop(this.#stopped);
      }
    } while (!this.#stopped && (this.#hasOwnWork || !this.#inbox.empty || this.#waiters.anyWoken));
    this.#running = undefined;
  }

  async #runOnce(): Promise<void> {
    let requests: readonly Request[] = [];
    for (const request of this.#waiters.takeWoken()) this.#inbox.push(request);
    try {
      const command = this.#inbox.takeCommand();
      if (command) {
        requests = [command];
        await this.#runCommand(command);
      }
      const batch = this.#inbox.takeBatch(this.#options.store.stepSize);
      requests = batch;
      // Under a hold, what is due starts no step by itself, but taking over from a node needs its leases back.
      if (batch.length > 0 || this.#hasOwnWork || (command && this.#due)) await this.#moveMessages(batch);
    } catch (error) {
      this.#fail(error);
      await this.#lastEffects;
      this.#abort(requests);
    }
  }

  /** A decision that is a refusal is accepted with no changes. */
  async #step<T>(wants: Wants, decide: (attempt: Attempt) => T): Promise<{ decision: T; durable: Promise<void> }> {
    let decision: T | undefined;
    let changes: Changes | undefined;
    const { durable } = await this.#options.store.step(wants, (view) => {
      this.#notice(this.topology.catchUp(view.topology));
      const attempt = new Attempt(view, wants, new Minutes(this.topology));
      decision = decide(attempt);
      changes = attempt.spoiled ? undefined : decision instanceof Refusal ? noChanges() : attempt.changes;
      return changes;
    });
    if (changes?.topology.size) this.#notice(this.topology.apply(changes.topology, this.topology.version + 1));
    return { decision: decision as T, durable };
  }

  async #runCommand(command: Command): Promise<void> {
    const { decision, durable } = await this.#step(new Wants(), (attempt) =>
      orRefusal(() => command.decide(new Edit(this.topology, attempt))),
    );
    this.#whenDurable(durable, [command], () => {
      if (decision instanceof Refusal) command.answer.reject(decision);
      else command.answer.resolve(decision);
    });
  }

  /** Follows changes to the topology, whichever node made them. */
  #notice(applied: readonly Applied[]): void {
    if (applied.length === 0) return;
    for (const id of this.#lengthLimits.lowered(this.topology, applied)) this.#overfull.add(id);
    for (const { definition, exists } of applied) {
      if (definition.kind === 'queue') this.#waiters.wake(laneId(definition), Number.POSITIVE_INFINITY);
      const consumer = definition.kind === 'consumer' ? this.#consumers.get(definition.id) : undefined;
      if (!consumer) continue;
      if (exists) consumer.wake();
      else {
        if (!consumer.stopped) this.#cancelled.push(consumer);
        consumer.stop();
        this.#consumers.delete(consumer.id);
      }
    }
    for (const listener of this.onTopology) listener(applied);
  }

  #hear({ stocked, offered, topologyVersion, nodes }: News): void {
    if (offered.length > 0) this.offers.announce(offered);
    for (const id of stocked) {
      const queue = this.topology.queues.get(id);
      if (!queue) continue;
      this.#waiters.wake(queue.lane, 1);
      this.#stockedMeanwhile.add(queue.lane);
      if (queue.consumers.size > 0) this.#feed(id);
    }
    // Any step brings the topology up to date.
    if (topologyVersion !== this.topology.version) {
      this.#behind = true;
      this.#wake();
    }
    if (nodes !== this.#nodes) for (const listener of this.onNodesChanged) listener();
    this.#nodes = nodes;
  }

  async #moveMessages(requests: Batch['requests']): Promise<void> {
    const wants = new Wants();
    const batch = this.#prepare(requests, wants);
    const { clock, delayLevelsMs } = this.#options;
    const node = { id: this.node, consumers: this.#consumers };
    // By this node's clock, which may differ from the store's.
    let decidedAt = 0;
    const { decision: plan, durable } = await this.#step(wants, (attempt) => {
      decidedAt = clock.now();
      return new Plan(newScope(attempt, this.topology, node, delayLevelsMs), batch);
    });

    const { deliveries, taken, hungry, stocked, overfull } = plan.scope.queueing;
    for (const [window, amount] of taken) window.take(amount);
    for (const { consumer } of deliveries) consumer.lastServed = ++this.#served;
    for (const id of hungry) this.#hungry.add(id);
    for (const id of overfull) this.#overfull.add(id);
    for (const [sender, refusal] of plan.refusedSenders) sender.refusal = refusal;
    for (const request of plan.served) this.#waiters.remove(request);
    for (const [request, queue] of plan.waiting) {
      this.#waiters.add(queue, request);
      if (this.#stockedMeanwhile.has(queue)) this.#waiters.wake(queue, 1);
    }
    for (const [id, count] of stocked) this.#waiters.wake(this.topology.queues.get(id)?.lane ?? '', count);
    for (const job of plan.stalledJobs) this.onStalledJob(job);
    for (const id of plan.unused) this.#expireQueue(id);
    this.#inbox.putBack(plan.postponed);
    for (const request of plan.stalled) this.#inbox.push(request);

    const postponed = new Set<Request>([...plan.postponed, ...plan.stalled, ...plan.waiting.keys()]);
    const answered = postponed.size > 0 ? requests.filter((request) => !postponed.has(request)) : requests;
    this.#whenDurable(durable, [...answered, ...plan.served], () => this.#announce(plan, clock.now() - decidedAt));
  }

  /** Works out what the step will need, as far as that can be known before it is decided. */
  #prepare(requests: Batch['requests'], wants: Wants): Batch {
    for (const request of requests) {
      foresee(request, wants, this.topology);
      // Prefetch is given back only now, so that no delivery can overtake the message that is being requeued.
      if (request.kind === 'settle') request.lease.vacate();
      else if (request.kind === 'transaction') for (const { lease } of request.settlements) lease.vacate();
    }

    const hungry: QueueId[] = [];
    const stepSize = Math.max(this.#options.store.stepSize, messagesIn(requests));
    const share = Math.ceil(stepSize / Math.min(this.#hungry.size, STEP.hungryQueues));
    for (const id of this.#hungry) {
      if (hungry.length === STEP.hungryQueues) break;
      this.#hungry.delete(id);
      const queue = this.topology.queues.get(id);
      const appetite = queue && new Rota(queue, this.#consumers, new Map()).appetite();
      if (!appetite?.count) continue;
      hungry.push(id);
      wants.addHeads(id, { count: Math.min(appetite.count, share), bytes: appetite.bytes });
    }

    const overfull = [...this.#overfull];
    this.#overfull.clear();
    if (this.#due) wants.due = { count: stepSize, bytes: STEP.dueBytes };
    this.#due = false;
    this.#behind = false;
    this.#stockedMeanwhile.clear();
    wants.answering = requests.some(({ kind }) => kind !== 'settle');
    return { requests, hungry, overfull, waiters: this.#waiters, releaseHolds: this.releaseHolds };
  }

  #announce(plan: Plan, commitMs: number): void {
    const report = reportOf(plan.scope, commitMs);
    for (const listener of this.onStep) listener(report);
    let weight = 0;
    plan.published.forEach((request, index) => {
      weight += weightOf(request.content);
      request.sender.published(request, plan.outcomes[index] as Plan['outcomes'][number]);
    });
    for (const { consumer, delivery } of plan.scope.queueing.deliveries) consumer.receiver.deliver(delivery);
    for (const answer of plan.answers) answer();
    if (plan.offered.length > 0) this.offers.announce(plan.offered);
    this.#parkingLog.add(plan.scope.parking.parked);
    this.gate.leave(weight);
  }

  #expireQueue(id: QueueId): void {
    this.command((edit) => deleteIfExpired(edit, id, ({ lane }) => this.#waiters.lineOf(lane) !== undefined)).then(
      (deleted) => {
        if (!deleted?.ready) return;
        const fields = { vhost: deleted.queue.vhost.name, queue: deleted.queue.name, count: deleted.ready };
        this.#options.log.warn(fields, 'a queue reached its x-expires with messages in it, and they went with it');
      },
      () => {},
    );
  }

  #whenDurable(durable: Promise<void>, requests: readonly Request[], effects: () => void): void {
    this.#unfinished++;
    const cancelled = this.#cancelled.splice(0);
    const announce = (): void => {
      for (const consumer of cancelled) consumer.receiver.cancelled();
      effects();
    };
    this.#lastEffects = durable
      .then(announce, (error) => {
        this.#fail(error);
        this.#abort(requests);
      })
      .catch((error) => this.#fail(error))
      .finally(() => this.#unfinished--);
  }

  #fail(error: unknown): void {
    const cause = error instanceof Error ? error : new Error(String(error));
    this.#stopped ??= new Unavailable(`the broker has stopped: ${cause.message}`, { cause });
    this.#failure.resolve(cause);
    this.gate.openForGood();
    this.#wake();
  }

  #abort(requests: readonly Request[]): void {
    const error = this.#stopped as Unavailable;
    for (const request of requests) {
      if (request.kind === 'publish') request.sender.published(request, error);
      else if (request.kind !== 'settle') request.answer.reject(error);
    }
  }
}
