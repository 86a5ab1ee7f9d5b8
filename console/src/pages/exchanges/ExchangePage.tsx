import type { ReactNode } from 'react';
import type { TopologyExchange } from '../../../../src/client/index.ts';
import { Card, Facts, isolate, Link, Notice, Page, QueryState, useText, words } from '../../kit/index.ts';
import { Bindings } from '../lane/Bindings.tsx';
import { isBindable, useTopology } from '../lane/data.ts';
import { LaneLink, TopicLink } from '../lane/LaneLink.tsx';
import { DeleteLane, Gone, LaneActions, LaneCounts, useCommonFacts } from '../lane/parts.tsx';
import { laneText } from '../lane/text.ts';
import { text } from './text.ts';

type Exchange = TopologyExchange & { kind: 'exchange' };

export function ExchangePage({ name }: { name: string }): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const query = useTopology();
  const found = query.data?.exchanges.find((each) => each.name === name);
  const exchange: Exchange | undefined = found && { ...found, kind: 'exchange' };
  const actions = exchange && isBindable(exchange) && (
    <>
      <LaneActions lane={exchange} canSend={!exchange.internal} />
      {/* A topic is deleted on its own page, which says what goes with it. */}
      {exchange.may.configure && !exchange.builtIn && !exchange.topic && (
        <DeleteLane lane={exchange}>{t.deleteBody}</DeleteLane>
      )}
    </>
  );
  return (
    <Page
      title={isolate(name) || w.defaultExchange}
      description={
        <Link className="way-back" to="/exchanges">
          ← {t.all}
        </Link>
      }
      actions={actions}
    >
      <QueryState query={query}>
        {(topology) => {
          if (!exchange) return <Gone name={name || w.defaultExchange} />;
          if (!isBindable(exchange)) return <Notice>{name === '' ? t.byName : t.cancels}</Notice>;
          return (
            <>
              {exchange.topic && (
                <Notice>
                  {t.topicHint} <TopicLink name={name} />
                </Notice>
              )}
              <LaneCounts lane={exchange} />
              <Bindings lane={exchange} topology={topology} />
              <Settings exchange={exchange} />
            </>
          );
        }}
      </QueryState>
    </Page>
  );
}

function Settings({ exchange }: { exchange: Exchange }): ReactNode {
  const t = useText(text);
  const l = useText(laneText);
  const { match, delayed, alternate } = exchange.rules;
  return (
    <Card title={l.settings}>
      <Facts
        items={[
          [
            l.type,
            <span key="type">
              {match} <span className="muted">· {t.matches[match]}</span>
            </span>,
          ],
          delayed && [t.delayed, l.yes],
          exchange.internal && [t.internal, l.yes],
          alternate && [t.alternate, <LaneLink key="alternate" lane={{ kind: 'exchange', name: alternate }} />],
          ...useCommonFacts(exchange),
        ]}
      />
    </Card>
  );
}
