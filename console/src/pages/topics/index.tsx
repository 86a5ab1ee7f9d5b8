import { Plus, Radio } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Topic } from '../../../../src/client/index.ts';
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
  useBrokerQuery,
  useIdentity,
  useParams,
  useText,
  words,
} from '../../kit/index.ts';
import { containing, refetchMsFor } from '../lane/data.ts';
import { TopicLink } from '../lane/LaneLink.tsx';
import { NoMatch, Search } from '../lane/Search.tsx';
import { laneText } from '../lane/text.ts';
import { totalOf } from './Groups.tsx';
import { TopicForm } from './TopicForm.tsx';
import { TopicPage } from './TopicPage.tsx';
import { text } from './text.ts';

export default function Topics(): ReactNode {
  const [{ name }] = useParams();
  return name ? <TopicPage key={name} name={name} /> : <TopicsPage />;
}

function TopicsPage(): ReactNode {
  const t = useText(text);
  const query = useBrokerQuery(['topics'], (tarry, signal) => tarry.topics.list({ signal }), {
    refetchMs: (topics) => refetchMsFor(topics.reduce((sum, { groups }) => sum + 1 + groups.length, 0)),
  });
  const [isCreating, setCreating] = useState(false);
  const create = useIdentity().may('configure') && (
    <Button variant="primary" icon={Plus} disabled={!query.data} onClick={() => setCreating(true)}>
      {t.create}
    </Button>
  );
  const empty = (
    <Card>
      <Empty icon={Radio} title={t.emptyTitle}>
        {t.emptyHint}
      </Empty>
    </Card>
  );
  return (
    <Page title={t.title} description={t.description} actions={create}>
      <QueryState query={query} isEmpty={({ length }) => length === 0} empty={empty}>
        {(topics) => <TopicList topics={topics} />}
      </QueryState>
      {isCreating && <TopicForm row={undefined} rows={query.data ?? []} onClose={() => setCreating(false)} />}
    </Page>
  );
}

function TopicList({ topics }: { topics: Topic[] }): ReactNode {
  const t = useText(text);
  const l = useText(laneText);
  const w = useText(words);
  const [{ q }] = useParams();
  const rows = containing(topics, q, ({ name }) => name).map((topic) => ({
    ...topic,
    groups: topic.groups.length,
    backlog: totalOf(topic, 'backlog'),
    dead: totalOf(topic, 'dead'),
  }));
  return (
    <>
      <Toolbar>
        <Search />
      </Toolbar>
      <Card flush>
        {rows.length === 0 ? (
          <NoMatch />
        ) : (
          <Table
            key={q}
            label={t.title}
            rows={rows}
            rowKey={({ name }) => name}
            onRowClick={({ name }) => navigate('/topics', { name })}
            columns={[
              { id: 'name', header: w.name, cell: ({ name }) => <TopicLink name={name} /> },
              {
                id: 'type',
                header: l.type,
                cell: ({ type }) => <Badge tone={type === 'any' ? 'neutral' : 'accent'}>{t.types[type]}</Badge>,
              },
              countColumn('scheduled', w.scheduled, { wide: true }),
              countColumn('held', w.held, { wide: true }),
              countColumn('groups', t.groups, { wide: true }),
              countColumn('backlog', t.backlog),
              countColumn('dead', t.dead, { wide: true }),
            ]}
          />
        )}
      </Card>
    </>
  );
}
