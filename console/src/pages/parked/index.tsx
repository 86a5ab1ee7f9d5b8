import { CircleCheck } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { Empty, navigate, Page, QueryState, Tabs, useParams, useText, words } from '../../kit/index.ts';
import { useLanes, useTopology } from '../lane/data.ts';
import { Jobs } from '../message/Jobs.tsx';
import { MessageDrawer } from '../message/MessageDrawer.tsx';
import { filterOf, lanesIn } from '../scheduled/listing.ts';
import { PendingList } from '../scheduled/PendingList.tsx';
import { DeadLetters } from './DeadLetters.tsx';
import { Reasons } from './Reasons.tsx';
import { text } from './text.ts';
import { targetsIn } from './working.ts';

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
  const topology = useTopology({ isAside: tab === 'parked' });
  const targets = useMemo(() => topology.data && targetsIn(topology.data), [topology.data]);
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
            count: targets?.reduce((sum, { isWorking, ready }) => sum + (isWorking ? 0 : ready), 0),
          },
        ]}
      >
        <Jobs />
        {tab === 'parked' ? (
          <ParkedMessages />
        ) : (
          <QueryState query={topology}>
            {(loaded) => <DeadLetters targets={targets ?? []} topology={loaded} />}
          </QueryState>
        )}
      </Tabs>
    </Page>
  );
}
