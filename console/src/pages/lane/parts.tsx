/* What the page of a queue and that of an exchange have in common. */
import { Pause, Play, SearchX, Send, Trash2, Workflow } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type {
  Allowed,
  Headers,
  LaneName,
  PendingCounts,
  TopologyExchange,
  TopologyQueue,
} from '../../../../src/client/index.ts';
import {
  Badge,
  Button,
  Card,
  ConfirmAction,
  Count,
  Empty,
  type Fact,
  isolate,
  Link,
  Notice,
  navigate,
  UserText,
  useAction,
  useFormat,
  useText,
  words,
} from '../../kit/index.ts';
import { pendingIn } from './data.ts';
import { LaneLink, type Place, pageOf } from './LaneLink.tsx';
import { laneText } from './text.ts';

export type Lane = LaneName & (TopologyQueue | TopologyExchange);

/** Its name in a list. */
export function NameCell({ lane }: { lane: Lane }): ReactNode {
  const l = useText(laneText);
  return (
    <span className="lane-link">
      <LaneLink lane={lane} />
      {lane.release.paused && <Badge tone="warning">{l.paused}</Badge>}
    </span>
  );
}

const addressOf = ({ kind, name }: LaneName): { queue: string } | { exchange: string } =>
  kind === 'queue' ? { queue: name } : { exchange: name };

export function PauseButton({ lane }: { lane: Lane }): ReactNode {
  const l = useText(laneText);
  const w = useText(words);
  const { paused } = lane.release;
  const toggle = useAction(
    (tarry, pause: boolean) => tarry.admin.release[pause ? 'pause' : 'resume'](addressOf(lane)),
    {
      done: (_, pause) => (pause ? l.pausedDone : l.resumedDone)(isolate(lane.name || w.defaultExchange)),
    },
  );
  return (
    lane.may.pause && (
      <Button icon={paused ? Play : Pause} busy={toggle.isPending} onClick={() => toggle.mutate(!paused)}>
        {paused ? l.resume : l.pause}
      </Button>
    )
  );
}

export function LaneActions({ lane, canSend }: { lane: Lane; canSend: boolean }): ReactNode {
  const l = useText(laneText);
  return (
    <>
      {canSend && lane.may.schedule && (
        <Link to="/send" params={addressOf(lane)} button="default">
          <Send aria-hidden />
          {l.send}
        </Link>
      )}
      <Link to="/topology" params={addressOf(lane)} button="default">
        <Workflow aria-hidden />
        {l.route}
      </Link>
      <PauseButton lane={lane} />
    </>
  );
}

/** `children` say what is lost. */
export function DeleteLane({ lane, children }: { lane: Place & PendingCounts; children: ReactNode }): ReactNode {
  const l = useText(laneText);
  const w = useText(words);
  const f = useFormat();
  const [isAsking, setAsking] = useState(false);
  const { kind, name } = lane;
  return (
    <>
      <Button icon={Trash2} className="destroys" onClick={() => setAsking(true)}>
        {w.delete}
      </Button>
      {isAsking && (
        <ConfirmAction
          title={l.deleteTitle(isolate(name))}
          confirmLabel={w.delete}
          act={(tarry) => tarry[`${kind}s`].delete(name)}
          done={() => l.deleted(isolate(name))}
          onClose={() => setAsking(false)}
          onDone={() => navigate(pageOf(lane), {}, { replace: true })}
        >
          <p>{children}</p>
          {pendingIn(lane) > 0 && <p>{l.pendingStay(f.number(pendingIn(lane)))}</p>}
        </ConfirmAction>
      )}
    </>
  );
}

export function PausedNotice(): ReactNode {
  const l = useText(laneText);
  return (
    <Notice tone="warning" title={l.pausedTitle}>
      {l.pausedHint}
    </Notice>
  );
}

export function LaneCounts({ lane }: { lane: Lane }): ReactNode {
  return (
    <>
      {lane.release.paused && <PausedNotice />}
      <StateCounts lane={lane} />
    </>
  );
}

interface StateCountsProps {
  lane: LaneName & PendingCounts & { ready?: number; leased?: number; may: Allowed };
  /** Few use transactions, so otherwise `held` is shown only if there are some. */
  withHeld?: boolean;
}

export function StateCounts({ lane, withHeld }: StateCountsProps): ReactNode {
  const w = useText(words);
  return (
    <dl className="lane-counts">
      {(['scheduled', 'held', 'ready', 'leased', 'parked'] as const).map((state) => {
        const count = lane[state];
        if (count === undefined || (state === 'held' && count === 0 && !withHeld)) return null;
        const isListed = lane.may.read && count > 0 && state !== 'ready' && state !== 'leased';
        const figure = <Count value={count} />;
        return (
          <div key={state}>
            <dt className={`tally tally-${state}`}>{w[state]}</dt>
            <dd>
              {isListed ? (
                <Link to={`/${state}`} params={{ [lane.kind]: lane.name }}>
                  {figure}
                </Link>
              ) : (
                figure
              )}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}

export function useCommonFacts(lane: Lane): (Fact | false)[] {
  const l = useText(laneText);
  const f = useFormat();
  const { durable, autoDelete, policy, release } = lane;
  return [
    [l.durable, durable ? l.yes : l.no],
    autoDelete && [l.autoDelete, l.yes],
    release.perSecond !== undefined && [l.releaseRate, l.perSecond(f.number(release.perSecond))],
    policy !== undefined && [l.policy, <UserText key="policy">{policy}</UserText>],
    Object.keys(lane.arguments).length > 0 && [l.arguments, <Entries key="arguments" wrap of={lane.arguments} />],
  ];
}

const ENTRIES_MAX = 30;

/** Arguments, or a policy's definition. As JSON, since `"1"` and `1` do not match the same. */
export function Entries({ of, wrap }: { of: Headers; wrap?: boolean }): ReactNode {
  const entries = Object.entries(of);
  return (
    <ul className="entries">
      {entries.slice(0, ENTRIES_MAX).map(([name, value]) => (
        <li key={name}>
          <UserText mono wrap={wrap}>{`${name}: ${JSON.stringify(value)}`}</UserText>
        </li>
      ))}
      {entries.length > ENTRIES_MAX && <li className="muted">+{entries.length - ENTRIES_MAX}</li>}
    </ul>
  );
}

export function Gone({ name }: { name: string }): ReactNode {
  const l = useText(laneText);
  return (
    <Card>
      <Empty icon={SearchX} title={l.gone(isolate(name))}>
        {l.goneHint}
      </Empty>
    </Card>
  );
}
