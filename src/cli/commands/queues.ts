import type { Headers, PendingCounts, QueueInfo } from '../../api/types.ts';
import { parseDuration } from '../../core/time/duration.ts';
import type { Context } from '../command.ts';
import { confirm } from '../confirm.ts';
import { ignoring, usage } from '../failure.ts';
import { defined } from '../flags.ts';
import { fields, table } from '../table.ts';
import { count } from '../words.ts';
import { tableOf, typed } from './payload.ts';
import { labelled, pairs, shellWord } from './present.ts';
import { countColumns } from './stats.ts';

interface DeclareFlags {
  retryDelays?: string;
  ttl?: string;
  deadLetterQueue?: string;
  arg?: string[];
}

export async function listQueues(context: Context): Promise<void> {
  const { out, signal } = context;
  const queues = await (await context.connect()).queues.list({ signal });
  const layout = table<QueueInfo>(
    [
      { title: 'QUEUE', cell: ({ name }) => name },
      ...countColumns('scheduled', 'held', 'ready', 'leased', 'parked', 'consumers'),
      { title: 'ARGUMENTS', cell: (queue) => pairs(queue.arguments).join(' '), cut: true },
    ],
    context.stdout.columns,
  );
  await out.result({ queues }, layout(queues)).catch(ignoring('closed-pipe'));
  if (queues.length === 0) out.note('There are no queues. Create one with: tarry queues declare NAME');
}

export async function showQueue(context: Context, _flags: object, name: string): Promise<void> {
  const queue = await (await context.connect()).queues.get(name, { signal: context.signal });
  const kind = [
    queue.durable ? 'durable' : 'transient',
    queue.exclusive && 'exclusive',
    queue.autoDelete && 'auto-delete',
  ];
  const lines = fields([
    ['Queue', `${queue.name} (${kind.filter(Boolean).join(', ')})`],
    ['Consumer group', queue.consumerGroup && `${queue.consumerGroup.name}, of topic ${queue.consumerGroup.topic}`],
    ['Scheduled', count(queue.scheduled)],
    ['Held', count(queue.held)],
    ['Ready', count(queue.ready)],
    ['Leased', count(queue.leased)],
    ['Parked', count(queue.parked)],
    ['Consumers', count(queue.consumers)],
    ['Policy', queue.policy],
    ...labelled('Arguments', pairs(queue.arguments)),
  ]);
  await context.out.result(queue, lines);
}

export async function declareQueue(context: Context, flags: DeclareFlags, name: string): Promise<void> {
  const { out, signal } = context;
  const dead = flags.deadLetterQueue;
  if (dead === name) throw usage('a queue cannot be its own --dead-letter-queue; use --retry-delays to try again');
  const input = { arguments: argumentsOf(flags) };
  const { queues } = await context.connect();
  const isMissing = async (each: string): Promise<boolean> =>
    (await queues.get(each, { signal }).catch(ignoring('not-found'))) === undefined;

  const isNew = await isMissing(name);
  // First, so that arguments that are refused leave no dead-letter queue behind.
  const queue = await queues.declare(name, input, { signal });
  const lines = [isNew ? `Declared queue ${name}.` : `Queue ${name} exists already.`];
  if (dead !== undefined && (await isMissing(dead))) {
    await queues.declare(dead, {}, { signal });
    lines.push(`Declared queue ${dead}, for its dead letters.`);
  }
  await out.result(queue, lines);
  if (queue.parked > 0)
    out.note(`To deliver ${count(queue.parked, 'parked message')}, run: tarry replay --queue ${shellWord(name)}`);
}

function argumentsOf({ retryDelays, ttl, deadLetterQueue, arg = [] }: DeclareFlags): Headers {
  const raw = tableOf('--arg', arg, typed);
  const named = defined({
    'x-retry-delays': retryDelays,
    'x-message-ttl': ttl && parseDuration(ttl),
    'x-dead-letter-exchange': deadLetterQueue && '',
    'x-dead-letter-routing-key': deadLetterQueue,
  }) as Headers;
  const twice = Object.keys(named).find((each) => Object.hasOwn(raw, each));
  if (twice !== undefined) throw usage(`--arg gives ${twice}, which another flag sets too; give it once`);
  return { ...named, ...raw };
}

export async function purgeQueue(context: Context, flags: { yes?: boolean }, name: string): Promise<void> {
  const { out, signal } = context;
  const { queues } = await context.connect();
  const queue = await queues.get(name, { signal });
  if (queue.ready > 0)
    await confirm(context, `remove ${count(queue.ready, 'ready message')} from queue ${name}`, flags);
  // What arrives in an empty queue meanwhile was never agreed to.
  const purged = queue.ready > 0 ? await queues.purge(name, { signal }) : 0;
  await out.result({ count: purged }, [`Removed ${count(purged, 'ready message')} from queue ${name}.`]);
  noteWhatStays(context, '--queue', queue);
}

export async function deleteQueue(context: Context, flags: { yes?: boolean }, name: string): Promise<void> {
  const { out, signal } = context;
  const { queues } = await context.connect();
  const queue = await queues.get(name, { signal });
  const inside = queue.ready + queue.leased;
  const coming = queue.scheduled + queue.held;
  if (inside + queue.consumers + coming > 0) {
    const users = queue.consumers > 0 ? `, and cut off ${count(queue.consumers, 'consumer')}` : '';
    const waiting =
      coming > 0
        ? `, and leave ${count(coming, `${queue.held > 0 ? 'pending' : 'scheduled'} message`)} with no route`
        : '';
    await confirm(context, `delete queue ${name} with ${count(inside, 'message')} in it${users}${waiting}`, flags);
  }
  await queues.delete(name, { signal });
  await out.result({ deleted: true, name }, [`Deleted queue ${name}.`]);
  noteWhatStays(context, '--queue', queue);
}

export function noteWhatStays({ out }: Context, flag: string, lane: PendingCounts & { name: string }): void {
  const pending = lane.scheduled + lane.held + lane.parked;
  if (pending === 0) return;
  out.note(
    `That leaves ${count(pending, 'pending message')}. To remove those too: tarry cancel ${flag} ${shellWord(lane.name)}`,
  );
}
