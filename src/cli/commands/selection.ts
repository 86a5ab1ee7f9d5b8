/* Which messages a command is about: one that is named, or all that match filters. */
import type { Filter, PendingMessage } from '../../api/types.ts';
import type { Target, Tarry } from '../../client/index.ts';
import type { Context } from '../command.ts';
import { Failure, usage } from '../failure.ts';
import { type FilterFlags, filterOf } from '../flags.ts';

export interface TargetFlags {
  key?: string;
  id?: string;
}

export interface SelectionFlags extends FilterFlags, TargetFlags {
  all?: boolean;
  yes?: boolean;
}

export interface Named {
  name: string;
  /** What the name may stand for, in the order to try. */
  targets: readonly Target[];
}

export function selectionOf(
  context: Context,
  flags: SelectionFlags,
  positional: string | undefined,
): Named | { filter: Filter } {
  const filter = filterOf(flags, context.timezone);
  const isBulk = flags.all || Object.keys(filter).length > 0;
  const named = namedOf(flags, positional);
  if (named === undefined) {
    if (isBulk) return { filter };
    throw usage('name a message by its key or id, or choose many with a filter such as --queue; see --help');
  }
  if (isBulk) throw usage('name one message or give filters, not both');
  return named;
}

export function namedOf({ key, id }: TargetFlags, positional: string | undefined): Named | undefined {
  const [name, another] = [positional, key, id].filter((each) => each !== undefined);
  if (another !== undefined) throw usage('name one message: by an argument, --key or --id');
  if (name === undefined) return undefined;
  if (name === '') throw usage('the key or id is empty');
  const byKey = id === undefined ? [{ key: name }] : [];
  return { name, targets: key === undefined ? [...byKey, { id: name }] : byKey };
}

/** The first answer that `attempt` gives. It answers undefined for a target that is not pending. */
export async function firstPending<T>(named: Named, attempt: (target: Target) => Promise<T | undefined>): Promise<T> {
  for (const target of named.targets) {
    const answer = await attempt(target);
    if (answer !== undefined) return answer;
  }
  throw new Failure('not-pending', `'${named.name}' is not pending: it was released, cancelled before, or never known`);
}

export function find({ signal }: Context, tarry: Tarry, named: Named): Promise<PendingMessage> {
  return firstPending(named, (target) => tarry.get(target, { signal }));
}

/** Such as `12 parked messages for queue orders with a key that starts 'order:'`. */
export function describeMatches(total: string, filter: Filter, vhost: string): string {
  const { state, queue, exchange, topic, keyPrefix, dueFrom, dueBefore, timezone } = filter;
  return [
    total.replace(' ', ` ${state ?? 'pending'} `),
    queue && `for queue ${queue}`,
    exchange && `for exchange ${exchange}`,
    topic && `for topic ${topic}`,
    keyPrefix && `with the key prefix '${keyPrefix}'`,
    timezone && 'due',
    dueFrom && `from ${dueFrom}`,
    dueBefore && `before ${dueBefore}`,
    timezone && `(local times in ${timezone})`,
    vhost !== '/' && `in vhost ${vhost}`,
  ]
    .filter(Boolean)
    .join(' ');
}
