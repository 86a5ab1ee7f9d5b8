import type { ReactNode } from 'react';
import type { LaneInfo } from '../../../../src/client/index.ts';
import { Card, countColumn, Empty, QueryState, Table, useText, words } from '../../kit/index.ts';
import { pendingIn, useLanes } from '../lane/data.ts';
import { LaneLabel, LaneLink } from '../lane/LaneLink.tsx';
import { text } from './text.ts';

const LANES_SHOWN = 6;
const STATES = ['scheduled', 'held', 'parked'] as const;

export function Lanes(): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const query = useLanes();
  const fullest = (query.data ?? [])
    .filter((lane) => pendingIn(lane) > 0)
    .sort((a, b) => pendingIn(b) - pendingIn(a))
    .slice(0, LANES_SHOWN);
  const nameOf = (lane: LaneInfo): ReactNode =>
    lane.mayRead ? (
      <LaneLink lane={lane} to={`/${STATES.find((state) => lane[state] > 0)}`} />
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
              countColumn('scheduled', w.scheduled),
              fullest.some(({ held }) => held > 0) && countColumn('held', w.held),
              countColumn('parked', w.parked),
            ]}
          />
        )}
      </QueryState>
    </Card>
  );
}
