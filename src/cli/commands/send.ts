import type { HoldInput } from '../../api/transaction-types.ts';
import type { Accepted, MessageInput } from '../../api/types.ts';
import type { Context } from '../command.ts';
import { usage } from '../failure.ts';
import { defined, flagName, wholeNumber } from '../flags.ts';
import { fields } from '../table.ts';
import {
  checkDestination,
  type PayloadFlags,
  payloadOf,
  routeRemedy,
  type WhenFlags,
  warnIfPast,
  whenOf,
} from './payload.ts';
import { destination, shellWord, viewpoint } from './present.ts';
import { moment } from './times.ts';

interface HoldFlags extends Omit<HoldInput, 'checksMax'> {
  hold?: boolean;
  checksMax?: string;
}

interface SendFlags extends PayloadFlags, WhenFlags, HoldFlags, Pick<MessageInput, 'key' | 'mode' | 'mandatory'> {
  idempotencyKey?: string;
}

export async function send(context: Context, flags: SendFlags, body?: string): Promise<void> {
  const { out, signal } = context;
  const { key, mode, mandatory, idempotencyKey } = flags;
  checkDestination(flags);
  const when = whenOf(flags, context.timezone);
  const isTimed = Object.keys(when).length > 0;
  const hold = holdOf(flags);
  if (key !== undefined && !isTimed && !hold)
    throw usage('--key names a message while it waits; add --delay, --at, --level or --hold');
  const tarry = await context.connect();
  const message = { ...(await payloadOf(context, flags, body)), ...when, ...defined({ key, mode, hold, mandatory }) };
  const accepted = await tarry.schedule(message, { idempotencyKey, signal });

  const due = moment(accepted.dueAt, await viewpoint(context, tarry));
  const details = fields([
    ['Id', accepted.id],
    ['Key', key],
    ['Due', hold && !isTimed ? 'at its commit' : due],
  ]);
  await out.result(accepted, [
    headline(accepted, destination(message), hold ? 'Held' : isTimed ? 'Scheduled' : undefined),
    ...details,
  ]);
  if (accepted.outcome !== 'kept') warnIfPast(context, when, accepted.dueAt);
  if (accepted.warning !== undefined) out.warn(accepted.warning, routeRemedy(message, !isTimed && !hold));
  if (hold && accepted.outcome !== 'kept') out.note(`To let it go, run: tarry commit ${shellWord(key ?? accepted.id)}`);
}

function holdOf({ hold, producerGroup, checkAfter, checkEvery, checksMax }: HoldFlags): HoldInput | undefined {
  const terms = defined({
    producerGroup,
    checkAfter,
    checkEvery,
    checksMax: wholeNumber('--checks-max', checksMax, 0),
  });
  if (hold) return terms;
  const [stray] = Object.keys(terms);
  if (stray !== undefined) throw usage(`${flagName(stray)} goes with --hold`);
  return undefined;
}

function headline({ outcome, warning }: Accepted, to: string, waiting: 'Held' | 'Scheduled' | undefined): string {
  if (outcome === 'kept') return 'Kept the message that has this key. The new one was not sent.';
  if (outcome === 'replaced') return `${waiting} for ${to}, in place of the message that had this key.`;
  return waiting ? `${waiting} for ${to}.` : `${warning ? 'Accepted for' : 'Sent to'} ${to}.`;
}
