import './overview.css';
import { Send } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Stats } from '../../../../src/client/index.ts';
import { Link, Page, QueryState, useBrokerQuery, useFormat, useIdentity, useText, words } from '../../kit/index.ts';
import { pendingIn } from '../lane/data.ts';
import { Activity } from './Activity.tsx';
import { Advisories } from './Advisories.tsx';
import { Lanes } from './Lanes.tsx';
import { Nodes } from './Nodes.tsx';
import { Timeline } from './Timeline.tsx';
import { text } from './text.ts';
import { Welcome } from './Welcome.tsx';

function Counts({ stats }: { stats: Stats }): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const f = useFormat();
  const states = [
    { state: 'scheduled', to: useIdentity().may('read') ? '/scheduled' : '/queues', hint: t.scheduledHint },
    ...(stats.held > 0 ? [{ state: 'held', to: '/held', hint: t.heldHint } as const] : []),
    { state: 'ready', to: '/queues', hint: t.readyHint(stats.queues, f.number(stats.queues)) },
    { state: 'leased', to: '/connections', hint: t.leasedHint(stats.consumers, f.number(stats.consumers)) },
    { state: 'parked', to: '/parked', hint: t.parkedHint },
  ] as const;
  return (
    <div className="overview-counts">
      {states.map(({ state, to, hint }) => (
        <Link key={state} to={to} className="card">
          <span>
            <i className="dot" style={{ background: `var(--${state}-mark)` }} />
            {w[state]}
          </span>
          <strong className="figure">{f.number(stats[state])}</strong>
          <span className="muted small">{hint}</span>
        </Link>
      ))}
    </div>
  );
}

export default function Overview(): ReactNode {
  const t = useText(text);
  const { may, maySchedule, hasRole } = useIdentity();
  const query = useBrokerQuery(['stats'], (tarry, signal) => tarry.stats({ signal }), { refetchMs: 2500 });
  const stats = query.data;
  const isNew = stats && stats.queues + pendingIn(stats) === 0;
  const mayTry = may('configure', 'order-timeouts') && maySchedule({ kind: 'queue', name: 'order-timeouts' });
  return (
    <Page
      title={t.title}
      actions={
        may('write') && (
          <Link to="/send" button="default">
            <Send aria-hidden />
            {t.send}
          </Link>
        )
      }
    >
      <QueryState query={query}>{(loaded) => <Counts stats={loaded} />}</QueryState>
      {isNew && mayTry ? (
        <Welcome />
      ) : (
        stats && (
          <>
            <Timeline />
            {hasRole('monitoring') && <Activity />}
            <div className="grid-2 overview-pair">
              <Lanes />
              <Advisories />
            </div>
          </>
        )
      )}
      {stats && hasRole('monitoring') && <Nodes />}
    </Page>
  );
}
