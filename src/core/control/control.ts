import type { Store } from '../../store/store.ts';
import type { Rights } from '../access/rights.ts';
import type { Engine } from '../engine/engine.ts';
import { type Answer, type OperationRequest, operationOf } from '../engine/requests.ts';
import { STEP } from '../engine/step.ts';
import type { ContentParts } from '../message/content.ts';
import {
  type LaneCounts,
  type Loaded,
  NONE_PENDING,
  type Pending,
  type Ready,
  type ReasonCounts,
} from '../message/entry.ts';
import type { TimeContext } from '../message/timing.ts';
import type { Services } from '../services.ts';
import type { QueueDefinition } from '../topology/definitions.ts';
import type { Caller } from '../topology/edit.ts';
import { type Lane, laneOf } from '../topology/lane.ts';
import { takeCheckBacks } from './check-backs.ts';
import type { Jobs } from './jobs.ts';
import { peek } from './peek.ts';
import { cancelPending, showPage, showPending, stepfuls } from './pending.ts';
import { describeDelivery, dispose } from './receiving.ts';
import { deleteRecurrence, listRecurrences, pauseRecurrence, putRecurrence, showRecurrence } from './recurrences.ts';
import { resolveHeld } from './resolving.ts';
import { Scan } from './scan.ts';
import { importMemoOf, scheduleBatch } from './scheduling.ts';
import { SingleScheduling } from './single.ts';
import { applySourceBatch, progressOf, type SourceBatch, type SourceOutcome } from './source.ts';
import type * as T from './types.ts';

/** How much more a page may read than it shows. A content has one checksum, so the start of a body costs all of it. */
const READ_PER_SHOWN = 8;

export interface Overview {
  readonly now: number;
  readonly totals: T.Totals;
  /** A queue's `scheduled`, `held` and `parked` are those of its own lane. */
  readonly queues: (T.Totals & { readonly definition: QueueDefinition; readonly consumers: number })[];
  readonly lanes: (Omit<Lane, 'vhost'> & LaneCounts & { readonly parkedByReason: ReasonCounts })[];
}

/** What a client may do without a channel: control what is pending, and receive under leases that have a deadline. */
export class Control {
  readonly #engine: Engine;
  readonly #store: Store;
  readonly #jobs: Jobs;
  readonly #caller: Caller;
  readonly #rights: Rights;

  constructor({ engine, store, jobs }: Services, caller: Caller) {
    this.#engine = engine;
    this.#store = store;
    this.#jobs = jobs;
    this.#caller = caller;
    this.#rights = caller.rights;
  }

