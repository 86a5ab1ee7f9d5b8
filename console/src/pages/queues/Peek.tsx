import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { TopologyQueue } from '../../../../src/client/index.ts';
import {
  Button,
  Card,
  Count,
  Empty,
  Link,
  QueryState,
  Table,
  Time,
  UserText,
  useParams,
  useText,
  words,
} from '../../kit/index.ts';
import { BodyPreview } from '../message/BodyPreview.tsx';
import { PEEK, PeekedDrawer, usePeek } from '../message/PeekedDrawer.tsx';
import { text as messageText } from '../message/text.ts';
import { text } from './text.ts';

export function Peek({ queue }: { queue: TopologyQueue }): ReactNode {
  const t = useText(text);
  const m = useText(messageText);
  const w = useText(words);
  const [{ message: open }, setParams] = useParams();
  const query = usePeek(queue.name, queue.ready > 0);
  const actions = (
    <>
      {queue.deadLetterTarget && query.data?.some(({ death }) => death) && (
        <Link to="/parked" params={{ tab: 'dead', queue: queue.name }} button="default">
          {t.manageDead}
        </Link>
      )}
      <Button icon={RefreshCw} busy={query.isFetching} onClick={() => void query.refetch()}>
        {w.refresh}
      </Button>
    </>
  );
  return (
    <Card flush title={t.peek} description={t.peekHint(PEEK.limit)} actions={actions}>
      <QueryState
        query={query}
        isEmpty={({ length }) => length === 0}
        empty={<Empty title={t.noneReady}>{t.noneReadyHint}</Empty>}
      >
        {(messages) => (
          <Table
            label={t.peek}
            rows={messages}
            rowKey={(message) => String(messages.indexOf(message))}
            onRowClick={({ id }) => setParams({ message: id })}
            isCurrent={({ id }) => id === open}
            columns={[
              {
                id: 'key',
                header: m.keyOrId,
                cell: ({ id, key }) => (
                  <Link to="/queues" params={{ name: queue.name, message: id }}>
                    <UserText mono>{key ?? id}</UserText>
                  </Link>
                ),
              },
              { id: 'body', header: m.body, cell: (message) => <BodyPreview message={message} /> },
              { id: 'due', header: m.wasDue, wide: true, cell: ({ dueAt }) => dueAt && <Time value={dueAt} /> },
              {
                id: 'deliveries',
                header: m.deliveries,
                wide: true,
                align: 'end',
                cell: ({ deliveries }) => <Count value={deliveries} />,
              },
            ]}
          />
        )}
      </QueryState>
      {query.data && <PeekedDrawer queue={queue.name} messages={query.data} />}
    </Card>
  );
}
