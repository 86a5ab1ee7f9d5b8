import { CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Empty, navigate, Page, QueryState, Tabs, useParams, useText, words } from '../../kit/index.ts';
import { useTopology } from '../lane/data.ts';
import { Jobs } from '../message/Jobs.tsx';
import { MessageDrawer } from '../message/MessageDrawer.tsx';
import { filterOf, lanesIn, useLanes } from '../scheduled/listing.ts';
import { PendingList } from '../scheduled/PendingList.tsx';
import { DeadLetters, isWorking } from './DeadLetters.tsx';
import { Reasons } from './Reasons.tsx';
import { text } from './text.ts';

function ParkedMessages(): ReactNode {
  const t = useText(text);
  const [params] = useParams();
  const filter = filterOf('parked', params);
  const lanes = lanesIn(useLanes().data ?? [], { ...filter, reason: undefined });
  const empty = (
    <Empty icon={CircleCheck} title={t.nothingParked}>
      {t.nothingParkedHint}
    </Empty>
  );
  return (
    <>
      <Reasons counts={lanes.flatMap(({ parkedByReason }) => Object.entries(parkedByReason))} />
      <PendingList filter={filter} empty={empty} />
      <MessageDrawer />
    </>
  );
}

export default function Parked(): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const [params] = useParams();
  const tab = params.tab === 'dead' ? 'dead' : 'parked';
  const lanes = useLanes();
  const topology = useTopology();
  const queues = topology.data?.queues.filter(({ deadLetterTarget }) => deadLetterTarget);
  return (
    <Page title={t.title} description={t.description}>
      <Tabs
        label={t.title}
        value={tab}
        onChange={(tab) => navigate('/parked', tab === 'dead' ? { tab } : {})}
        tabs={[
          { value: 'parked', label: w.parked, count: lanes.data?.reduce((sum, { parked }) => sum + parked, 0) },
          {
            value: 'dead',
            label: t.deadLetters,
            count: queues?.reduce((sum, queue) => sum + (isWorking(queue) ? 0 : queue.ready), 0),
          },
        ]}
      >
        <Jobs />
        {tab === 'parked' ? (
          <ParkedMessages />
        ) : (
          <QueryState query={topology}>{() => <DeadLetters queues={queues ?? []} />}</QueryState>
        )}
      </Tabs>
    </Page>
  );
}
