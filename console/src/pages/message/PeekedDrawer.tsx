/* Ready messages have no index, so only those at the head of a queue can be shown. */
import type { UseQueryResult } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { PeekedMessage } from '../../../../src/client/index.ts';
import {
  Count,
  Countdown,
  Drawer,
  Facts,
  Notice,
  Time,
  UserText,
  useBrokerQuery,
  useParams,
  useTarry,
  useText,
  words,
} from '../../kit/index.ts';
import { LaneLink } from '../lane/LaneLink.tsx';
import { History } from './History.tsx';
import { MessageContent } from './MessageContent.tsx';
import { Copyable, ReasonNotice } from './MessageDrawer.tsx';
import { text } from './text.ts';

export const PEEK = { limit: 50, bodyBytesMax: 16_384 };

/** Not polled, since the head of a busy queue would move on while it is being read. It looks again when `version` changes. */
export function usePeek(queue: string, version: unknown): UseQueryResult<PeekedMessage[]> {
  return useBrokerQuery(['peek', queue, version], (tarry, signal) => tarry.queues.peek(queue, { ...PEEK, signal }), {
    refetchMs: false,
    keepPrevious: true,
  });
}

function PeekedFacts({ message }: { message: PeekedMessage }): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const { id, exchange, routingKey, dueAt, expiresAt, deliveries, death } = message;
  return (
    <Facts
      items={[
        death && [t.diedIn, <LaneLink withIcon key="died" lane={{ kind: 'queue', name: death.queue }} />],
        death && [t.firstDied, <Time key="first" value={death.firstAt} />],
        death && death.count > 1 && [t.deaths, <Count key="deaths" value={death.count} />],
        [w.exchange, <LaneLink withIcon key="exchange" lane={{ kind: 'exchange', name: exchange }} />],
        routingKey && [
          t.routingKey,
          <UserText key="routing" mono wrap>
            {routingKey}
          </UserText>,
        ],
        dueAt && [t.wasDue, <Time key="due" ms value={dueAt} />],
        expiresAt && [t.expires, <Countdown key="expires" to={expiresAt} />],
        [t.deliveries, <Count key="deliveries" value={deliveries} />],
        [
          t.id,
          <Copyable key="id" label={t.copyId}>
            {id}
          </Copyable>,
        ],
      ]}
    />
  );
}

interface PeekedDrawerProps {
  queue: string;
  messages: readonly PeekedMessage[];
}

function Peeked({ queue, messages, id }: PeekedDrawerProps & { id: string }): ReactNode {
  const t = useText(text);
  const tarry = useTarry();
  const [, setParams] = useParams();
  const index = messages.findIndex((each) => each.id === id);
  // It stays to be read when the list moves on.
  const [first] = useState(messages[index]);
  const message = first ?? messages[index];
  const loadWhole = async (): Promise<PeekedMessage> => {
    const whole = (await tarry.queues.peek(queue, { limit: Math.max(1, index + 1) })).find((each) => each.id === id);
    if (!whole) throw new Error(t.outOfReach);
    return whole;
  };
  return (
    <Drawer title={<UserText>{message?.key ?? id}</UserText>} onClose={() => setParams({ message: undefined })}>
      {message ? (
        <>
          {message.death && <ReasonNotice code={message.death.reason} />}
          <PeekedFacts message={message} />
          <MessageContent message={message} loadWhole={loadWhole} />
        </>
      ) : (
        <Notice>{t.movedOn}</Notice>
      )}
      <History keyOrId={id} />
    </Drawer>
  );
}

/** Open while the URL has a `message`, which is an id. */
export function PeekedDrawer(props: PeekedDrawerProps): ReactNode {
  const [{ message }] = useParams();
  return message ? <Peeked key={message} id={message} {...props} /> : null;
}
