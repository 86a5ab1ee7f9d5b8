import type { ReactNode } from 'react';
import type { PeekedMessage, Tarry } from '../../../../src/client/index.ts';
import {
  Drawer,
  Facts,
  Notice,
  QueryState,
  Time,
  UserText,
  useBrokerQuery,
  useParams,
  useTarry,
  useText,
} from '../../kit/index.ts';
import { LaneLink } from '../lane/LaneLink.tsx';
import { SHOWN_BYTES_MAX } from '../message/body.ts';
import { History } from '../message/History.tsx';
import { MessageContent } from '../message/MessageContent.tsx';
import { ReasonNotice } from '../message/MessageDrawer.tsx';
import { text as messageText } from '../message/text.ts';
import { text } from './text.ts';

export const PEEKED_MAX = 100;

type PeekOptions = Parameters<Tarry['queues']['peek']>[1];

async function find(
  tarry: Tarry,
  queue: string,
  id: string,
  options?: PeekOptions,
): Promise<PeekedMessage | undefined> {
  return (await tarry.queues.peek(queue, { limit: PEEKED_MAX, ...options })).find((letter) => letter.id === id);
}

function Letter({ queue, id, onClose }: { queue: string; id: string; onClose: () => void }): ReactNode {
  const t = useText(text);
  const m = useText(messageText);
  const tarry = useTarry();
  const found = useBrokerQuery(
    ['dead-letter', queue, id],
    async (tarry, signal) => (await find(tarry, queue, id, { bodyBytesMax: SHOWN_BYTES_MAX, signal })) ?? null,
    { refetchMs: false },
  );
  const death = found.data?.death;
  return (
    <Drawer title={<UserText>{found.data?.key ?? id}</UserText>} onClose={onClose}>
      {death && <ReasonNotice code={death.reason} />}
      {death && (
        <Facts
          items={[
            [t.diedIn, <LaneLink withIcon key="queue" lane={{ kind: 'queue', name: death.queue }} />],
            [t.firstDied, <Time key="time" value={death.firstAt} />],
            [t.times, death.count],
          ]}
        />
      )}
      <QueryState query={found}>
        {(letter) =>
          letter ? (
            <MessageContent message={letter} loadWhole={() => find(tarry, queue, id)} />
          ) : (
            <Notice>{m.gone}</Notice>
          )
        }
      </QueryState>
      <History keyOrId={id} />
    </Drawer>
  );
}

export function DeadLetterDrawer({ queue }: { queue: string }): ReactNode {
  const [{ message }, setParams] = useParams();
  return message ? <Letter queue={queue} id={message} onClose={() => setParams({ message: undefined })} /> : null;
}
