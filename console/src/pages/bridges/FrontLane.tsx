import type { ReactNode } from 'react';
import type { FrontExchange, PendingMessage } from '../../../../src/client/index.ts';
import { Badge, Card, countColumn, Table, UserText, useText, words } from '../../kit/index.ts';
import { LaneLabel, LaneLink, TopicLink } from '../lane/LaneLink.tsx';
import { text } from './text.ts';

/** A front message's queue or exchange is in RabbitMQ, so it has no page here to link to. */
export function MessageLane({ message: { lane, front, topic } }: { message: PendingMessage }): ReactNode {
  if (topic !== undefined && lane.kind === 'exchange' && lane.name === topic)
    return <TopicLink withIcon name={topic} />;
  if (!front) return <LaneLink withIcon lane={lane} />;
  return (
    <span className="lane-link">
      <LaneLabel lane={lane} /> <Badge>RabbitMQ</Badge>
    </span>
  );
}

/** The delayed exchanges that the front stands in for. */
export function FrontExchanges({ exchanges }: { exchanges: FrontExchange[] }): ReactNode {
  const t = useText(text);
  const w = useText(words);
  if (exchanges.length === 0) return null;
  return (
    <Card flush title={t.exchanges} description={t.exchangesHint}>
      <Table
        label={t.exchanges}
        rows={exchanges}
        rowKey={({ name }) => name}
        pageSize={10}
        columns={[
          {
            id: 'name',
            header: w.name,
            cell: ({ name }) => <LaneLink lane={{ kind: 'exchange', name }} to="/scheduled" />,
          },
          { id: 'type', header: t.type, wide: true, cell: ({ type }) => <UserText>{type}</UserText> },
          countColumn('scheduled', w.scheduled),
          countColumn('parked', w.parked),
        ]}
      />
    </Card>
  );
}
