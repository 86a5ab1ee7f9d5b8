import { Layers, Split } from 'lucide-react';
import type { ReactNode } from 'react';
import type { LaneName } from '../../../../src/client/index.ts';
import { Link, type Params, UserText, useText, words } from '../../kit/index.ts';
import './lane.css';

export const pageOf = ({ kind }: LaneName): string => (kind === 'queue' ? '/queues' : '/exchanges');

export function LaneLabel({ lane: { name } }: { lane: LaneName }): ReactNode {
  const w = useText(words);
  return <UserText>{name || w.defaultExchange}</UserText>;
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
