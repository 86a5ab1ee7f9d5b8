import type { Accepted, MessageInput } from '../../api/types.ts';
import type { Context } from '../command.ts';
import { usage } from '../failure.ts';
import { defined } from '../flags.ts';
import { fields } from '../table.ts';
import { type PayloadFlags, payloadOf, routeRemedy, type WhenFlags, warnIfPast, whenOf } from './payload.ts';
import { destination, viewpoint } from './present.ts';
import { moment } from './times.ts';

interface SendFlags extends PayloadFlags, WhenFlags, Pick<MessageInput, 'key' | 'mode' | 'mandatory'> {
  idempotencyKey?: string;
}

export async function send(context: Context, flags: SendFlags, body?: string): Promise<void> {
  const { out, signal } = context;
  const { key, mode, mandatory, idempotencyKey } = flags;
  const when = whenOf(flags, context.timezone);
  const isTimed = Object.keys(when).length > 0;
  if (key !== undefined && !isTimed) throw usage('--key names a message while it waits; add --delay, --at or --level');
  const tarry = await context.connect();
  const message = { ...(await payloadOf(context, flags, body)), ...when, ...defined({ key, mode, mandatory }) };
  const accepted = await tarry.schedule(message, { idempotencyKey, signal });

  const due = moment(accepted.dueAt, await viewpoint(context, tarry));
  const details = fields([
    ['Id', accepted.id],
    ['Key', key],
    ['Due', due],
  ]);
  await out.result(accepted, [headline(accepted, destination(message), isTimed), ...details]);
  if (accepted.outcome !== 'kept') warnIfPast(context, when, accepted.dueAt);
  if (accepted.warning !== undefined) out.warn(accepted.warning, routeRemedy(message, !isTimed));
}

function headline({ outcome, warning }: Accepted, to: string, isTimed: boolean): string {
  if (outcome === 'kept') return 'Kept the message that has this key. The new one was not sent.';
  if (outcome === 'replaced') return `Scheduled for ${to}, in place of the message that had this key.`;
  return isTimed ? `Scheduled for ${to}.` : `${warning ? 'Accepted for' : 'Sent to'} ${to}.`;
}
