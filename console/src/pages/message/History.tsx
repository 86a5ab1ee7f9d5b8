import type { ReactNode } from 'react';
import type { TraceEvent } from '../../../../src/client/index.ts';
import {
  isolate,
  Link,
  QueryState,
  Time,
  UserText,
  useBrokerQuery,
  useFormat,
  useIdentity,
  useText,
} from '../../kit/index.ts';
import { LaneLink } from '../lane/LaneLink.tsx';
import { useReasons } from './reasons.ts';
import { Section } from './Section.tsx';
import { text } from './text.ts';

function Event({ event }: { event: TraceEvent }): ReactNode {
  const t = useText(text);
  const f = useFormat();
  const reasonOf = useReasons();
  const { type, at, place, by, dueAt, lateMs, attempt, reason, replacedBy } = event;
  const details = [
    reason && reasonOf(reason).title,
    dueAt && t.dueAt(f.time(dueAt)),
    lateMs !== undefined && (lateMs === 0 ? t.onTime : t.late(f.duration(lateMs))),
    attempt !== undefined && t.attempt(attempt),
    replacedBy && t.replacedBy(replacedBy),
    by && t.by(isolate(by)),
  ];
  return (
    <li className={`event-${type}`}>
      <strong>{t.events[type] ?? type}</strong>
      <Time value={at} ms />
      <div className="muted">
        <LaneLink withIcon lane={place} />
        {details.map((detail) => detail && <span key={detail}>{detail}</span>)}
      </div>
    </li>
  );
}

/** A key may have named several messages, and the latest comes first. */
export function History({ keyOrId }: { keyOrId: string }): ReactNode {
  const t = useText(text);
  const isAdministrator = useIdentity().hasRole('administrator');
  const trace = useBrokerQuery(['trace', keyOrId], (tarry, signal) => tarry.trace(keyOrId, { signal }));
  return (
    <Section title={t.history}>
      <QueryState query={trace}>
        {({ tracing, messages }) => (
          <>
            {messages.toReversed().map(({ id, events, truncated }) => (
              <div key={id} className="message-history">
                {messages.length > 1 && (
                  <p className="muted small">
                    {t.message} <UserText mono>{id}</UserText>
                  </p>
                )}
                <ol>
                  {events.map((event, index) => (
                    // biome-ignore lint/suspicious/noArrayIndexKey: events have no ids, and two may be alike
                    <Event key={index} event={event} />
                  ))}
                </ol>
                {truncated && <p className="muted small">{t.truncated}</p>}
              </div>
            ))}
            {tracing.enabled && messages.length === 0 && <p className="muted">{t.noHistory}</p>}
            {!tracing.enabled && (
              <p className="muted">
                {t.historyOff}{' '}
                {isAdministrator && (
                  <Link to="/admin" params={{ tab: 'history' }}>
                    {t.switchHistoryOn}
                  </Link>
                )}
              </p>
            )}
          </>
        )}
      </QueryState>
    </Section>
  );
}
