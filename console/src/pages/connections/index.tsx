import { Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Connection } from '../../../../src/client/index.ts';
import {
  Badge,
  Card,
  Count,
  Empty,
  Page,
  QueryState,
  Table,
  Tabs,
  Time,
  Toolbar,
  UserText,
  useBrokerQuery,
  useFormat,
  useIdentity,
  useParams,
  useText,
  words,
} from '../../kit/index.ts';
import { containing } from '../lane/data.ts';
import { NoMatch, Search } from '../lane/Search.tsx';
import { Consumers } from './Consumers.tsx';
import { text } from './text.ts';

export default function ConnectionsPage(): ReactNode {
  const t = useText(text);
  const [params, setParams] = useParams();
  const tab = params.tab === 'consumers' ? 'consumers' : 'connections';
  const tabs = (['connections', 'consumers'] as const).map((value) => ({ value, label: t[value] }));
  return (
    <Page title={t.title} description={t.description}>
      <Tabs label={t.title} tabs={tabs} value={tab} onChange={(value) => setParams({ tab: value })}>
        <Toolbar>
          <Search label={t.filter} />
        </Toolbar>
        {tab === 'consumers' ? <Consumers filter={params.q} /> : <Connections filter={params.q} />}
      </Tabs>
    </Page>
  );
}

function clientOf({ clientName, clientProperties: { product, version } }: Connection): string {
  return clientName ?? [product, version].filter((part) => typeof part === 'string').join(' ');
}

const addressOf = ({ peer: { address, port } }: Connection): string =>
  `${address.includes(':') ? `[${address}]` : address}:${port}`;

function Connections({ filter }: { filter: string | undefined }): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const f = useFormat();
  const query = useBrokerQuery(['connections'], (tarry, signal) => tarry.connections({ signal }));
  const rows = containing(query.data ?? [], filter, (each) => [clientOf(each), each.user, addressOf(each)].join(' '));
  return (
    <>
      <Card flush>
        <QueryState
          query={query}
          isEmpty={({ length }) => length === 0}
          empty={<Empty icon={Unplug} title={t.noConnections} />}
        >
          {() =>
            rows.length === 0 ? (
              <NoMatch />
            ) : (
              <Table
                label={t.connections}
                rows={rows}
                rowKey={({ name }) => name}
                columns={[
                  { id: 'client', header: t.client, cell: (each) => <UserText>{clientOf(each)}</UserText> },
                  { id: 'user', header: w.user, cell: ({ user }) => <UserText>{user}</UserText> },
                  {
                    id: 'address',
                    header: t.address,
                    cell: (each) => (
                      <>
                        <span className="mono">{addressOf(each)}</span> {each.tls && <Badge tone="success">TLS</Badge>}
                      </>
                    ),
                  },
                  { id: 'since', header: t.since, wide: true, cell: ({ connectedAt }) => <Time value={connectedAt} /> },
                  {
                    id: 'heartbeat',
                    header: t.heartbeat,
                    wide: true,
                    align: 'end',
                    cell: ({ heartbeat }) => (heartbeat ? f.duration(heartbeat) : t.off),
                  },
                  {
                    id: 'channels',
                    header: t.channels,
                    wide: true,
                    align: 'end',
                    cell: ({ channels }) => <Count value={channels} />,
                  },
                ]}
              />
            )
          }
        </QueryState>
      </Card>
      <p className="muted small">{useIdentity().hasRole('monitoring') ? t.ofThisNode : t.ownOnly}</p>
    </>
  );
}
