import type { ReactNode } from 'react';
import type { LaneInfo } from '../../../../src/client/index.ts';
import { Card, Count, Empty, QueryState, Table, useText, words } from '../../kit/index.ts';
import { useLanes } from '../lane/data.ts';
import { LaneLabel, LaneLink } from '../lane/LaneLink.tsx';
import { text } from './text.ts';

const LANES_SHOWN = 6;

const sizeOf = (lane: LaneInfo): number => lane.scheduled + lane.parked;

export function Lanes(): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const query = useLanes();
  const fullest = (query.data ?? [])
    .filter((lane) => sizeOf(lane) > 0)
    .sort((a, b) => sizeOf(b) - sizeOf(a))
    .slice(0, LANES_SHOWN);
  const nameOf = (lane: LaneInfo): ReactNode =>
    lane.mayRead ? (
      <LaneLink lane={lane} to={lane.scheduled > 0 ? '/scheduled' : '/parked'} />
    ) : (
      <LaneLabel lane={lane} />
    );
  return (
    <Card title={t.lanes} description={t.lanesHint} flush>
      <QueryState query={query} isEmpty={() => fullest.length === 0} empty={<Empty title={t.noLanes} />}>
        {() => (
          <Table
            label={t.lanes}
            rows={fullest}
            rowKey={(lane) => `${lane.kind} ${lane.name}`}
            columns={[
              { id: 'name', header: w.lane, cell: nameOf },
              { id: 'kind', header: t.kind, wide: true, cell: (lane) => <span className="muted">{w[lane.kind]}</span> },
              { id: 'scheduled', header: w.scheduled, align: 'end', cell: (lane) => <Count value={lane.scheduled} /> },
              { id: 'parked', header: w.parked, align: 'end', cell: (lane) => <Count value={lane.parked} /> },
            ]}
          />
        )}
      </QueryState>
    </Card>
  );
}
