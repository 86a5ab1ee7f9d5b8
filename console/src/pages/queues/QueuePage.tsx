import { Eraser } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Topology, TopologyQueue } from '../../../../src/client/index.ts';
import {
  Button,
  Card,
  ConfirmAction,
  Facts,
  isolate,
  Link,
  Notice,
  Page,
  QueryState,
  Tabs,
  UserText,
  useFormat,
  useIdentity,
  useParams,
  useText,
} from '../../kit/index.ts';
import { Consumers } from '../connections/Consumers.tsx';
import { Bindings, bindingsAt } from '../lane/Bindings.tsx';
import { useQueue, useTopology } from '../lane/data.ts';
import { LaneLink, TopicLink } from '../lane/LaneLink.tsx';
import { DeleteLane, Gone, LaneActions, LaneCounts, useCommonFacts } from '../lane/parts.tsx';
import { laneText } from '../lane/text.ts';
import { Peek } from './Peek.tsx';
import { text } from './text.ts';

type Queue = TopologyQueue & { kind: 'queue' };

export function QueuePage({ name }: { name: string }): ReactNode {
  const t = useText(text);
  const query = useTopology();
  const found = query.data?.queues.find((each) => each.name === name);
  const fresh = useQueue(name, found !== undefined).data;
  const queue: Queue | undefined = found && { ...found, ...fresh, kind: 'queue' };
  return (
    <Page
      title={isolate(name)}
      description={
        <Link className="way-back" to="/queues">
          ← {t.all}
        </Link>
      }
      actions={queue && <Actions queue={queue} />}
    >
      <QueryState query={query}>
        {(topology) => (queue ? <Sections queue={queue} topology={topology} /> : <Gone name={name} />)}
      </QueryState>
    </Page>
  );
}

function Actions({ queue }: { queue: Queue }): ReactNode {
  const t = useText(text);
  const f = useFormat();
  const [isPurging, setPurging] = useState(false);
  // An exclusive queue answers to its own connection alone.
  const isOpen = !queue.exclusive;
  return (
    <>
      <LaneActions lane={queue} canSend />
      {isOpen && queue.may.read && (
        <Button icon={Eraser} disabled={queue.ready === 0} onClick={() => setPurging(true)}>
          {t.purge}
        </Button>
      )}
      {isOpen && queue.may.configure && (
        <DeleteLane lane={queue}>
          {t.deleteBody(f.number(queue.ready + queue.leased))}{' '}
          {queue.consumerGroup && t.deletesGroup(isolate(queue.consumerGroup.name))}
        </DeleteLane>
      )}
      {isPurging && (
        <ConfirmAction
          title={t.purgeTitle(isolate(queue.name))}
          confirmLabel={t.purge}
          act={(tarry) => tarry.queues.purge(queue.name)}
          done={(count) => t.purged(f.number(count))}
          onClose={() => setPurging(false)}
        >
          <p>{t.purgeBody(f.number(queue.ready))}</p>
        </ConfirmAction>
      )}
    </>
  );
}

/** What it is for, if it is no ordinary queue. */
function Purpose({ queue: { sink, consumerGroup } }: { queue: Queue }): ReactNode {
  const t = useText(text);
  const seesBridges = useIdentity().hasRole('monitoring');
  return (
    <>
      {sink && (
        <Notice>
          {t.sinkHint} {seesBridges && <Link to="/bridges">{t.openBridges}</Link>}
        </Notice>
      )}
      {consumerGroup && (
        <Notice>
          {t.groupHint(isolate(consumerGroup.name))} <TopicLink name={consumerGroup.topic} />
        </Notice>
      )}
    </>
  );
}

function Sections({ queue, topology }: { queue: Queue; topology: Topology }): ReactNode {
  const t = useText(text);
  const l = useText(laneText);
  const [params, setParams] = useParams();
  const tabs = [
    ...(queue.may.read && !queue.exclusive ? [{ value: 'messages', label: t.messages }] : []),
    { value: 'bindings', label: l.bindings, count: bindingsAt(queue, topology).length },
    { value: 'consumers', label: t.consumers, count: queue.consumers },
    { value: 'settings', label: l.settings },
  ];
  const tab = (tabs.find(({ value }) => value === params.tab) ?? tabs[0])?.value ?? '';
  return (
    <>
      <Purpose queue={queue} />
      <LaneCounts lane={queue} />
      <Tabs label={l.sections} tabs={tabs} value={tab} onChange={(value) => setParams({ tab: value })}>
        {tab === 'messages' && <Peek queue={queue} />}
        {tab === 'bindings' && <Bindings lane={queue} topology={topology} />}
        {tab === 'consumers' && <Consumers queue={queue.name} />}
        {tab === 'settings' && <Settings queue={queue} />}
      </Tabs>
    </>
  );
}

function Settings({ queue }: { queue: Queue }): ReactNode {
  const t = useText(text);
  const l = useText(laneText);
  const f = useFormat();
  const {
    type,
    ttl,
    expires,
    lengthMax,
    lengthBytesMax,
    overflow,
    deadLetter,
    retryDelays,
    deliveryLimit,
    priorityMax,
  } = queue.rules;
  const key = deadLetter?.routingKey;
  return (
    <Card title={l.settings} description={l.settingsHint}>
      <Facts
        items={[
          [l.type, type],
          ttl !== undefined && [t.ttl, f.duration(ttl)],
          retryDelays && [t.retryDelays, retryDelays.map((ms) => f.duration(ms)).join(' · ')],
          deadLetter
            ? [t.deadLetterExchange, <LaneLink key="exchange" lane={{ kind: 'exchange', name: deadLetter.exchange }} />]
            : [t.deadLetters, t.dropped],
          deadLetter && [
            t.deadLetterKey,
            key === undefined ? (
              t.ownKey
            ) : (
              <UserText key="key" mono>
                {key}
              </UserText>
            ),
          ],
          lengthMax !== undefined && [t.lengthMax, f.number(lengthMax)],
          lengthBytesMax !== undefined && [t.bytesMax, f.bytes(lengthBytesMax)],
          (lengthMax ?? lengthBytesMax) !== undefined && [t.overflow, t.overflows[overflow]],
          deliveryLimit !== undefined && [t.deliveryLimit, f.number(deliveryLimit)],
          priorityMax !== undefined && [t.priorityMax, f.number(priorityMax)],
          expires !== undefined && [t.expires, f.duration(expires)],
          queue.rules.singleActiveConsumer && [t.singleActive, l.yes],
          queue.exclusive && [t.exclusive, l.yes],
          ...useCommonFacts(queue),
        ]}
      />
    </Card>
  );
}
