import type { Job, JobOrder } from '../../core/control/types.ts';
import { defined } from '../fields.ts';
import { requireWhen, timestampOf } from '../times.ts';
import type * as T from '../types.ts';
import { filterOf } from './pending.ts';
import type { Handlers } from './request.ts';

export const jobs = {
  startJob: async ({ session, input, clock }) => viewOf(await session.control.startJob(orderOf(input, clock.now()))),
  listJobs: async ({ session }) => ({ jobs: (await session.control.jobs()).map(viewOf) }),
  getJob: async ({ session, name }) => viewOf(await session.control.job(name)),
  stopJob: async ({ session, name }) => viewOf(await session.control.stopJob(name)),
} satisfies Partial<Handlers>;

function orderOf(input: T.JobInput, now: number): JobOrder {
  if (input.action === 'redrive') return { action: input.action, queue: input.queue, to: input.to };
  const filter = filterOf(input.filter, now, 'filter');
  if (input.action === 'reschedule') return { action: input.action, filter, when: requireWhen(input, now) };
  return { action: input.action, filter };
}

function viewOf({ id, action, state, done, skipped, total, startedAt, endedAt }: Job): T.Job {
  return defined({
    id,
    action,
    state,
    done,
    skipped,
    total,
    startedAt: timestampOf(startedAt),
    endedAt: timestampOf(endedAt),
  });
}
