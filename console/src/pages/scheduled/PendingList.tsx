/* The lists of scheduled, held and parked messages. */
import { Lock, SearchX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { PendingMessage } from '../../../../src/client/index.ts';
import {
  Badge,
  Card,
  Checkbox,
  type Column,
  Empty,
  isolate,
  Link,
  Pager,
  QueryState,
  Table,
  UserText,
  useBrokerQuery,
  useIdentity,
  useParams,
  useText,
  words,
} from '../../kit/index.ts';
import { MessageLane } from '../bridges/FrontLane.tsx';
import { BodyPreview } from '../message/BodyPreview.tsx';
import type { ListFilter } from '../message/ChangeDialog.tsx';
import { text as messageText } from '../message/text.ts';
import { Filters } from './Filters.tsx';
import { ListBar } from './ListBar.tsx';
import { isNarrowed, loadRows, ROWS_MAX } from './listing.ts';
import './scheduled.css';
import { type Selection, useSelection } from './selection.ts';
import { useStateColumns } from './state-columns.tsx';
import { text } from './text.ts';

function useColumns(state: ListFilter['state'], selection: Selection): (Column<PendingMessage> | false)[] {
  const t = useText(text);
  const m = useText(messageText);
  const w = useText(words);
  const [params] = useParams();
  const { offered, messages, toggle, select } = selection;
  return [
    offered.length > 0 && {
      id: 'select',
      header: (
        <Checkbox
          hideLabel
          label={t.selectPage}
          checked={messages.length === offered.length}
          onChange={(isOn) => select(isOn ? 'page' : 'none')}
        />
      ),
      cell: (row) =>
        row.mayChange && (
          <Checkbox
            hideLabel
            label={t.select(isolate(row.key ?? row.id))}
            checked={messages.includes(row)}
            onChange={(isOn) => toggle(row, isOn)}
          />
        ),
    },
    {
      id: 'key',
      header: m.keyOrId,
      cell: ({ id, key, attempt }) => (
        <span className="message-name">
          <Link to={`/${state}`} params={{ ...params, message: id }}>
            <UserText mono>{key ?? id}</UserText>
          </Link>
          {attempt !== undefined && <Badge>{t.retry(attempt)}</Badge>}
        </span>
      ),
    },
    ...useStateColumns(state),
    {
      id: 'lane',
      header: w.lane,
      wide: true,
      cell: (row) => (
        <span className="message-name">
          <MessageLane message={row} />
          {row.lane.kind === 'exchange' && row.routingKey && (
            <span className="muted">
              <UserText mono>{row.routingKey}</UserText>
            </span>
          )}
        </span>
      ),
    },
    { id: 'body', header: m.body, wide: true, cell: (row) => <BodyPreview message={row} /> },
  ];
}

interface PendingListProps {
  filter: ListFilter;
  /** For when there are none at all. */
  empty: ReactNode;
}

function Rows({ filter, empty }: PendingListProps): ReactNode {
  const t = useText(text);
  const [, setParams] = useParams();
  const [cursors, setCursors] = useState<readonly string[]>([]);
  const cursor = cursors.at(-1);
  const page = useBrokerQuery(['pending', filter, cursor], (tarry, signal) => loadRows(tarry, filter, cursor, signal), {
    keepPrevious: true,
  });
  const { messages = [], next } = page.data ?? {};
  const selection = useSelection(messages);
  const columns = useColumns(filter.state, selection);
  const isOnlyPage = cursor === undefined && next === undefined;
  const turn = (to: readonly string[]): void => {
    if (page.isPlaceholderData) return;
    setCursors(to);
    if (!selection.isAll) selection.select('none');
  };
  const noMatch = (
    <Empty icon={SearchX} title={isOnlyPage ? t.noMatch : t.noneHere}>
      {isOnlyPage ? t.noMatchHint : t.noneHereHint}
    </Empty>
  );
  return (
    <Card flush>
      <QueryState query={page}>
        {() => (
          <div className="pending-list">
            <ListBar filter={filter} selection={selection} wholeCount={isOnlyPage ? messages.length : undefined} />
            {messages.length === 0 && (isOnlyPage && !isNarrowed(filter) ? empty : noMatch)}
            {messages.length > 0 && (
              <Table
                label={t.messages}
                rows={messages}
                rowKey={({ id }) => id}
                columns={columns}
                pageSize={ROWS_MAX}
                onRowClick={({ id }) => setParams({ message: id })}
              />
            )}
            {!isOnlyPage && (
              <Pager
                onPrevious={cursor === undefined ? undefined : () => turn(cursors.slice(0, -1))}
                onNext={next === undefined ? undefined : () => turn([...cursors, next])}
              >
                {t.page(cursors.length + 1)}
              </Pager>
            )}
          </div>
        )}
      </QueryState>
    </Card>
  );
}

export function MayNotRead(): ReactNode {
  const t = useText(text);
  return (
    <Empty icon={Lock} title={t.mayNotRead}>
      {t.mayNotReadHint}
    </Empty>
  );
}

export function PendingList({ filter, empty }: PendingListProps): ReactNode {
  if (!useIdentity().may('read'))
    return (
      <Card flush>
        <MayNotRead />
      </Card>
    );
  return (
    <>
      <Filters filter={filter} />
      {/* Another filter starts at its first page, with nothing selected. */}
      <Rows key={JSON.stringify(filter)} filter={filter} empty={empty} />
    </>
  );
}
