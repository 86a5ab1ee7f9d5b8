import { CalendarClock, Send } from 'lucide-react';
import type { ReactNode } from 'react';
import { Empty, Link, Page, useIdentity, useParams, useText } from '../../kit/index.ts';
import { Jobs } from '../message/Jobs.tsx';
import { MessageDrawer } from '../message/MessageDrawer.tsx';
import { filterOf } from './listing.ts';
import { PendingList } from './PendingList.tsx';
import { text } from './text.ts';

export default function Scheduled(): ReactNode {
  const t = useText(text);
  const [params] = useParams();
  const send = useIdentity().may('write') && (
    <Link to="/send" params={{ queue: params.queue, exchange: params.exchange }} button="default">
      <Send aria-hidden />
      {t.send}
    </Link>
  );
  const empty = (
    <Empty icon={CalendarClock} title={t.nothingScheduled}>
      {t.nothingScheduledHint}
    </Empty>
  );
  return (
    <Page title={t.title} description={t.description} actions={send}>
      <Jobs />
      <PendingList filter={filterOf('scheduled', params)} empty={empty} />
      <MessageDrawer />
    </Page>
  );
}
