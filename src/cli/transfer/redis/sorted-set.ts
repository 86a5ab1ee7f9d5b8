import type { MessageInput } from '../../../api/types.ts';
import { type Batch, type Member, Move } from '../../../bridges/redis/move.ts';
import { dueTimeOf } from '../../../bridges/redis/scores.ts';
import type { Tarry } from '../../../client/index.ts';
import { Failure, ignoring } from '../../failure.ts';
import { startProgress } from '../../progress.ts';
import { fields } from '../../table.ts';
import { count } from '../../words.ts';
import { connectChecked, type Job, messageFor, preview, unfinished } from './job.ts';
import { survey } from './survey.ts';

export async function importSortedSet(job: Job, zset: string): Promise<void> {
  const { context, flags, link, queue, keyPrefix } = job;
  const { out, signal } = context;
  const { members, overdue, unit, ranges, first } = await survey(link, zset, flags.unit);
  const reading = fields([
    [
      'Sorted set',
      `${zset}: ${count(members, 'member')}${unit ? `, with scores in ${unit === 'mixed' ? 'either unit' : unit}` : ''}`,
    ],
    ['Due at once', overdue > 0 ? `${count(overdue, 'member')}, whose time has passed` : undefined],
  ]);
  for (const line of reading) out.note(line);
  if (flags.dryRun) {
    const sample = first.map((member) => timed(job, member));
    return preview(job, { members, overdue, unit }, sample, `${count(members, 'member')} can be moved`);
  }

  const client = await connectChecked(job);
  const { user } = await client.whoami({ signal });
  const owner = `an import by ${user} for ${queue} in ${flags.vhost ?? '/'}, with keys that start "${keyPrefix}"`;
  const move = new Move(link, { zset, owner, ranges });
  const tally = { moved: 0, changed: 0 };
  const progress = startProgress(context, { label: 'Moving', total: members });
  try {
    for (let batch = await move.claim(); batch; batch = await move.claim()) {
      await (batch.action === 'cancel' ? cancel(job, client, move, batch) : schedule(job, client, batch));
      tally.moved += await move.finish(batch);
      if (batch.action === 'cancel') tally.changed += batch.members.length;
      progress.update(tally.moved);
    }
  } catch (error) {
    throw unfinished(error, `this run has moved ${count(tally.moved, 'member')}`, tally);
  } finally {
    progress.stop();
  }

  const { moved, changed } = tally;
  const left = await move.remaining();
  await out.result({ members, overdue, unit, moved, changed, left }, [
    moved + changed + left === 0
      ? `Nothing to do: ${zset} is empty, or does not exist.`
      : `Moved ${count(moved, 'member')}.`,
    ...(changed > 0 ? [`${count(changed)} changed or were removed meanwhile, and Tarry has followed that.`] : []),
  ]);
  if (left > 0)
    throw new Failure('incomplete', `${zset} has got ${count(left, 'member')} more meanwhile; run this again`);
}

function timed(job: Job, { member, score }: Member): MessageInput {
  // The survey and the ranges have settled which scores may come here.
  const dueAt = dueTimeOf(score, 'mixed');
  if (dueAt === undefined) throw new Failure('invalid-time', `the score ${score} is no time`);
  return { ...messageFor(job, member), at: new Date(dueAt).toISOString() };
}

/** An import's count lasts for ever, but an empty batch leaves none. The idempotency key stops a late, fuller copy of that. */
async function schedule(job: Job, client: Tarry, { token, members }: Batch): Promise<void> {
  const messages = members.map((member) => timed(job, member));
  const id = `redis-${token}`;
  await client
    .scheduleBatch(messages, { import: { id, offset: 0 }, idempotencyKey: id, signal: job.context.signal })
    .catch(ignoring('import-moved'))
    .catch(ignoring('idempotency-mismatch'));
}

/** By id, and only while the batch is open: after that, another run may have scheduled the member anew. */
async function cancel({ context: { signal }, keyOf }: Job, client: Tarry, move: Move, batch: Batch): Promise<void> {
  for (const { member } of batch.members) {
    const pending = await client.get({ key: keyOf(member) }, { bodyBytesMax: 0, signal });
    if (pending && (await move.isUnfinished(batch))) await client.cancel({ id: pending.id }, { signal });
  }
}
