import type { PendingMessage, When } from '../../api/types.ts';
import type { Target, Tarry } from '../../client/index.ts';
import { formatDuration, parseDuration } from '../../core/time/duration.ts';
import { parseInstant } from '../../core/time/instant.ts';
import type { Context } from '../command.ts';
import { ignoring, usage } from '../failure.ts';
import { atMostOne } from '../flags.ts';
import { type Bulk, reportJob, runBulk } from './job.ts';
import { type WhenFlags, warnIfPast, whenOf } from './payload.ts';
import { viewpoint } from './present.ts';
import { firstPending, type SelectionFlags, selectionOf } from './selection.ts';
import { moment, type Viewpoint } from './times.ts';

type RescheduleFlags = SelectionFlags & WhenFlags & { now?: boolean };

export async function cancel(context: Context, flags: SelectionFlags, name?: string): Promise<void> {
  const { out, signal } = context;
  const selection = selectionOf(context, flags, name);
  const tarry = await context.connect();
  if ('filter' in selection) {
    const discards = selection.filter.state === 'parked';
    return change(context, tarry, {
      input: { action: 'cancel', ...selection },
      words: discards ? ['Discarding', 'discarded'] : ['Cancelling', 'cancelled'],
      deed: (messages) => `${discards ? 'discard' : 'cancel'} ${messages}`,
      yes: flags.yes,
    });
  }
  const target = await firstPending(selection, async (each) =>
    (await tarry.cancel(each, { signal })) ? each : undefined,
  );
  await out.result({ cancelled: true, ...target }, [`Cancelled ${selection.name}. It will never be delivered.`]);
}

export async function reschedule(context: Context, flags: RescheduleFlags, name?: string): Promise<void> {
  const { out, signal, timezone } = context;
  const { now, yes } = flags;
  atMostOne(flags, 'delay', 'at', 'level', 'now');
  const when = whenOf(flags, timezone);
  if (!now && Object.keys(when).length === 0) throw usage('give the new time, with --delay, --at, --level or --now');
  const selection = selectionOf(context, flags, name);
  const tarry = await context.connect();
  if ('filter' in selection) {
    const due = describeWhen(when, { timezone, now: (await tarry.stats({ signal })).now });
    return change(context, tarry, {
      input: now ? { action: 'release', ...selection } : { action: 'reschedule', ...selection, ...when },
      words: now ? ['Releasing', 'released'] : ['Rescheduling', 'rescheduled'],
      deed: (messages) => `${now ? 'release' : 'reschedule'} ${messages} ${due}`,
      yes,
    });
  }
  const apply = (target: Target): Promise<PendingMessage> =>
    now ? tarry.release(target, { signal }) : tarry.reschedule(target, when, { signal });
  const message = await firstPending(selection, (target) => apply(target).catch(ignoring('not-pending')));
  if (message.hold) out.note('It is still held, and goes nowhere until it is committed.');
  if (now && !message.hold) return out.result(message, [`Released ${selection.name}.`]);
  const due = moment(message.dueAt, await viewpoint(context, tarry));
  await out.result(message, [`Rescheduled ${selection.name} to ${due}.`]);
  warnIfPast(context, when, message.dueAt);
}

async function change(context: Context, tarry: Tarry, bulk: Bulk): Promise<void> {
  const job = await runBulk(context, tarry, bulk);
  if (job) await reportJob(context, job, bulk.words[1]);
}

/** Parsed here too, so that the user is asked about the time as it was understood, and never about a bad one. */
function describeWhen({ delay, at, level }: When, view: Viewpoint): string {
  if (delay !== undefined) return `to ${formatDuration(parseDuration(delay))} from now`;
  if (at === undefined) return level === undefined ? 'now' : `to delay level ${level}`;
  const instant = parseInstant(at, { now: Date.parse(view.now), timezone: view.timezone });
  return `to ${moment(new Date(instant).toISOString(), view)}`;
}
