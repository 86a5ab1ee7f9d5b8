import { Pencil, Send, Workflow } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Topic, TopologyExchange } from '../../../../src/client/index.ts';
import { Button, Card, Facts, isolate, Link, Page, QueryState, useFormat, useText, words } from '../../kit/index.ts';
import { useTopic, useTopology } from '../lane/data.ts';
import { LaneLink } from '../lane/LaneLink.tsx';
import { DeleteLane, Gone, PauseButton, PausedNotice, StateCounts } from '../lane/parts.tsx';
import { laneText } from '../lane/text.ts';
import { Groups, totalOf } from './Groups.tsx';
import { TopicForm } from './TopicForm.tsx';
import { text } from './text.ts';

export function TopicPage({ name }: { name: string }): ReactNode {
  const t = useText(text);
  const query = useTopic(name);
  const exchange = useTopology({ isAside: true }).data?.exchanges.find((each) => each.name === name);
  return (
    <Page
      title={isolate(name)}
      description={
        <Link className="way-back" to="/topics">
          ← {t.all}
        </Link>
      }
      actions={query.data && <Actions topic={query.data} exchange={exchange} />}
    >
      <QueryState query={query}>
        {(topic) =>
          topic ? (
            <>
              {exchange?.release.paused && <PausedNotice />}
              <StateCounts withHeld={topic.type === 'transactional'} lane={{ ...topic, kind: 'exchange' }} />
              <Groups topic={topic} />
              <Settings topic={topic} />
            </>
          ) : (
            <Gone name={name} />
          )
        }
      </QueryState>
    </Page>
  );
}

function Actions({ topic, exchange }: { topic: Topic; exchange: TopologyExchange | undefined }): ReactNode {
  const t = useText(text);
  const l = useText(laneText);
  const f = useFormat();
  const [isEditing, setEditing] = useState(false);
  const { name, type, may } = topic;
  return (
    <>
      {may.schedule && (
        <Link to="/send" params={{ topic: name, type }} button="default">
          <Send aria-hidden />
          {l.send}
        </Link>
      )}
      <Link to="/topology" params={{ exchange: name }} button="default">
        <Workflow aria-hidden />
        {l.route}
      </Link>
      {exchange && <PauseButton lane={{ ...exchange, kind: 'exchange' }} />}
      {may.configure && (
        <>
          <Button icon={Pencil} onClick={() => setEditing(true)}>
            {t.edit}
          </Button>
          <DeleteLane lane={{ ...topic, kind: 'topic' }}>
            {t.deleteBody(f.number(totalOf(topic, 'backlog') + totalOf(topic, 'dead')))}
          </DeleteLane>
        </>
      )}
      {isEditing && <TopicForm row={topic} rows={[]} onClose={() => setEditing(false)} />}
    </>
  );
}

function Settings({ topic: { name, type, retention, retained } }: { topic: Topic }): ReactNode {
  const t = useText(text);
  const l = useText(laneText);
  const w = useText(words);
  const f = useFormat();
  return (
    <Card title={l.settings}>
      <Facts
        items={[
          [
            l.type,
            <span key="type">
              {t.types[type]} <span className="muted">· {t.typeHints[type]}</span>
            </span>,
          ],
          [t.retention, retention === 0 ? t.keepsNothing : f.duration(retention)],
          retention > 0 && [t.retained, f.number(retained)],
          [w.exchange, <LaneLink key="exchange" lane={{ kind: 'exchange', name }} />],
        ]}
      />
    </Card>
  );
}
