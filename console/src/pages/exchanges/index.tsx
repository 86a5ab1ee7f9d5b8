import { Plus, Split } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Topology, TopologyExchange } from '../../../../src/client/index.ts';
import {
  Badge,
  Button,
  Card,
  Checkbox,
  Count,
  countColumn,
  Empty,
  navigate,
  Page,
  QueryState,
  Table,
  Toolbar,
  useIdentity,
  useParams,
  useText,
  words,
} from '../../kit/index.ts';
import { FrontExchanges } from '../bridges/FrontLane.tsx';
import { containing, pendingIn, useTopology } from '../lane/data.ts';
import { LaneLink } from '../lane/LaneLink.tsx';
import { NameCell } from '../lane/parts.tsx';
import { NoMatch, Search } from '../lane/Search.tsx';
import { laneText } from '../lane/text.ts';
import { ExchangePage } from './ExchangePage.tsx';
import { NewExchange } from './NewExchange.tsx';
import { text } from './text.ts';

export default function Exchanges(): ReactNode {
  const [{ name }] = useParams();
  return name === undefined ? <ExchangesPage /> : <ExchangePage key={name} name={name} />;
}

function ExchangesPage(): ReactNode {
  const t = useText(text);
  const query = useTopology();
  const [{ builtin, q }, setParams] = useParams();
  const [isCreating, setCreating] = useState(false);
  const create = useIdentity().may('configure') && (
    <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
      {t.create}
    </Button>
  );
  return (
    <Page title={t.title} description={t.description} actions={create}>
      <Toolbar>
        <Search />
        <Checkbox
          label={t.showBuiltIn}
          checked={builtin === 'all'}
          onChange={(all) => setParams({ builtin: all ? 'all' : undefined })}
        />
      </Toolbar>
      <Card flush>
        <QueryState query={query}>{(topology) => <ExchangeList topology={topology} />}</QueryState>
      </Card>
      <FrontExchanges exchanges={containing(query.data?.front?.exchanges ?? [], q, ({ name }) => name)} />
      {isCreating && <NewExchange exchanges={query.data?.exchanges ?? []} onClose={() => setCreating(false)} />}
    </Page>
  );
}

function ExchangeList({ topology }: { topology: Topology }): ReactNode {
  const t = useText(text);
  const l = useText(laneText);
  const w = useText(words);
  const [{ q, builtin }] = useParams();
  const bindings = new Map<string, number>();
  for (const { source } of topology.bindings) bindings.set(source, (bindings.get(source) ?? 0) + 1);
  const rows = containing(topology.exchanges, q, ({ name }) => name).filter(
    (each) => !each.builtIn || q || builtin === 'all' || bindings.has(each.name) || pendingIn(each) > 0,
  );
  if (rows.length === 0)
    return q ? (
      <NoMatch />
    ) : (
      <Empty icon={Split} title={t.emptyTitle}>
        {t.emptyHint}
      </Empty>
    );
  return (
    <Table
      key={q}
      label={t.title}
      rows={rows}
      rowKey={({ name }) => name}
      onRowClick={({ name }) => navigate('/exchanges', { name })}
      columns={[
        { id: 'name', header: w.name, cell: (exchange) => <NameCell lane={{ ...exchange, kind: 'exchange' }} /> },
        { id: 'type', header: l.type, cell: (exchange) => <TypeBadges exchange={exchange} /> },
        {
          id: 'alternate',
          header: t.alternate,
          wide: true,
          cell: ({ rules }) => rules.alternate && <LaneLink lane={{ kind: 'exchange', name: rules.alternate }} />,
        },
        {
          id: 'bindings',
          header: l.bindings,
          align: 'end',
          wide: true,
          cell: ({ name }) => <Count value={bindings.get(name) ?? 0} />,
        },
        countColumn('scheduled', w.scheduled),
        countColumn('parked', w.parked, { wide: true }),
      ]}
    />
  );
}

function TypeBadges({ exchange: { rules, internal, builtIn, topic } }: { exchange: TopologyExchange }): ReactNode {
  const t = useText(text);
  return (
    <div className="badges">
      <Badge>{rules.match}</Badge>
      {topic && <Badge tone="accent">{t.ofTopic}</Badge>}
      {rules.delayed && <Badge tone="scheduled">{t.delayed}</Badge>}
      {internal && <Badge>{t.internal}</Badge>}
      {builtIn && <Badge>{t.builtIn}</Badge>}
    </div>
  );
}
