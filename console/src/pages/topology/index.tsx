import { Workflow } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import type { Topology } from '../../../../src/client/index.ts';
import {
  Card,
  Empty,
  ErrorNotice,
  isolate,
  Link,
  Notice,
  Page,
  QueryState,
  Segmented,
  Table,
  Toolbar,
  useBrokerQuery,
  useFormat,
  useIdentity,
  useParams,
  useText,
} from '../../kit/index.ts';
import { containing, useTopology } from '../lane/data.ts';
import { LaneLabel, pageOf } from '../lane/LaneLink.tsx';
import { Search } from '../lane/Search.tsx';
import { busiestOf, type Graph, graphOf, neighbourhoodOf, type Stop, standsAlone, wholeOf } from './graph.ts';
import { Picture } from './Picture.tsx';
import { text } from './text.ts';
import { StopLink, Ways } from './Ways.tsx';
import './topology.css';

export default function TopologyPage(): ReactNode {
  const t = useText(text);
  return (
    <Page title={t.title} description={t.description}>
      <QueryState query={useTopology()}>{(topology) => <Routes topology={topology} />}</QueryState>
    </Page>
  );
}

function Routes({ topology }: { topology: Topology }): ReactNode {
  const t = useText(text);
  const [{ q, view }, setParams] = useParams();
  const identity = useIdentity();
  const advisories = useBrokerQuery(['advisories'], (tarry, signal) => tarry.advisories({ signal }), {
    refetchMs: 30_000,
  });
  const seesAll = identity.hasRole('monitoring') || identity.permission?.read === '.*';
  const graph = useMemo(() => graphOf(topology, advisories.data ?? [], seesAll), [topology, advisories.data, seesAll]);

  if (graph.stops.length === 0) {
    const action = (
      <Link to="/queues" button="default">
        {t.toQueues}
      </Link>
    );
    return (
      <Card>
        <Empty title={t.emptyTitle} icon={Workflow} action={action}>
          {t.emptyHint}
        </Empty>
      </Card>
    );
  }
  return (
    <>
      <Toolbar>
        <Search label={t.find} />
        <Segmented
          label={t.view}
          value={view === 'text' ? 'text' : 'picture'}
          onChange={(value) => setParams({ view: value === 'text' ? value : undefined })}
          options={[
            { value: 'picture', label: t.picture },
            { value: 'text', label: t.asText },
          ]}
        />
      </Toolbar>
      {q && <StopList stops={containing(graph.stops, q, ({ name }) => name)} />}
      {advisories.error && <ErrorNotice error={advisories.error} />}
      <View graph={graph} />
    </>
  );
}

function View({ graph }: { graph: Graph }): ReactNode {
  const t = useText(text);
  const [params] = useParams();
  const wanted = params.queue ?? params.exchange;
  const chosen = graph.stops.find(({ kind, name }) => params[kind] === name);
  const whole = wholeOf(graph);
  const centre = chosen ?? (whole ? undefined : busiestOf(graph));
  const near = centre && neighbourhoodOf(centre);
  const shown = near ?? whole ?? graph;
  const alone = chosen ? [] : graph.stops.filter(standsAlone);
  const actions = centre && (
    <>
      {(centre.queue ?? centre.exchange) && (
        <Link to={pageOf(centre)} params={{ name: centre.name }} button="default">
          {t.open[centre.kind]}
        </Link>
      )}
      {whole && (
        <Link to="/topology" params={{ view: params.view }} button="default">
          {t.showAll}
        </Link>
      )}
    </>
  );
  const title = centre && (
    <span className="lane-link">
      <span className="muted">{t.around}</span> <LaneLabel lane={centre} />
    </span>
  );
  return (
    <>
      {wanted !== undefined && !chosen && <Notice tone="warning">{t.notHere(isolate(wanted))}</Notice>}
      {shown.stops.length > 0 && (
        <Card
          flush
          title={title}
          description={[!whole && t.tooLarge, near?.isCut && t.cut].filter(Boolean).join(' ') || undefined}
          actions={actions}
        >
          {params.view === 'text' ? <Ways ways={shown.ways} /> : <Picture graph={shown} centre={centre} />}
        </Card>
      )}
      <DeadEnds stops={chosen ? shown.stops : graph.stops} />
      {alone.length > 0 && (
        <Card title={t.alone} description={t.aloneHint}>
          <StopList stops={alone} />
        </Card>
      )}
    </>
  );
}

function DeadEnds({ stops }: { stops: Stop[] }): ReactNode {
  const t = useText(text);
  const rows = stops.flatMap((stop) => stop.deadEnds.map((deadEnd) => ({ stop, deadEnd })));
  if (rows.length === 0) return null;
  return (
    <Card flush title={t.deadEnds}>
      <Table
        label={t.deadEnds}
        rows={rows}
        rowKey={({ stop, deadEnd }) => `${deadEnd} ${stop.id}`}
        pageSize={10}
        columns={[
          { id: 'where', header: t.where, wide: true, cell: ({ stop }) => <StopLink stop={stop} /> },
          {
            id: 'what',
            header: t.whatHappens,
            cell: ({ stop, deadEnd }) => (
              <div className="prose-cell">
                <div className="narrow-only">
                  <StopLink stop={stop} />
                </div>
                {t.ends[deadEnd].what}
                <div className="muted">{t.ends[deadEnd].remedy}</div>
              </div>
            ),
          },
        ]}
      />
    </Card>
  );
}

const LISTED_MAX = 24;

function StopList({ stops }: { stops: Stop[] }): ReactNode {
  const t = useText(text);
  const f = useFormat();
  if (stops.length === 0)
    return (
      <p className="muted" role="status">
        {t.noMatch}
      </p>
    );
  return (
    <ul className="stop-list">
      {stops.slice(0, LISTED_MAX).map((stop) => (
        <li key={stop.id}>
          <StopLink stop={stop} />
        </li>
      ))}
      {stops.length > LISTED_MAX && <li className="muted">{t.more(f.number(stops.length - LISTED_MAX))}</li>}
    </ul>
  );
}
