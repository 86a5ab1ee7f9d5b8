import { Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Consumer } from '../../../../src/client/index.ts';
import {
  Badge,
  Card,
  Count,
  Empty,
  QueryState,
  Table,
  UserText,
  useBrokerQuery,
  useText,
  words,
} from '../../kit/index.ts';
import { containing } from '../lane/data.ts';
import { LaneLink } from '../lane/LaneLink.tsx';
import { NoMatch } from '../lane/Search.tsx';
import { text } from './text.ts';

/** Those of one `queue`, or all that the `filter` finds. */
export function Consumers({ queue, filter }: { queue?: string; filter?: string }): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const query = useBrokerQuery(['consumers'], (tarry, signal) => tarry.consumers({ signal }));
  return (
    <Card flush>
      <QueryState query={query}>
        {(all) => {
          const wanted = all.filter((consumer) => queue === undefined || consumer.queue === queue);
          if (wanted.length === 0)
            return (
              <Empty icon={Unplug} title={t.noConsumers}>
                {t.noConsumersHint}
              </Empty>
            );
          const rows = containing(wanted, filter, (each) =>
            [each.queue, each.tag, each.user, each.connection].join(' '),
          );
          if (rows.length === 0) return <NoMatch />;
          return (
            <Table
              label={t.consumers}
              rows={rows}
              // A tag is unique only in its channel, which not everyone is told.
              rowKey={(consumer) => String(rows.indexOf(consumer))}
              columns={[
                queue === undefined && {
                  id: 'queue',
                  header: w.queue,
                  cell: (each) => <LaneLink lane={{ kind: 'queue', name: each.queue }} />,
                },
                { id: 'tag', header: t.tag, cell: ({ tag }) => <UserText mono>{tag}</UserText> },
                { id: 'state', header: t.state, cell: (consumer) => <State consumer={consumer} /> },
                { id: 'user', header: w.user, wide: true, cell: ({ user = '' }) => <UserText>{user}</UserText> },
                {
                  id: 'connection',
                  header: t.connection,
                  wide: true,
                  cell: ({ connection = '' }) => <UserText mono>{connection}</UserText>,
                },
                {
                  id: 'prefetch',
                  header: t.prefetch,
                  wide: true,
                  align: 'end',
                  cell: ({ prefetch }) =>
                    prefetch === 0 ? <span className="muted">{t.unlimited}</span> : <Count value={prefetch} />,
                },
              ]}
            />
          );
        }}
      </QueryState>
    </Card>
  );
}

function State({ consumer: { active, exclusive, noAck, priority } }: { consumer: Consumer }): ReactNode {
  const t = useText(text);
  return (
    <div className="badges">
      <Badge tone={active ? 'success' : 'neutral'}>{active ? t.active : t.waiting}</Badge>
      {exclusive && <Badge>{t.exclusive}</Badge>}
      {noAck && <Badge>{t.noAck}</Badge>}
      {priority !== 0 && <Badge>{t.priority(priority)}</Badge>}
    </div>
  );
}
