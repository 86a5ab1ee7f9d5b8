import type { Limits, Tracing } from '../../api/admin-types.ts';
import { formatDuration } from '../../core/time/duration.ts';
import type { Context } from '../command.ts';
import { confirm } from '../confirm.ts';
import { ignoring, usage } from '../failure.ts';
import { numberOrDefault } from '../flags.ts';
import { type Field, fields } from '../table.ts';
import { count } from '../words.ts';

const LIMIT_NAMES = ['connections', 'channels', 'queues', 'lanes', 'pending'] as const;

export async function listVhosts(context: Context): Promise<void> {
  const vhosts = await (await context.connect()).vhosts({ signal: context.signal });
  await context.out.result({ vhosts }, vhosts).catch(ignoring('closed-pipe'));
  if (vhosts.length === 0) context.out.note('You have permissions in no vhost.');
}

export async function showVhost(context: Context, _flags: object, name: string): Promise<void> {
  const { out, signal } = context;
  const { admin } = (await context.connect()).withVhost(name);
  const [limits, tracing] = [await admin.limits.get({ signal }), await admin.tracing.get({ signal })];
  const lines = fields([['Vhost', name], ...limitFields(limits), ['Tracing', describeTracing(tracing)]]);
  await out.result({ name, limits, tracing }, lines);
}

export async function addVhost(context: Context, _flags: object, name: string): Promise<void> {
  const { out, signal } = context;
  const tarry = await context.connect();
  const created = !(await tarry.vhosts({ signal })).includes(name);
  await tarry.admin.vhosts.put(name, { signal });
  await out.result({ name, created }, [created ? `Added vhost ${name}.` : `Vhost ${name} exists already.`]);
}

export async function limitVhost(
  context: Context,
  flags: Partial<Record<keyof Limits, string>>,
  name: string,
): Promise<void> {
  const changes = LIMIT_NAMES.flatMap((limit) => {
    const text = flags[limit];
    return text === undefined ? [] : [[limit, numberOrDefault(`--${limit}`, text, 0)]];
  });
  if (changes.length === 0) throw usage(`give any of ${LIMIT_NAMES.map((limit) => `--${limit}`).join(', ')}`);
  const { admin } = (await context.connect()).withVhost(name);
  const limits = await admin.limits.change(Object.fromEntries(changes), { signal: context.signal });
  await context.out.result(limits, fields(limitFields(limits)));
}

export async function switchTracing(
  context: Context,
  { retention }: { retention?: string },
  name: string,
  position: string,
): Promise<void> {
  if (position !== 'on' && position !== 'off') throw usage(`tracing cannot be "${position}"; give on or off`);
  const { admin } = (await context.connect()).withVhost(name);
  const tracing = await admin.tracing.put({ enabled: position === 'on', retention }, { signal: context.signal });
  await context.out.result(tracing, [`Tracing in vhost ${name} is ${describeTracing(tracing)}.`]);
}

export async function deleteVhost(context: Context, flags: { yes?: boolean }, name: string): Promise<void> {
  const { out, signal } = context;
  const tarry = await context.connect();
  const { scheduled, held, ready, leased, parked, queues } = await tarry.withVhost(name).stats({ signal });
  const contents = `${count(queues, 'queue')} and ${count(scheduled + held + ready + leased + parked, 'message')}`;
  await confirm(context, `delete vhost ${name} with ${contents}, and its schedules, policies and permissions`, flags);
  await tarry.admin.vhosts.delete(name, { signal });
  await out.result({ deleted: true, name }, [`Deleted vhost ${name}.`]);
}

function limitFields({ connections, channels, queues, lanes, pending }: Limits): Field[] {
  return [
    ['Connections', `at most ${count(connections)} on each node`],
    ['Channels', `at most ${count(channels)} on each node`],
    ['Queues', `at most ${count(queues)}`],
    ['Lanes', `at most ${count(lanes)}`],
    ['Pending', pending === undefined ? 'no limit' : `at most ${count(pending)}`],
  ];
}

function describeTracing({ retention }: Tracing): string {
  return retention === undefined ? 'off' : `on, and history is kept for ${formatDuration(retention)}`;
}
