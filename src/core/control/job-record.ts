/* A job is a memo. While it runs, the memo falls due now and then, so that a job outlives the node that ran it. */
import type { Memo } from '../../store/store.ts';
import type { Permission } from '../access/permission.ts';
import { fixedGrants, Rights } from '../access/rights.ts';
import type { Attempt } from '../engine/step.ts';
import { scopedKey } from '../message/labels.ts';
import { deadline } from '../message/timing.ts';
import { DAY_MS } from '../time/units.ts';
import type { Job, JobOrder } from './types.ts';

export const JOB_PREFIX = 'job:';
/** How long a running job may go without a step before it is taken up again. */
const STALLED_MS = 1000;
const REMEMBERED_MS = DAY_MS;

export interface JobRecord {
  readonly vhost: string;
  readonly job: Job;
  /** Who started it, and what they could do then. */
  readonly by: { readonly user: string; readonly permission: Permission };
  /** A reschedule's time is an instant here, so that all its messages get the same. */
  readonly order: JobOrder;
  /** Entries from this `seq` on came after the job began. */
  readonly seqLimit: number;
  readonly cursor?: string | undefined;
}

export const jobMemoOf = (vhost: string, id: string): string => JOB_PREFIX + scopedKey(vhost, id);

export const readJob = ({ value }: Memo): JobRecord => JSON.parse(value);

export function rightsOfJob({ vhost, by }: JobRecord): Rights {
  return new Rights(by.user, vhost, fixedGrants(by.permission));
}

export function saveJob(attempt: Attempt, record: JobRecord): void {
  const dueAt = deadline(attempt.now, record.job.state === 'running' ? STALLED_MS : REMEMBERED_MS);
  attempt.setMemo(jobMemoOf(record.vhost, record.job.id), { value: JSON.stringify(record), dueAt });
}

/** Says whether the job has yet to be finished. */
export function jobFellDue(attempt: Attempt, memo: Memo): boolean {
  const record = readJob(memo);
  if (record.job.state === 'running') saveJob(attempt, record);
  else attempt.setMemo(memo.name, undefined);
  return record.job.state === 'running';
}
