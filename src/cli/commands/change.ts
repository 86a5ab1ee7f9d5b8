import type { When } from '../../api/types.ts';
import type { Context } from '../command.ts';
import { ignoring, usage } from '../failure.ts';
import { atMostOne } from '../flags.ts';
import { type Bulk, reportJob, runBulk } from './job.ts';
import { type WhenFlags, whenOf } from './payload.ts';
import { viewpoint } from './present.ts';
import { firstPending, type SelectionFlags, selectionOf } from './selection.ts';
import { moment } from './times.ts';

export async function cancel(context: Context, flags: SelectionFlags, name?: string): Promise<void> {
  const { out, signal } = context;
  const selection = selectionOf(context, flags, name);
  if ('filter' in selection) {
    const discards = selection.filter.state === 'parked';
    return change(context, {
      input: { action: 'cancel', ...selection },
      words: discards ? ['Discarding', 'discarded'] : ['Cancelling', 'cancelled'],
      deed: (messages) => `${discards ? 'discard' : 'cancel'} ${messages}`,
      yes: flags.yes,
    });
  }
  const tarry = await context.connect();
  const target = await firstPending(selection, async (each) =>
    (await tarry.cancel(each, { signal })) ? each : undefined,
  );
  await out.result({ cancelled: true, ...target }, [`Cancelled ${selection.name}. It will never be delivered.`]);
}

export async function reschedule(
  context: Context,
  flags: SelectionFlags & WhenFlags & { now?: boolean },
  name?: string,
): Promise<void> {
  const { out, signal } = context;
  const { now, yes } = flags;
  atMostOne(flags, 'delay', 'at', 'level', 'now');
  const when = whenOf(flags, context.timezone);
  if (!now && Object.keys(when).length === 0) throw usage('give the new time, with --delay, --at, --level or --now');
  const selection = selectionOf(context, flags, name);
  if ('filter' in selection) {
    return change(context, {
      input: now ? { action: 'release', ...selection } : { action: 'reschedule', ...selection, ...when },
      words: now ? ['Releasing', 'released'] : ['Rescheduling', 'rescheduled'],
      deed: (messages) => (now ? `release ${messages} now` : `reschedule ${messages} to be due ${describeWhen(when)}`),
      yes,
    });
  }
  const tarry = await context.connect();
  const message = await firstPending(selection, (target) =>
    (now ? tarry.release(target, { signal }) : tarry.reschedule(target, when, { signal })).catch(
      ignoring('not-pending'),
    ),
  );
  if (now) return out.result(message, [`Released ${selection.name}.`]);
  await out.result(message, [
    `Rescheduled ${selection.name} to ${moment(message.dueAt, await viewpoint(context, tarry))}.`,
  ]);
}

async function change(context: Context, bulk: Bulk): Promise<void> {
  const job = await runBulk(context, await context.connect(), bulk);
  if (job) await reportJob(context, job, bulk.words[1]);
}

function describeWhen({ delay, at, level, timezone }: When): string {
  if (at !== undefined) return `at ${at} (local times in ${timezone})`;
  return level === undefined ? `in ${delay}` : `after delay level ${level}`;
}
