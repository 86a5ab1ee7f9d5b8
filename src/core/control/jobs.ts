import { randomBytes } from 'node:crypto';
import type { Store } from '../../store/store.ts';
import type { Rights } from '../access/rights.ts';
import type { Engine } from '../engine/engine.ts';
import { operationOf } from '../engine/requests.ts';
import type { Scope } from '../engine/scope.ts';
import { Refusal, Unavailable } from '../errors.ts';
import type { Log } from '../log.ts';
import { dueTimeFor } from '../message/timing.ts';
import { type Caller, refuseFrontQueue, requireQueue } from '../topology/edit.ts';
import { type JobRecord, jobMemoOf, readJob, rightsOfJob, saveJob } from './job-record.ts';
import { changePage, MESSAGES_PER_STEP, redrive } from './job-steps.ts';
import { mayChangeMany } from './reach.ts';
import { Scan } from './scan.ts';
import type { Filter, Job, JobOrder } from './types.ts';

const RUNNING_MAX = 16;
const LISTED_MAX = 1000;

/** Changes to many messages, made in the background, a bounded step at a time. */
export class Jobs {
  readonly #engine: Engine;
  readonly #store: Store;
  readonly #log: Log;
  /** By memo. */
  readonly #running = new Map<string, Promise<void>>();

  constructor(engine: Engine, store: Store, log: Log) {
    this.#engine = engine;
    this.#store = store;
    this.#log = log;
  }

  get busy(): boolean {
    return this.#running.size > 0;
  }

  async start(caller: Caller, order: JobOrder): Promise<Job> {
    const { vhost, rights } = caller;
    authorise(rights, order);
    if (this.#running.size >= RUNNING_MAX) {
      throw new Refusal(
        'limit-exceeded',
        `${RUNNING_MAX} jobs are running, which is the limit: wait for one, or stop it`,
      );
    }
    const known = 'filter' in order ? await this.#scan(rights, order.filter).knownCount() : undefined;
    const suffix = randomBytes(4).toString('hex');
    let id: string | undefined;
    const record = await this.#decide((scope) => {
      const { attempt, time } = scope;
      const startedAt = Math.floor(attempt.now);
      // Ids count down, so that the newest job is listed first. A new one in each attempt would need a new read.
      id ??= (2 ** 46 - startedAt).toString(36) + suffix;
      const total = order.action === 'redrive' ? checkRedrive(scope, caller, order) : known;
      const job: Job = { id, action: order.action, state: 'running', done: 0, skipped: 0, total, startedAt };
      const fixed = order.action === 'reschedule' ? { ...order, when: { at: dueTimeFor(order.when, time) } } : order;
      const by = { user: rights.user, permission: rights.permission };
      const record = { vhost, job, by, order: fixed, seqLimit: attempt.view.nextSeq };
      saveJob(attempt, record);
      return record;
    });
    this.resume(record);
    return record.job;
  }

  async find(rights: Rights, id: string, { stop }: { stop: boolean }): Promise<Job> {
    return this.#decide(({ attempt }) => {
      const memo = attempt.memo(jobMemoOf(rights.vhost, id));
      const record = memo && readJob(memo);
      if (!record || !maySee(rights, record))
        throw new Refusal(
          'not-found',
          `there is no job ${JSON.stringify(id)}: one is remembered for a day after it ends`,
        );
      if (stop && record.by.user !== rights.user) rights.requireRole('administrator');
      if (!stop || record.job.state !== 'running') return record.job;
      const job: Job = { ...record.job, state: 'stopped', endedAt: Math.floor(attempt.now) };
      saveJob(attempt, { ...record, job });
      return job;
    });
  }

  async list(rights: Rights): Promise<Job[]> {
    const memos = await this.#store.pageMemos({
      prefix: jobMemoOf(rights.vhost, ''),
      after: undefined,
      limit: LISTED_MAX,
    });
    return memos.map(readJob).flatMap((record) => (maySee(rights, record) ? [record.job] : []));
  }

  /** Works on the job, unless this node is doing so already. */
  resume(record: JobRecord): void {
    const name = jobMemoOf(record.vhost, record.job.id);
    if (this.#running.has(name)) return;
    const run = this.#run(record)
      .catch((error) => {
        // Either way its memo falls due again.
        if (!(error instanceof Unavailable))
          this.#log.error({ err: error, job: record.job.id }, 'a job failed, and will be tried again');
      })
      .finally(() => this.#running.delete(name));
    this.#running.set(name, run);
  }

  async idle(): Promise<void> {
    await Promise.all(this.#running.values());
  }

  async #run(first: JobRecord): Promise<void> {
    const rights = rightsOfJob(first);
    for (let record: JobRecord | undefined = first; record?.job.state === 'running'; ) {
      const { order, cursor }: JobRecord = record;
      if (order.action === 'redrive') record = await this.#engine.operate(redrive(record, order));
      else {
        const page = await this.#scan(rights, order.filter).page({ limit: MESSAGES_PER_STEP, cursor });
        record = await this.#engine.operate(changePage(record, page));
      }
    }
  }

  #scan(rights: Rights, filter: Filter): Scan {
    return new Scan(this.#store, rights.vhost, filter, (lane) => mayChangeMany(rights, lane));
  }

  #decide<T>(decide: (scope: Scope) => T): Promise<T> {
    return this.#engine.operate(operationOf(decide));
  }
}

/** A job that names no lane passes over those that are not the caller's to change. */
function authorise(rights: Rights, order: JobOrder): void {
  if (order.action === 'redrive') {
    rights.require('read', { kind: 'queue', name: order.queue });
    if (order.to !== undefined) rights.requireSchedule({ kind: 'queue', name: order.to });
  } else if (order.filter.lane) {
    rights.requireSchedule(order.filter.lane);
    rights.require('read', order.filter.lane);
  } else rights.requireAnyWrite();
}

function maySee(rights: Rights, { by }: JobRecord): boolean {
  return by.user === rights.user || rights.hasRole('monitoring');
}

/** Returns how many messages there are to move. */
function checkRedrive(
  { attempt, topology }: Scope,
  caller: Caller,
  { queue, to }: { queue: string; to?: string | undefined },
): number {
  if (to === queue) throw new Refusal('invalid-argument', 'a queue cannot be redriven into itself');
  if (to !== undefined) refuseFrontQueue(requireQueue(topology, caller, to).name);
  return attempt.queue(requireQueue(topology, caller, queue).id).count;
}
