import { Cable } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Bridge } from '../../../../src/client/index.ts';
import {
  Badge,
  Card,
  Count,
  Empty,
  Link,
  Notice,
  Page,
  QueryState,
  Time,
  type Tone,
  UserText,
  useBrokerQuery,
  useFormat,
  useText,
  words,
} from '../../kit/index.ts';
import './bridges.css';
import { text } from './text.ts';

const TONES: Record<Bridge['state'], Tone> = {
  starting: 'neutral',
  running: 'success',
  standby: 'neutral',
  blocked: 'warning',
  failing: 'danger',
};

export default function BridgesPage(): ReactNode {
  const t = useText(text);
  const query = useBrokerQuery(['bridges'], async (tarry, signal) =>
    (await tarry.bridges({ signal })).filter(({ vhost = tarry.vhost }) => vhost === tarry.vhost),
  );
  const empty = (
    <Card>
      <Empty icon={Cable} title={t.emptyTitle}>
        {t.emptyHint}
      </Empty>
    </Card>
  );
  return (
    <Page title={t.title} description={t.description}>
      <QueryState query={query} isEmpty={({ length }) => length === 0} empty={empty}>
        {(bridges) => (
          <>
            {bridges.map((bridge) => (
              <BridgeCard key={`${bridge.role} ${bridge.vhost} ${bridge.name}`} bridge={bridge} />
            ))}
            <p className="muted small">{t.ofThisNode}</p>
          </>
        )}
      </QueryState>
    </Page>
  );
}

function BridgeCard({ bridge }: { bridge: Bridge }): ReactNode {
  const t = useText(text);
  const { role, name, address, state, counts } = bridge;
  const title = (
    <span className="row">
      {t.roles[role]} {role !== 'front' && <UserText>{name}</UserText>}{' '}
      <Badge tone={TONES[state]}>{t.states[state]}</Badge>
    </span>
  );
  const description = (
    <>
      {t.does[role]}{' '}
      <UserText mono wrap>
        {address}
      </UserText>
    </>
  );
  const actions = (
    <>
      {counts.parked > 0 && bridge.kind !== 'outbox' && (
        <Link to="/parked" params={{ reason: role === 'sink' ? 'refused' : 'unusable' }} button="default">
          {t.openParked}
        </Link>
      )}
      {role === 'sink' && (
        <Link to="/queues" params={{ name }} button="default">
          {t.openQueue}
        </Link>
      )}
    </>
  );
  return (
    <Card title={title} description={description} actions={actions}>
      <div className="stack">
        <Figures bridge={bridge} />
        <Trouble bridge={bridge} />
      </div>
    </Card>
  );
}

function Figures({ bridge: { role, counts, lag, since } }: { bridge: Bridge }): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const f = useFormat();
  const { messages, ms = 0 } = lag;
  return (
    <dl className="bridge-figures">
      <Figure label={t.moved[role]}>
        <Count value={counts.messages} />
      </Figure>
      {role !== 'front' && (
        <>
          <Figure label={t.lag}>
            {messages === undefined ? '–' : <Count value={messages} />}{' '}
            {ms >= 1000 && <div className="muted small">{t.waited(f.duration(ms - (ms % 1000)))}</div>}
          </Figure>
          <Figure label={w.parked}>
            <Count value={counts.parked} />
          </Figure>
        </>
      )}
      <Figure label={t.errors}>
        <Count value={counts.errors} />
      </Figure>
      <Figure label={t.since}>
        <span className="small">
          <Time value={since} />
        </span>
      </Figure>
    </dl>
  );
}

function Figure({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div>
      <dt className="muted small">{label}</dt>
      <dd>{children}</dd>
    </div>
  );
}

/** An error that the bridge has recovered from is shown quietly. */
function Trouble({ bridge: { state, lastError } }: { bridge: Bridge }): ReactNode {
  const t = useText(text);
  const error = lastError && (
    <p>
      {t.lastError} · <Time value={lastError.at} />
      <br />
      <UserText mono wrap>
        {lastError.message}
      </UserText>
    </p>
  );
  if (state === 'failing' || state === 'blocked')
    return (
      <Notice tone={state === 'failing' ? 'danger' : 'warning'} title={t.means[state]}>
        {error}
      </Notice>
    );
  if (!error && state === 'running') return null;
  return (
    <div className="muted small">
      {t.means[state] && <p>{t.means[state]}</p>}
      {error}
    </div>
  );
}
