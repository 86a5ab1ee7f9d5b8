import { setTimeout as sleep } from 'node:timers/promises';
import type { Filter } from '../../api/types.ts';
import type { Tarry } from '../../client/index.ts';
import type { Context } from '../command.ts';
import { Failure, ignoring, usage } from '../failure.ts';
import { filterOf } from '../flags.ts';
import { count } from '../words.ts';
import { reportJob, runBulk } from './job.ts';
import { destination, shellWord } from './present.ts';
import { find, type Named, type SelectionFlags, selectionOf } from './selection.ts';

interface ReplayFlags extends SelectionFlags {
  deadLetterQueue?: string;
  to?: string;
}

/** A replay only makes messages due. They are routed a moment later, and only then is it known whether that worked. */
const ROUTING = { looks: 100, pauseMs: 50 };

export async function replay(context: Context, flags: ReplayFlags, name?: string): Promise<void> {
  const { deadLetterQueue: queue, to, key, id, all, yes } = flags;
  if (queue === undefined) {
    if (to !== undefined) throw usage('--to goes with --dead-letter-queue; a parked message keeps its destination');
    const selection = selectionOf(context, flags, name);
    const tarry = await context.connect();
    return 'filter' in selection
      ? replayMany(context, tarry, selection.filter, yes)
      : replayOne(context, tarry, selection);
  }
  if ((name ?? key ?? id ?? all) !== undefined || Object.keys(filterOf(flags, context.timezone)).length > 0) {
    throw usage('--dead-letter-queue redrives the whole queue, and takes no key, id or filter');
  }
  const job = await runBulk(context, await context.connect(), {
    input: { action: 'redrive', queue, to },
    words: ['Redriving', 'redriven'],
    deed: (messages) => `move ${messages} ${to === undefined ? 'back to where they died' : `to queue ${to}`}`,
    yes,
  });
  if (job) await reportJob(context, job, 'redriven');
}

async function replayOne(context: Context, tarry: Tarry, named: Named): Promise<void> {
  const { out, signal } = context;
  const { id, state } = await find(context, tarry, named);
  if (state !== 'parked') {
    const word = shellWord(named.name);
    const remedy =
      state === 'held'
        ? `to deliver it, run: tarry commit ${word}`
        : `to deliver it early, run: tarry reschedule ${word} --now`;
    throw new Failure('not-parked', `'${named.name}' is ${state}, not parked; ${remedy}`);
  }
  const message = await tarry.release({ id }, { signal });
  const after = await once(
    signal,
    () => tarry.get({ id }, { signal }),
    (seen) => seen?.state !== 'scheduled' || seen.dueAt !== message.dueAt,
  );
  if (after?.state === 'parked') {
    throw new Failure(
      'parked-again',
      `'${named.name}' was parked again (${after.reason}); mend ${destination(after)} first`,
    );
  }
  await out.result(message, [`Replayed ${named.name} to ${destination(message)}.`]);
}

async function replayMany(context: Context, tarry: Tarry, matching: Filter, yes: boolean | undefined): Promise<void> {
  const { out, signal } = context;
  const open = await tarry.count({ ...matching, state: 'parked', reason: 'unresolved' }, { signal });
  const job = await runBulk(context, tarry, {
    input: { action: 'release', filter: { ...matching, state: 'parked' } },
    words: ['Replaying', 'replayed'],
    deed: (messages) =>
      `replay ${messages}${open > 0 ? `, and so commit ${count(open, 'unresolved transaction')}` : ''}`,
    yes,
  });
  const { queue, exchange, topic, keyPrefix } = matching;
  if (job === undefined) {
    const info = queue && (await tarry.queues.get(queue, { signal }).catch(ignoring('not-found')));
    if (info && info.ready > 0)
      out.note(`If it holds dead letters, run: tarry replay --dead-letter-queue ${shellWord(queue)}`);
    return;
  }
  const since = { queue, exchange, topic, keyPrefix, dueFrom: job.startedAt };
  const dueBefore = Date.parse(job.endedAt ?? job.startedAt) + 1;
  await once(
    signal,
    () => tarry.page({ ...since, state: 'scheduled', dueBefore, limit: 1 }, { signal }),
    ({ messages }) => messages.length === 0,
  );
  const parked = await tarry.count({ ...since, state: 'parked' }, { signal });
  if (parked === 0) return reportJob(context, job, 'replayed');
  const outcome = `${count(job.done, 'message')} replayed, and ${count(parked)} parked again`;
  throw new Failure('parked-again', `${outcome}; see why with: tarry list --state parked`, { job, parked });
}

/** What `look` gives once it is settled, or when the looks run out. */
async function once<T>(signal: AbortSignal, look: () => Promise<T>, isSettled: (seen: T) => boolean): Promise<T> {
  for (let looks = 1; ; looks++) {
    const seen = await look();
    if (isSettled(seen) || looks === ROUTING.looks) return seen;
    await sleep(ROUTING.pauseMs, undefined, { signal });
  }
}
