import type { CheckBackChoice, Resolved } from '../../api/transaction-types.ts';
import type { Tarry } from '../../client/index.ts';
import type { Context } from '../command.ts';
import { Failure, ignoring, usage } from '../failure.ts';
import { atMostOne, wholeNumber } from '../flags.ts';
import { pendingLines, viewpoint } from './present.ts';
import { type Named, namedOf, type TargetFlags } from './selection.ts';
import { moment } from './times.ts';

export async function commit(context: Context, flags: TargetFlags, positional?: string): Promise<void> {
  const named = requireNamed(flags, positional);
  const tarry = await context.connect();
  const resolved = await resolve(context, tarry, 'commit', named);
  const due = resolved.dueAt && moment(resolved.dueAt, await viewpoint(context, tarry));
  const line = resolved.repeated
    ? `${named.name} was committed already.`
    : `Committed ${named.name}. It is due ${due}.`;
  await context.out.result(resolved, [line]);
}

export async function rollback(context: Context, flags: TargetFlags, positional?: string): Promise<void> {
  const named = requireNamed(flags, positional);
  const resolved = await resolve(context, await context.connect(), 'rollback', named);
  const deed = resolved.repeated ? `${named.name} was rolled back already.` : `Rolled back ${named.name}.`;
  await context.out.result(resolved, [`${deed} It will never be delivered.`]);
}

export async function checkBacks(
  context: Context,
  flags: CheckBackChoice & { max?: string; wait?: string },
): Promise<void> {
  const { out, signal } = context;
  const { producerGroup, queue, exchange, topic, wait } = flags;
  atMostOne(flags, 'queue', 'exchange', 'topic');
  const max = wholeNumber('--max', flags.max);
  const tarry = await context.connect();
  const messages = await tarry.checkBacks({ producerGroup, queue, exchange, topic, max, wait, signal });
  const view = await viewpoint(context, tarry);
  await out.result({ messages }, messages.flatMap((message) => ['', ...pendingLines(message, view)]).slice(1));
  if (messages.length === 0) out.note('No check-back is waiting.');
}

function requireNamed(flags: TargetFlags, positional: string | undefined): Named {
  const named = namedOf(flags, positional);
  if (named) return named;
  throw usage('name the held message by its key or id');
}

async function resolve(
  { signal }: Context,
  tarry: Tarry,
  verb: 'commit' | 'rollback',
  { name, targets }: Named,
): Promise<Resolved> {
  for (const target of targets) {
    const resolved = await tarry[verb](target, { signal }).catch(ignoring('not-pending'));
    if (resolved) return resolved;
  }
  throw new Failure('not-pending', `'${name}' is not held: its transaction has ended, or it never had one`);
}
