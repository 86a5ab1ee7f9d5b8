import { Layers, Radio, Split } from 'lucide-react';
import type { ReactNode } from 'react';
import type { LaneName } from '../../../../src/client/index.ts';
import { Link, type Params, UserText, useText, words } from '../../kit/index.ts';
import './lane.css';

/** A topic's lane is that of its exchange, but it has a page and calls of its own. */
export interface Place {
  kind: LaneName['kind'] | 'topic';
  name: string;
}

export const pageOf = ({ kind }: Place): string => `/${kind}s`;

export function LaneLabel({ lane: { name } }: { lane: LaneName }): ReactNode {
  const w = useText(words);
  return <UserText>{name || w.defaultExchange}</UserText>;
}

export function TopicLink({ name, withIcon }: { name: string; withIcon?: boolean }): ReactNode {
  const w = useText(words);
  return (
    <span className="lane-link">
      {withIcon && <Radio role="img" aria-label={w.topic} />}
      <Link to="/topics" params={{ name }}>
        <UserText>{name}</UserText>
      </Link>
    </span>
  );
}

interface LaneLinkProps {
  lane: LaneName;
  /** A page that takes `queue` or `exchange`, in place of the lane's own. */
  to?: string;
  params?: Params;
  withIcon?: boolean;
}

export function LaneLink({ lane, to, params, withIcon }: LaneLinkProps): ReactNode {
  const w = useText(words);
  const Icon = lane.kind === 'queue' ? Layers : Split;
  return (
    <span className="lane-link">
      {withIcon && <Icon role="img" aria-label={w[lane.kind]} />}
      <Link to={to ?? pageOf(lane)} params={{ [to ? lane.kind : 'name']: lane.name, ...params }}>
        <LaneLabel lane={lane} />
      </Link>
    </span>
  );
}
