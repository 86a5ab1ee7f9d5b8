import { type ReactNode, useState } from 'react';
import type { Hold, PendingMessage } from '../../../../src/client/index.ts';
import {
  Badge,
  CopyButton,
  Countdown,
  Drawer,
  type Fact,
  Facts,
  Link,
  Notice,
  QueryState,
  Time,
  UserText,
  useBrokerQuery,
  useParams,
  useTarry,
  useText,
  words,
} from '../../kit/index.ts';
import { MessageLane } from '../bridges/FrontLane.tsx';
import { LaneLink } from '../lane/LaneLink.tsx';
import { SHOWN_BYTES_MAX } from './body.ts';
import { ChangeButtons, ChangeChosen } from './ChangeDialog.tsx';
import type { Verb } from './change.ts';
import { History } from './History.tsx';
import { MessageContent } from './MessageContent.tsx';
import { useReasons } from './reasons.ts';
import { text } from './text.ts';

export function Copyable({ label, children }: { label: string; children: string }): ReactNode {
  return (
    <span className="copyable">
      <UserText mono wrap>
        {children}
      </UserText>
      <CopyButton text={children} label={label} />
    </span>
  );
}

export function ReasonNotice({ code, detail }: { code: string; detail?: string | undefined }): ReactNode {
  const { title, cause, remedy } = useReasons()(code);
  return (
    <Notice tone="warning" title={title}>
      <p>{cause}</p>
      {detail && (
        <p>
          <UserText mono wrap>
            {detail}
          </UserText>
        </p>
      )}
      <p>{remedy}</p>
    </Notice>
  );
}

function useHoldFacts(hold: Hold | undefined): (Fact | false)[] {
  const t = useText(text);
  if (!hold) return [];
  const { producerGroup, checks, checksMax, checkAt } = hold;
  return [
    producerGroup !== undefined && [t.producerGroup, <UserText key="group">{producerGroup}</UserText>],
    [t.checks, t.checksOf(checks, checksMax)],
    [checks < checksMax ? t.nextCheck : t.parkedAt, <Countdown key="next" to={checkAt} />],
  ];
}

function Pending({ message }: { message: PendingMessage }): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const tarry = useTarry();
  const { id, key, state, dueAt, lane, queue, routingKey, reason, detail, origin, attempt, hold, topic } = message;
  const isForExchange = lane.kind === 'exchange';
  const due = (
    <span className="row">
      <Time value={dueAt} ms />
      {state === 'scheduled' && (
        <span className="muted">
          <Countdown to={dueAt} />
        </span>
      )}
    </span>
  );
  return (
    <>
      {reason && <ReasonNotice code={reason} detail={detail} />}
      <Facts
        items={[
          [
            t.state,
            <Badge key="state" tone={state}>
              {w[state]}
            </Badge>,
          ],
          [hold ? t.notBefore : t.due, due],
          ...useHoldFacts(hold),
          [w.lane, <MessageLane key="lane" message={message} />],
          origin && [
            t.origin,
            <UserText key="origin" mono wrap>
              {origin}
            </UserText>,
          ],
          isForExchange &&
            routingKey && [
              topic === undefined ? t.routingKey : w.tag,
              <UserText key="routing" mono wrap>
                {routingKey}
              </UserText>,
            ],
          isForExchange &&
            queue && [t.onlyQueue, <LaneLink withIcon key="queue" lane={{ kind: 'queue', name: queue }} />],
          attempt !== undefined && [t.nextAttempt, attempt],
          key && [
            w.key,
            <Copyable key="key" label={t.copyKey}>
              {key}
            </Copyable>,
          ],
          [
            t.id,
            <Copyable key="id" label={t.copyId}>
              {id}
            </Copyable>,
          ],
        ]}
      />
      <MessageContent message={message} loadWhole={() => tarry.get({ id })} />
    </>
  );
}

function Found({ keyOrId, onClose }: { keyOrId: string; onClose: () => void }): ReactNode {
  const t = useText(text);
  const found = useBrokerQuery(['message', keyOrId], async (tarry, signal) => {
    const options = { signal, bodyBytesMax: SHOWN_BYTES_MAX };
    // The id comes first, so that no sender's key can stand in for the message that a row links to.
    return (await tarry.get({ id: keyOrId }, options)) ?? (await tarry.get({ key: keyOrId }, options)) ?? null;
  });
  // The question is about the message that was shown, even if another takes its key meanwhile.
  const [change, setChange] = useState<{ verb: Verb; messages: PendingMessage[] }>();
  const message = found.data;
  const actions = message?.mayChange && (
    <ChangeButtons single state={message.state} onChoose={(verb) => setChange({ verb, messages: [message] })} />
  );
  return (
    <Drawer title={<UserText>{message?.key ?? keyOrId}</UserText>} actions={actions} onClose={onClose}>
      <QueryState query={found}>
        {(pending) => (
          <>
            {pending ? (
              <Pending message={pending} />
            ) : (
              <Notice title={t.notPending}>
                <p>{t.notPendingWhy}</p>
                <p>
                  <Link to="/scheduled" params={{ prefix: keyOrId }}>
                    {t.findByPrefix}
                  </Link>
                </p>
              </Notice>
            )}
            <History keyOrId={pending?.key ?? keyOrId} />
          </>
        )}
      </QueryState>
      {change && (
        <ChangeChosen
          {...change}
          onClose={() => setChange(undefined)}
          onDone={change.verb === 'reschedule' ? () => setChange(undefined) : onClose}
        />
      )}
    </Drawer>
  );
}

/** Open while the URL has a `message`, which is a key or an id. */
export function MessageDrawer(): ReactNode {
  const [{ message }, setParams] = useParams();
  return message ? <Found key={message} keyOrId={message} onClose={() => setParams({ message: undefined })} /> : null;
}
