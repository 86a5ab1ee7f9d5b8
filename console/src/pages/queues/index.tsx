import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { TopologyQueue } from '../../../../src/client/index.ts';
import {
  Badge,
  Button,
  Card,
  countColumn,
  Empty,
  navigate,
  Page,
  QueryState,
  Table,
  Toolbar,
  useFormat,
  useIdentity,
  useParams,
  useText,
  words,
} from '../../kit/index.ts';
import { containing, useTopology } from '../lane/data.ts';
import { NameCell } from '../lane/parts.tsx';
import { NoMatch, Search } from '../lane/Search.tsx';
import { laneText } from '../lane/text.ts';
import { NewQueue } from './NewQueue.tsx';
import { QueuePage } from './QueuePage.tsx';
import { text } from './text.ts';

const COUNTS = ['scheduled', 'ready', 'leased', 'parked', 'consumers'] as const;

export default function Queues(): ReactNode {
  const [{ name }] = useParams();
  return name === undefined ? <QueuesPage /> : <QueuePage key={name} name={name} />;
}

function QueuesPage(): ReactNode {
  const t = useText(text);
  const topology = useTopology();
  const [isCreating, setCreating] = useState(false);
  const create = useIdentity().may('configure') && (
    <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
      {t.create}
    </Button>
  );
  return (
    <Page title={t.title} description={t.description} actions={create}>
      <QueryState
        query={topology}
        isEmpty={({ queues }) => queues.length === 0}
        empty={
          <Card>
            <Empty title={t.emptyTitle}>{t.emptyHint}</Empty>
          </Card>
        }
      >
        {({ queues }) => <QueueList queues={queues} />}
      </QueryState>
      {isCreating && <NewQueue topology={topology.data} onClose={() => setCreating(false)} />}
    </Page>
  );
}

function QueueList({ queues }: { queues: TopologyQueue[] }): ReactNode {
  const t = useText(text);
  const l = useText(laneText);
  const w = useText(words);
  const [params, setParams] = useParams();
  const labels = { ...w, consumers: t.consumers };
  const sort = COUNTS.find((count) => count === params.sort);
  const rows = containing(queues, params.q, ({ name }) => name);
  if (sort) rows.sort((a, b) => b[sort] - a[sort]);
  const counts = COUNTS.map((id) =>
    countColumn(id, labels[id], { wide: id !== 'scheduled' && id !== 'ready' && id !== sort }),
  );
  return (
    <>
      <Toolbar>
        <Search />
        <select
          aria-label={t.sort}
          value={sort ?? ''}
          onChange={(event) => setParams({ sort: event.target.value || undefined })}
        >
          <option value="">{t.sortedBy(w.name)}</option>
          {COUNTS.map((count) => (
            <option key={count} value={count}>
              {t.sortedBy(labels[count])}
            </option>
          ))}
        </select>
      </Toolbar>
      <Card flush>
        {rows.length === 0 ? (
          <NoMatch />
        ) : (
          <Table
            // Back to the first page.
            key={`${sort} ${params.q}`}
            label={t.title}
            rows={rows}
            rowKey={({ name }) => name}
            onRowClick={({ name }) => navigate('/queues', { name })}
            columns={[
              { id: 'name', header: w.name, cell: (queue) => <NameCell lane={{ ...queue, kind: 'queue' }} /> },
              { id: 'rules', header: l.rules, wide: true, cell: (queue) => <RuleBadges queue={queue} /> },
              ...counts,
            ]}
          />
        )}
      </Card>
    </>
  );
}

function RuleBadges({ queue: { rules, exclusive, sink, consumerGroup } }: { queue: TopologyQueue }): ReactNode {
  const t = useText(text);
  const f = useFormat();
  return (
    <div className="badges">
      {sink && <Badge tone="accent">{t.sink}</Badge>}
      {consumerGroup && <Badge tone="accent">{t.consumerGroup}</Badge>}
      {rules.type === 'quorum' && <Badge>quorum</Badge>}
      {exclusive && <Badge>{t.exclusive}</Badge>}
      {rules.ttl !== undefined && <Badge>{t.ttlBadge(f.duration(rules.ttl))}</Badge>}
      {rules.retryDelays && <Badge>{t.retryBadge(rules.retryDelays.length)}</Badge>}
      {rules.lengthMax !== undefined && <Badge>{t.lengthBadge(f.number(rules.lengthMax))}</Badge>}
      {rules.deadLetter && <Badge>{t.deadLetterBadge}</Badge>}
    </div>
  );
}
