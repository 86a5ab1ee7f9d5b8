import type { ConsumerGroup, ConsumerGroupInput } from '../../api/topic-types.ts';
import { parseTags } from '../../core/topics/names.ts';
import type { Context } from '../command.ts';
import { confirm } from '../confirm.ts';
import { ignoring } from '../failure.ts';
import { wholeNumber } from '../flags.ts';
import { fields, table } from '../table.ts';
import { count } from '../words.ts';
import { countColumns } from './stats.ts';

interface SetFlags extends Pick<ConsumerGroupInput, 'from'> {
  tag?: string[];
  retries?: string;
  ordered?: 'on' | 'off';
}

const tagsOf = ({ tags }: ConsumerGroup): string => tags.join(' || ') || '*';

export function groupLines({ stdout }: Context, groups: readonly ConsumerGroup[]): string[] {
  return table<ConsumerGroup>(
    [
      { title: 'TOPIC', cell: ({ topic }) => topic },
      { title: 'GROUP', cell: ({ name, filling }) => `${name}${filling ? ' (filling)' : ''}` },
      ...countColumns('backlog', 'ready', 'leased', 'retrying', 'dead', 'consumers'),
      { title: 'TAGS', cell: tagsOf, cut: true },
    ],
    stdout.columns,
  )(groups);
}

export async function listGroups(context: Context, _flags: object, topic?: string): Promise<void> {
  const { out, signal } = context;
  const { topics } = await context.connect();
  const groups =
    topic === undefined
      ? (await topics.list({ signal })).flatMap((each) => each.groups)
      : await topics.groups.list(topic, { signal });
  await out.result({ groups }, groupLines(context, groups)).catch(ignoring('closed-pipe'));
  if (groups.length === 0) out.note('There are no consumer groups. Create one with: tarry groups set TOPIC GROUP');
}

export async function showGroup(context: Context, _flags: object, topic: string, name: string): Promise<void> {
  const group = await (await context.connect()).topics.groups.get(topic, name, { signal: context.signal });
  const { backlog, ready, leased, retrying } = group;
  const lines = fields([
    ['Group', `${name}, of topic ${topic}${group.filling ? ' (still being filled)' : ''}`],
    ['Tags', tagsOf(group)],
    ['Ordered', group.ordered ? 'yes' : 'no'],
    ['Retries', count(group.retries)],
    ['Queue', group.queue],
    ['Backlog', `${count(backlog)}: ${count(ready)} ready, ${count(leased)} leased, ${count(retrying)} retrying`],
    ['Dead letters', `${count(group.dead)}, in queue ${group.deadLetterQueue}`],
    ['Consumers', count(group.consumers)],
  ]);
  await context.out.result(group, lines);
}

export async function setGroup(context: Context, flags: SetFlags, topic: string, name: string): Promise<void> {
  const { out, signal } = context;
  const input = {
    tags: flags.tag && parseTags(flags.tag.join('||')),
    retries: wholeNumber('--retries', flags.retries, 0),
    ordered: flags.ordered && flags.ordered === 'on',
    from: flags.from,
  };
  const put = await (await context.connect()).topics.groups.put(topic, name, input, { signal });
  const group = `group ${name} of topic ${topic}`;
  await out.result(put, [put.created ? `Created consumer ${group}.` : `Consumer ${group} is as you asked.`]);
  if (!put.created && flags.from) out.warn('--from has no effect, because the group was there already');
}

export async function deleteGroup(
  context: Context,
  flags: { yes?: boolean },
  topic: string,
  name: string,
): Promise<void> {
  const { out, signal } = context;
  const { groups } = (await context.connect()).topics;
  const { backlog, dead, consumers } = await groups.get(topic, name, { signal });
  const group = `consumer group ${name} of topic ${topic}`;
  if (backlog + dead + consumers > 0) {
    const users = consumers > 0 ? `, and cut off ${count(consumers, 'consumer')}` : '';
    await confirm(
      context,
      `delete ${group} with ${count(backlog, 'message')} and ${count(dead, 'dead letter')}${users}`,
      flags,
    );
  }
  await groups.delete(topic, name, { signal });
  await out.result({ deleted: true, topic, name }, [`Deleted ${group}.`]);
}
