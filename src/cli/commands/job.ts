import type { Job, JobInput } from '../../api/types.ts';
import type { Tarry } from '../../client/index.ts';
import type { Context } from '../command.ts';
import { confirm } from '../confirm.ts';
import { Failure, failureOf } from '../failure.ts';
import { startProgress } from '../progress.ts';
import { count } from '../words.ts';
import { describeMatches } from './selection.ts';

export interface Bulk {
  input: JobInput;
  /** Such as `['Cancelling', 'cancelled']`. */
  words: readonly [doing: string, done: string];
  /** Puts the messages, such as `12 pending messages`, into what the user is asked about. */
  deed(messages: string): string;
  yes: boolean | undefined;
}

/** Counts, asks, and runs the job to its end. If nothing matches it says so, and starts no job. */
export async function runBulk(context: Context, tarry: Tarry, bulk: Bulk): Promise<Job | undefined> {
  const { out, signal } = context;
  const { input, words } = bulk;
  const total =
    input.action === 'redrive'
      ? (await tarry.queues.get(input.queue, { signal })).ready
      : await tarry.count(input.filter, { signal });
  const messages =
    input.action === 'redrive'
      ? `${count(total, 'message')} from queue ${input.queue}`
      : describeMatches(count(total, 'message'), input.filter, tarry.vhost);
  if (total === 0) {
    await out.result({ action: input.action, state: 'finished', done: 0, skipped: 0, total }, [
      `Nothing to do: ${messages}.`,
    ]);
    return undefined;
  }
  await confirm(context, bulk.deed(messages), bulk);

  // Not aborted by Ctrl-C, which would leave a job running whose id nobody knows.
  const job = await follow(context, tarry, await tarry.jobs.start(input), { label: words[0], total });
  if (job.state === 'stopped') {
    const outcome = `${count(job.done)} of ${count(total, 'message')} ${words[1]}; the rest are unchanged`;
    if (signal.aborted) throw new Failure('interrupted', `interrupted: the job was stopped with ${outcome}`, { job });
    throw new Failure('job-stopped', `the job was stopped from elsewhere with ${outcome}`, { job });
  }
  const done = `${count(job.done, 'message')} ${words[1]}`;
  if (input.action === 'redrive' && job.skipped > 0) {
    const left = `${count(job.skipped)} left in ${input.queue} with no queue to go back to`;
    throw new Failure('incomplete', `${done}, and ${left}; name one with --to`, { job });
  }
  return job;
}

export function reportJob({ out }: Context, job: Job, done: string): Promise<void> {
  const skipped = job.skipped > 0 ? `, and ${count(job.skipped)} left as they were` : '';
  return out.result(job, [`${count(job.done, 'message')} ${done}${skipped}.`]);
}

async function follow(
  context: Context,
  tarry: Tarry,
  { id }: Job,
  bar: { label: string; total: number },
): Promise<Job> {
  const { signal } = context;
  const progress = startProgress(context, bar);
  try {
    const onProgress = (job: Job): void => progress.update(job.done + job.skipped);
    return await tarry.jobs.wait(id, { signal, onProgress }).catch(async (error: unknown) => {
      if (!signal.aborted) throw error;
      await tarry.jobs.stop(id);
      return tarry.jobs.wait(id);
    });
  } catch (error) {
    const { code, message } = failureOf(error);
    const doubt = `job ${id} may still be running on the broker, which GET /v1/jobs/${id} will tell`;
    throw new Failure(code, `${message}; ${doubt}`, { job: { id }, outcomeUnknown: true });
  } finally {
    progress.stop();
  }
}