  /** All or nothing. The caller should wait while the gate is shut. */
  async schedule(messages: readonly T.NewMessage[], options: T.ScheduleOptions = {}): Promise<T.Acceptance[]> {
    const { gate } = this.#engine;
    if (messages.length === 0) this.#rights.requireAnyWrite();
    const operation = scheduleBatch(this.#rights, messages, options);
    gate.enter(operation.bytes);
    return this.#engine.operate(operation).finally(() => gate.leave(operation.bytes));
  }

  /** As `schedule`, for a caller with thousands under way. */
  scheduleOne(message: T.NewMessage, answer: Answer<Pending>): void {
    const operation = new SingleScheduling(this.#engine.gate, this.#rights, message, answer);
    this.#engine.submit({ kind: 'operation', operation, answer: operation } as OperationRequest);
  }

  /** Each item is refused on its own. The caller should wait while the gate is shut. */
  async take(batch: SourceBatch): Promise<SourceOutcome> {
    const { gate } = this.#engine;
    const operation = applySourceBatch(this.#rights, batch);
    gate.enter(operation.bytes);
    return this.#engine.operate(operation).finally(() => gate.leave(operation.bytes));
  }

  /** That of the source's last batch that had one. */
  sourcePosition(source: string): Promise<number | undefined> {
    return this.#engine.command(({ attempt }) => progressOf(attempt, this.#rights.vhost, source)?.position);
  }

  async importProgress(id: string): Promise<number> {
    return Number(
      await this.#engine.command(({ attempt }) => attempt.memo(importMemoOf(this.#rights, id))?.value ?? 0),
    );
  }

  inspect(target: T.Target): Promise<T.PendingMessage> {
    return this.#engine.operate(showPending(this.#rights, target));
  }

  /** For a parked message this is a replay. A held one stays held. */
  reschedule(target: T.Target, when: T.When): Promise<T.PendingMessage> {
    return this.#engine.operate(showPending(this.#rights, target, when));
  }

  /** If this resolves, the message will never be delivered. */
  cancel(target: T.Target): Promise<void> {
    return this.#engine.operate(cancelPending(this.#rights, target));
  }

  /**
   * Ends a transaction, also one that was parked as `unresolved`. For an hour a repeat by id succeeds, and the opposite
   * is a `conflict`. Anything else that is not held is `not-pending`.
   */
  resolve(target: T.Target, resolution: T.Resolution, options: T.ResolveOptions = {}): Promise<T.Resolved> {
    return this.#engine.operate(resolveHeld(this.#rights, target, resolution, options));
  }

  /** Each check-back goes to one caller, on any node. To leave it unanswered is to say "not yet known". */
  checkBacks(options: T.CheckBackOptions): Promise<T.CheckBack[]> {
    return takeCheckBacks(this.#engine, this.#store, this.#rights, options);
  }

  list(filter: T.Filter, paging: T.Paging): Promise<T.Page<T.PendingMessage>> {
    return this.listAs((message) => message, filter, paging);
  }

  /** A page holds more large messages if `viewOf` keeps only `bodyBytesMax` of each body. The rest is let go at once. */
  async listAs<View>(
    viewOf: (message: T.PendingMessage) => View,
    filter: T.Filter,
    paging: T.Paging,
    bodyBytesMax = Number.POSITIVE_INFINITY,
  ): Promise<T.Page<View>> {
    const weigh = ({ ref: { bytes, bodyBytes } }: Pending): number =>
      Math.max(bytes - Math.max(0, bodyBytes - bodyBytesMax), bytes / READ_PER_SHOWN);
    const { items: entries, next } = await this.#scanToRead(filter).page(paging, { max: STEP.requestBytes, weigh });
    const items: View[] = [];
    for (const some of stepfuls(entries)) items.push(...(await this.#engine.operate(showPage(some))).map(viewOf));
    return { items, next };
  }

  peek(queue: string, limit: number): Promise<Loaded<Ready>[]> {
    return this.#engine.operate(peek(this.#caller, queue, limit));
  }

  /** The store's clock, and the delay levels. */
  time(): Promise<TimeContext> {
    return this.#engine.operate(operationOf(({ time }) => time));
  }

  /** A count by prefix would spell out the keys. */
  async count(filter: T.Filter): Promise<number> {
    return (filter.keyPrefix === undefined ? this.#scanToSee(filter) : this.#scanToRead(filter)).count();
  }

  /** How many scheduled messages fall due in each bucket. It reads maintained counts, and scans nothing. */
  async timeline({ lane, ...query }: T.TimelineOptions): Promise<number[]> {
    const scan = this.#scanToSee({ lane });
    return this.#store.countByDueTime({ ...query, lanes: scan.lanesIn(await this.#store.counts()) });
  }

  async receive(queue: string, options: T.ReceiveOptions): Promise<T.ReceivedMessage[]> {
    return (await this.#engine.get(this.#caller, queue, options)).deliveries.map(describeDelivery);
  }

  async dispose(queue: string, receipts: readonly string[], disposal: T.Disposal): Promise<{ stale: string[] }> {
    const { stale, rest } = await this.#engine.operate(dispose(this.#caller, queue, receipts, disposal));
    return { stale: rest.length === 0 ? stale : [...stale, ...(await this.dispose(queue, rest, disposal)).stale] };
  }

  async overview(): Promise<Overview> {
    const rights = this.#rights;
    const { now, queues } = await this.#engine.command(({ attempt, topology }) => ({
      now: Math.floor(attempt.now),
      queues: [...topology.vhost(rights.vhost).queues.values()].filter((queue) => rights.maySee(queue)),
    }));
    const counts = await this.#store.counts();
    const lanes = [...counts.lanes].flatMap(([id, inLane]) => {
      const { vhost, ...lane } = laneOf(id);
      if (vhost !== rights.vhost || !rights.maySee(lane)) return [];
      return [{ ...lane, ...inLane, parkedByReason: counts.parkedByReason.get(id) ?? {} }];
    });
    const shown = queues.map(({ id, lane, definition, consumers }) => ({
      definition,
      consumers: consumers.size,
      ...(counts.lanes.get(lane) ?? NONE_PENDING),
      ...(counts.queues.get(id) ?? { ready: 0, leased: 0 }),
    }));
    const sum = <K extends string>(rows: Record<K, number>[], key: K): number =>
      rows.reduce((total, row) => total + row[key], 0);
    const totals = {
      scheduled: sum(lanes, 'scheduled'),
      held: sum(lanes, 'held'),
      ready: sum(shown, 'ready'),
      leased: sum(shown, 'leased'),
      parked: sum(lanes, 'parked'),
    };
    return { now, totals, queues: shown, lanes };
  }

  startJob(order: T.JobOrder): Promise<T.Job> {
    return this.#jobs.start(this.#caller, order);
  }

  job(id: string): Promise<T.Job> {
    return this.#jobs.find(this.#rights, id, { stop: false });
  }

  stopJob(id: string): Promise<T.Job> {
    return this.#jobs.find(this.#rights, id, { stop: true });
  }

  /** Newest first. */
  jobs(): Promise<T.Job[]> {
    return this.#jobs.list(this.#rights);
  }

  async putRecurrence(name: string, rule: T.RecurrenceRule, content: ContentParts): Promise<T.Recurrence> {
    return this.#engine.operate(putRecurrence(this.#rights, name, rule, content));
  }

  recurrence(name: string): Promise<T.Recurrence> {
    return this.#engine.operate(showRecurrence(this.#rights, name));
  }

  setRecurrencePaused(name: string, paused: boolean): Promise<T.Recurrence> {
    return this.#engine.operate(pauseRecurrence(this.#rights, name, paused));
  }

  deleteRecurrence(name: string): Promise<void> {
    return this.#engine.operate(deleteRecurrence(this.#rights, name));
  }

  recurrences(paging: T.Paging): Promise<T.Page<T.Recurrence>> {
    return listRecurrences(this.#store, this.#rights, paging);
  }

  #scanToRead(filter: T.Filter): Scan {
    const rights = this.#rights;
    if (filter.lane) rights.require('read', filter.lane);
    return new Scan(this.#store, rights.vhost, filter, (lane) => rights.may('read', lane));
  }

  #scanToSee(filter: T.Filter): Scan {
    const rights = this.#rights;
    if (filter.lane) rights.requireSee(filter.lane);
    return new Scan(this.#store, rights.vhost, filter, (lane) => rights.maySee(lane));
  }
}
