import type { Topic, TopicInput } from '../../api/topic-types.ts';
import { formatDuration } from '../../core/time/duration.ts';
import type { Context } from '../command.ts';
import { confirm } from '../confirm.ts';
import { ignoring, usage } from '../failure.ts';
import { fields, table } from '../table.ts';
import { count } from '../words.ts';
import { groupLines } from './groups.ts';
import { noteWhatStays } from './queues.ts';
import { countColumns } from './stats.ts';

const retentionOf = ({ retention }: Topic): string => (retention === 0 ? 'none' : formatDuration(retention));
const sumOver = ({ groups }: Topic, what: 'backlog' | 'dead'): number =>
  groups.reduce((sum, group) => sum + group[what], 0);

export async function listTopics(context: Context): Promise<void> {
  const { out, signal } = context;
  const topics = await (await context.connect()).topics.list({ signal });
  const layout = table<Topic>(
    [
      { title: 'TOPIC', cell: ({ name }) => name },
      { title: 'TYPE', cell: ({ type }) => type },
      { title: 'RETENTION', cell: retentionOf },
      ...countColumns('scheduled', 'held', 'parked', 'retained'),
      { title: 'GROUPS', cell: ({ groups }) => count(groups.length), alignRight: true },
      { title: 'BACKLOG', cell: (topic) => count(sumOver(topic, 'backlog')), alignRight: true },
    ],
    context.stdout.columns,
  );
  await out.result({ topics }, layout(topics)).catch(ignoring('closed-pipe'));
  if (topics.length === 0) out.note('There are no topics. Create one with: tarry topics set NAME');
}

export async function showTopic(context: Context, _flags: object, name: string): Promise<void> {
  const topic = await (await context.connect()).topics.get(name, { signal: context.signal });
  const summary = fields([
    ['Topic', topic.name],
    ['Type', topic.type],
    ['Retention', retentionOf(topic)],
    ['Scheduled', count(topic.scheduled)],
    ['Held', count(topic.held)],
    ['Parked', count(topic.parked)],
    ['Retained', count(topic.retained)],
  ]);
  const groups = topic.groups.length > 0 ? groupLines(context, topic.groups) : ['It has no consumer groups.'];
  await context.out.result(topic, [...summary, '', ...groups]);
}

export async function setTopic(
  context: Context,
  { type, retention }: Pick<TopicInput, 'type'> & { retention?: string },
  name: string,
): Promise<void> {
  if (/^0*[1-9]\d*$/.test(retention ?? '')) throw usage(`--retention needs a unit, as in ${retention}d`);
  const put = await (await context.connect()).topics.put(name, { type, retention }, { signal: context.signal });
  await context.out.result(put, [put.created ? `Created topic ${name}.` : `Topic ${name} is as you asked.`]);
}

export async function deleteTopic(context: Context, flags: { yes?: boolean }, name: string): Promise<void> {
  const { out, signal } = context;
  const { topics } = await context.connect();
  const topic = await topics.get(name, { signal });
  const { groups, retained, scheduled, held } = topic;
  if (groups.length + retained + scheduled + held > 0) {
    const theirs = count(sumOver(topic, 'backlog') + sumOver(topic, 'dead'), 'message');
    const waiting =
      scheduled + held > 0 ? `, and leave ${count(scheduled + held, 'pending message')} with no route` : '';
    const contents = `${count(retained, 'retained message')} and ${count(groups.length, 'consumer group')} with ${theirs}`;
    await confirm(context, `delete topic ${name}, ${contents}${waiting}`, flags);
  }
  await topics.delete(name, { signal });
  await out.result({ deleted: true, name }, [`Deleted topic ${name}.`]);
  noteWhatStays(context, '--topic', topic);
}
