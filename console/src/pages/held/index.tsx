import { Hand } from 'lucide-react';
import type { ReactNode } from 'react';
import { Empty, Page, useParams, useText } from '../../kit/index.ts';
import { MessageDrawer } from '../message/MessageDrawer.tsx';
import { filterOf } from '../scheduled/listing.ts';
import { PendingList } from '../scheduled/PendingList.tsx';
import { text } from './text.ts';

export default function Held(): ReactNode {
  const t = useText(text);
  const [params] = useParams();
  const empty = (
    <Empty icon={Hand} title={t.nothingHeld}>
      {t.nothingHeldHint}
    </Empty>
  );
  return (
    <Page title={t.title} description={t.description}>
      <PendingList filter={filterOf('held', params)} empty={empty} />
      <MessageDrawer />
    </Page>
  );
}
