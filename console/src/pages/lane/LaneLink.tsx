import { Layers, Split } from 'lucide-react';
import type { ReactNode } from 'react';
import type { LaneName } from '../../../../src/client/index.ts';
import { Link, UserText, useText, words } from '../../kit/index.ts';
import './lane.css';

export const pageOf = ({ kind }: LaneName): string => (kind === 'queue' ? '/queues' : '/exchanges');

export function LaneLabel({ lane: { name } }: { lane: LaneName }): ReactNode {
  const w = useText(words);
  return <UserText>{name || w.defaultExchange}</UserText>;
}

/** To its own page, or `to` another that takes `queue` or `exchange`. */
export function LaneLink({ lane, to, withIcon }: { lane: LaneName; to?: string; withIcon?: boolean }): ReactNode {
  const w = useText(words);
  const Icon = lane.kind === 'queue' ? Layers : Split;
  return (
    <span className="lane-link">
      {withIcon && <Icon role="img" aria-label={w[lane.kind]} />}
      <Link to={to ?? pageOf(lane)} params={{ [to ? lane.kind : 'name']: lane.name }}>
        <LaneLabel lane={lane} />
      </Link>
    </span>
  );
}
