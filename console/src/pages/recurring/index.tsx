import { Plus, Repeat as RepeatIcon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Schedule, Tarry } from '../../../../src/client/index.ts';
import {
  Button,
  Card,
  type Column,
  Countdown,
  Empty,
  Link,
  Notice,
  Page,
  QueryState,
  Table,
  Time,
  UserText,
  useBrokerQuery,
  useFormat,
  useIdentity,
  useParams,
  useText,
  words,
} from '../../kit/index.ts';
import { MayNotRead } from '../scheduled/PendingList.tsx';
import { CreateDialog } from './CreateDialog.tsx';
import { Destination, Repeat, State } from './parts.tsx';
import { ScheduleDrawer } from './ScheduleDrawer.tsx';
import { text } from './text.ts';

const LISTED_MAX = 1000;

/** One more than is listed, if there are more. */
async function loadSchedules(tarry: Tarry, signal: AbortSignal): Promise<Schedule[]> {
  const schedules: Schedule[] = [];
  for await (const schedule of tarry.schedules.list({ signal, pageSize: 250 }))
    if (schedules.push(schedule) > LISTED_MAX) break;
  return schedules;
}

function useColumns(): Column<Schedule>[] {
  const t = useText(text);
  const w = useText(words);
  return [
    {
      id: 'name',
      header: w.name,
      cell: (row) => (
        <span className="schedule-cell">
          <Link to="/recurring" params={{ name: row.name }}>
            <UserText>{row.name}</UserText>
          </Link>
          <span className="muted">
            <Destination schedule={row} />
          </span>
        </span>
      ),
    },
    { id: 'repeats', header: t.repeats, wide: true, cell: (row) => <Repeat schedule={row} /> },
    { id: 'state', header: t.state, cell: (row) => <State schedule={row} /> },
    {
      id: 'next',
      header: t.nextRun,
      cell: ({ nextRuns: [next] }) =>
        next === undefined ? (
          <span className="muted">{t.noRuns}</span>
        ) : (
          <span className="schedule-cell">
            <Countdown to={next} />
            <span className="muted wide">
              <Time value={next} />
            </span>
          </span>
        ),
    },
    {
      id: 'then',
      header: t.thenRuns,
      wide: true,
      cell: ({ nextRuns }) => (
        <span className="later-runs">
          {nextRuns.slice(1).map((run) => (
            <Time key={run} value={run} />
          ))}
        </span>
      ),
    },
  ];
}

function List(): ReactNode {
  const t = useText(text);
  const f = useFormat();
  const [, setParams] = useParams();
  const columns = useColumns();
  const schedules = useBrokerQuery(['schedules'], loadSchedules);
  const empty = (
    <Empty icon={RepeatIcon} title={t.none}>
      {t.noneHint}
    </Empty>
  );
  return (
    <QueryState query={schedules} isEmpty={({ length }) => length === 0} empty={empty}>
      {(rows) => (
        <>
          <Table
            label={t.title}
            rows={rows.slice(0, LISTED_MAX)}
            rowKey={({ name }) => name}
            columns={columns}
            onRowClick={({ name }) => setParams({ name })}
          />
          {rows.length > LISTED_MAX && <Notice>{t.onlyFirst(f.number(LISTED_MAX))}</Notice>}
        </>
      )}
    </QueryState>
  );
}

export default function Recurring(): ReactNode {
  const t = useText(text);
  const rights = useIdentity();
  const [{ name }, setParams] = useParams();
  const [isCreating, setCreating] = useState(false);
  const create = rights.may('write') && (
    <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
      {t.create}
    </Button>
  );
  return (
    <Page title={t.title} description={t.description} actions={create}>
      <Card flush>{rights.may('read') ? <List /> : <MayNotRead />}</Card>
      {name && <ScheduleDrawer key={name} name={name} onClose={() => setParams({ name: undefined })} />}
      {isCreating && (
        <CreateDialog
          onClose={() => setCreating(false)}
          onCreated={(name) => {
            setCreating(false);
            if (rights.may('read')) setParams({ name });
          }}
        />
      )}
    </Page>
  );
}
