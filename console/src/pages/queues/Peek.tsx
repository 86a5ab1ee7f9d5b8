import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { PeekedMessage, TopologyQueue } from '../../../../src/client/index.ts';
import {
  Button,
  Card,
  Count,
  Countdown,
  Drawer,
  Empty,
  Facts,
  Link,
  Notice,
  QueryState,
  Table,
  Time,
  UserText,
  useBrokerQuery,
  useParams,
  useTarry,
  useText,
  words,
} from '../../kit/index.ts';
import { LaneLink } from '../lane/LaneLink.tsx';
import { laneText } from '../lane/text.ts';
import { BodyPreview } from '../message/BodyPreview.tsx';
import { MessageContent } from '../message/MessageContent.tsx';
import { text } from './text.ts';

const PEEK = { limit: 50, bodyBytesMax: 16_384 };

export function Peek({ queue }: { queue: TopologyQueue }): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const [{ message: open }, setParams] = useParams();
  // Not polled, since the head of a busy queue would move on while it is being read. It follows only whether it is empty.
  const query = useBrokerQuery(
    ['peek', queue.name, queue.ready > 0],
    (tarry, signal) => tarry.queues.peek(queue.name, { ...PEEK, signal }),
    { refetchMs: false, keepPrevious: true },
  );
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
                header: t.keyOrId,
                cell: ({ id, key }) => (
                  <Link to="/queues" params={{ name: queue.name, message: id }}>
                    <UserText mono>{key ?? id}</UserText>
                  </Link>
                ),
              },
              { id: 'body', header: t.body, cell: (message) => <BodyPreview message={message} /> },
              { id: 'due', header: t.dueAt, wide: true, cell: ({ dueAt }) => dueAt && <Time value={dueAt} /> },
              {
                id: 'deliveries',
                header: t.deliveries,
                wide: true,
                align: 'end',
                cell: ({ deliveries }) => <Count value={deliveries} />,
              },
            ]}
          />
        )}
      </QueryState>
      {open !== undefined && query.data && (
        <Peeked queue={queue.name} id={open} messages={query.data} onClose={() => setParams({ message: undefined })} />
      )}
    </Card>
  );
}

function Peeked({
  queue,
  id,
  messages,
  onClose,
}: {
  queue: string;
  id: string;
  messages: PeekedMessage[];
  onClose: () => void;
}): ReactNode {
  const t = useText(text);
  const l = useText(laneText);
  const w = useText(words);
  const tarry = useTarry();
  const index = messages.findIndex((each) => each.id === id);
  const message = messages[index];
  const loadWhole = async (): Promise<PeekedMessage> => {
    const whole = (await tarry.queues.peek(queue, { limit: index + 1 })).find((each) => each.id === id);
    if (!whole) throw new Error(t.outOfReach);
    return whole;
  };
  const history = (
    <Link to="/scheduled" params={{ message: id }} button="default">
      {t.history}
    </Link>
  );
  return (
    <Drawer title={message?.key ? <UserText>{message.key}</UserText> : t.message} actions={history} onClose={onClose}>
      {message ? (
        <>
          <Facts
            items={[
              [
                t.id,
                <UserText key="id" mono>
                  {id}
                </UserText>,
              ],
              [w.exchange, <LaneLink key="exchange" lane={{ kind: 'exchange', name: message.exchange }} />],
              message.routingKey && [
                l.routingKey,
                <UserText key="key" mono>
                  {message.routingKey}
                </UserText>,
              ],
              message.dueAt && [t.dueAt, <Time key="due" ms value={message.dueAt} />],
              message.expiresAt && [t.expiresAt, <Countdown key="expires" to={message.expiresAt} />],
              [t.deliveries, <Count key="deliveries" value={message.deliveries} />],
              message.death && [t.diedIn, <LaneLink key="died" lane={{ kind: 'queue', name: message.death.queue }} />],
            ]}
          />
          <MessageContent key={id} message={message} loadWhole={loadWhole} />
        </>
      ) : (
        <Notice>{t.movedOn}</Notice>
      )}
    </Drawer>
  );
}
