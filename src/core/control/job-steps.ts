/* What a job does in one step. Its progress is committed with its changes, so after a crash nothing is done twice. */
import type { Operation } from '../engine/requests.ts';
import type { Scope } from '../engine/scope.ts';
import { STEP } from '../engine/step.ts';
import { type Pending, UNNUMBERED } from '../message/entry.ts';
import { formatId, idOf } from '../message/id.ts';
import type { Journey } from '../message/journey.ts';
import { dueTimeFor } from '../message/timing.ts';
import { type JobRecord, jobMemoOf, readJob, rightsOfJob, saveJob } from './job-record.ts';
import type { JobOrder, Page } from './types.ts';

export const MESSAGES_PER_STEP = 512;

interface Progress {
  readonly done: number;
  readonly skipped: number;
  readonly finished: boolean;
  readonly cursor?: string | undefined;
}

/** Resolves to the job as it then stands. */
export function changePage(record: JobRecord, page: Page<Pending>): Operation<JobRecord | undefined> {
  const ids = page.items.map((entry) => formatId(idOf(entry)));
  const { order, seqLimit } = record;
  const when = order.action === 'reschedule' ? order.when : { delayMs: 0 };
  return jobStep(
    record,
    (wants) => {
      for (const id of ids) wants.ids.add(id);
    },
    ({ lanes, time }) => {
      let done = 0;
      for (const id of ids) {
        const entry = lanes.byId(id);
        if (!entry) continue;
        // A cancel follows a message that has been parked or moved meanwhile. Another job would follow its own moves.
        if (Math.min(entry.seq, order.action === 'cancel' ? idOf(entry).seq : entry.seq) >= seqLimit) continue;
        if (order.action === 'cancel') lanes.cancel(entry, record.by.user);
        else lanes.move(entry, dueTimeFor(when, time), record.by.user);
        done++;
      }
      return { done, skipped: 0, finished: page.next === undefined, cursor: page.next };
    },
  );
}

export function redrive(
  record: JobRecord,
  order: Extract<JobOrder, { action: 'redrive' }>,
): Operation<JobRecord | undefined> {
  const { vhost, job } = record;
  const rights = rightsOfJob(record);
  const left = Math.min(MESSAGES_PER_STEP, (job.total ?? 0) - job.done - job.skipped);
  return jobStep(
    record,
    (wants, topology) => {
      const source = topology.vhost(vhost).queues.get(order.queue);
      if (source) wants.addHeads(source.id, { count: left, bytes: STEP.heads.bytes });
    },
    ({ topology, queueing }) => {
      const { queues } = topology.vhost(vhost);
      const source = queues.get(order.queue);
      let [done, skipped, finished] = [0, 0, !source];
      while (source && done + skipped < left) {
        const { head, stalled } = queueing.take(source);
        if (!head) {
          finished = !stalled;
          break;
        }
        const { entry, content } = head;
        const target = queues.get(order.to ?? entry.journey.deadLetter?.last.queue ?? '');
        const isNew = entry.seq >= record.seqLimit;
        if (isNew && entry.priority === 0) {
          queueing.putBack(source, { entry: { ...entry }, content });
          finished = true;
          break;
        }
        if (!isNew && target && target !== source && rights.maySchedule(target) && queueing.hasRoom(target, content)) {
          queueing.enqueue(target, { content, journey: sentBack(entry.journey) });
          done++;
        } else {
          // To the back, so that it is out of the way of those behind it.
          queueing.putBack(source, { entry: { ...entry, seq: UNNUMBERED, priority: 0 }, content });
          if (!isNew) skipped++;
        }
      }
      return { done, skipped, finished: finished || job.done + job.skipped + done + skipped === job.total };
    },
  );
}

/** It keeps its history, is addressed as it was before it died, and starts its retries afresh. */
function sentBack({ retry, ...journey }: Journey): Journey {
  const { deadLetter } = journey;
  if (!deadLetter) return journey;
  const [death] = deadLetter.deaths;
  const routingKey = death?.withCc ? undefined : death?.routingKey;
  return { ...journey, deadLetter: { ...deadLetter, exchange: deadLetter.last.exchange, routingKey } };
}

function jobStep(
  expected: JobRecord,
  prepare: Operation<unknown>['prepare'],
  work: (scope: Scope) => Progress,
): Operation<JobRecord | undefined> {
  const name = jobMemoOf(expected.vhost, expected.job.id);
  return {
    bytes: STEP.requestBytes / 4,
    prepare(wants, topology): void {
      wants.memos.add(name);
      prepare(wants, topology);
    },
    decide(scope) {
      const memo = scope.attempt.memo(name);
      // It has been stopped, or another node has moved it on.
      if (memo?.value !== JSON.stringify(expected)) return () => memo && readJob(memo);
      const { done, skipped, finished, cursor } = work(scope);
      const ending = finished && ({ state: 'finished', endedAt: Math.floor(scope.attempt.now) } as const);
      const job = {
        ...expected.job,
        done: expected.job.done + done,
        skipped: expected.job.skipped + skipped,
        ...ending,
      };
      const record = { ...expected, job, cursor };
      saveJob(scope.attempt, record);
      return () => record;
    },
  };
}
