import { Users } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ConsumerGroup, Topic } from '../../../../src/client/index.ts';
import {
  Badge,
  type Column,
  Count,
  countColumn,
  Empty,
  isolate,
  Link,
  type Params,
  UserText,
  useFormat,
  useIdentity,
  useText,
  words,
} from '../../kit/index.ts';
import { Records } from '../lane/Records.tsx';
import { GroupForm } from './GroupForm.tsx';
import { text } from './text.ts';

export const totalOf = ({ groups }: Topic, count: 'backlog' | 'dead'): number =>
  groups.reduce((sum, group) => sum + group[count], 0);

export function Groups({ topic }: { topic: Topic }): ReactNode {
  const t = useText(text);
  const f = useFormat();
  const mayConfigure = useIdentity().may('configure');
  return (
    <Records
      title={t.groups}
      description={t.groupsHint}
      rows={topic.groups}
      empty={
        <Empty icon={Users} title={t.noGroups}>
          {topic.retention > 0 ? t.noGroupsHint : t.noGroupsNoRetention}
        </Empty>
      }
      columns={useColumns(topic)}
      rowKey={({ name }) => name}
      nameOf={({ name }) => isolate(name)}
      addLabel={t.newGroup}
      form={(props) => <GroupForm topic={topic} {...props} />}
      isReadOnly={!(mayConfigure && topic.may.read)}
      isChangeable={({ may }) => may.configure}
      remove={(tarry, { name }) => tarry.topics.groups.delete(topic.name, name)}
      warningOf={({ backlog, dead }) => t.deleteGroup(f.number(backlog), f.number(dead))}
    />
  );
}

function useColumns(topic: Topic): Column<ConsumerGroup>[] {
  const t = useText(text);
  const w = useText(words);
  const linked = (group: ConsumerGroup, value: number, to: string, params: Params): ReactNode =>
    value > 0 && group.may.read ? (
      <Link to={to} params={params}>
        <Count value={value} />
      </Link>
    ) : (
      <Count value={value} />
    );
  return [
    {
      id: 'name',
      header: w.name,
      cell: ({ name, queue, ordered, filling }) => (
        <span className="lane-link">
          <Link to="/queues" params={{ name: queue }}>
            <UserText>{name}</UserText>
          </Link>
          {ordered && topic.type !== 'ordered' && <Badge>{t.types.ordered}</Badge>}
          {filling && <Badge tone="accent">{t.filling}</Badge>}
        </span>
      ),
    },
    {
      id: 'tags',
      header: t.tags,
      wide: true,
      cell: ({ tags }) =>
        tags.length === 0 ? <span className="muted">{t.everyTag}</span> : <UserText mono>{tags.join(' || ')}</UserText>,
    },
    countColumn('retries', t.retries, { wide: true }),
    countColumn('consumers', t.consumers, { wide: true }),
    countColumn('backlog', t.backlog),
    countColumn('leased', w.leased, { wide: true }),
    {
      id: 'retrying',
      header: t.retrying,
      align: 'end',
      wide: true,
      cell: (group) => linked(group, group.retrying, '/scheduled', { queue: group.queue }),
    },
    {
      id: 'dead',
      header: t.dead,
      align: 'end',
      cell: (group) => linked(group, group.dead, '/parked', { tab: 'dead', queue: group.deadLetterQueue }),
    },
  ];
}
