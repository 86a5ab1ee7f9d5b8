import type { ReactNode } from 'react';
import type { LaneName } from '../../../../src/client/index.ts';
import { Link, UserText, useText, words } from '../../kit/index.ts';
import { Lane } from '../message/Lane.tsx';
import './lane.css';

export const pageOf = ({ kind }: LaneName): string => (kind === 'queue' ? '/queues' : '/exchanges');

export function LaneLabel({ lane: { name } }: { lane: LaneName }): ReactNode {
  const w = useText(words);
  return <UserText>{name || w.defaultExchange}</UserText>;
}

/** To its own page, or `to` another that takes `queue` or `exchange`. */
export function LaneLink({ lane, to, withIcon }: { lane: LaneName; to?: string; withIcon?: boolean }): ReactNode {
  return (
    <Link className="lane-link" to={to ?? pageOf(lane)} params={{ [to ? lane.kind : 'name']: lane.name }}>
      {withIcon ? <Lane lane={lane} /> : <LaneLabel lane={lane} />}
    </Link>
  );
}
