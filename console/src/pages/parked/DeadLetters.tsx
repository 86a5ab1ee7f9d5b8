/* Dead letters are ready messages of an ordinary queue, so only the first can be seen, and only all can be changed. */
import { RotateCcw, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { PeekedMessage, Topology } from '../../../../src/client/index.ts';
import {
  Badge,
  Button,
  Card,
  type Column,
  ConfirmAction,
  Empty,
  Field,
  isolate,
  Link,
  Notice,
  Pager,
  QueryState,
  Table,
  Time,
  Toolbar,
  UserText,
  useFormat,
  useIdentity,
  useParams,
  useText,
} from '../../kit/index.ts';
import { useQueue } from '../lane/data.ts';
import { LaneLink } from '../lane/LaneLink.tsx';
import { BodyPreview } from '../message/BodyPreview.tsx';
import { changeText } from '../message/change-text.ts';
import { followJob } from '../message/Jobs.tsx';
import { PeekedDrawer, usePeek } from '../message/PeekedDrawer.tsx';
import { useReasons } from '../message/reasons.ts';
import { text as messageText } from '../message/text.ts';
import { MayNotRead } from '../scheduled/PendingList.tsx';
import { text as listText } from '../scheduled/text.ts';
import { Reasons } from './Reasons.tsx';
import { text } from './text.ts';
import { mayBeWork, type Target } from './working.ts';

interface ActionsProps {
  queue: Target;
  letters: readonly PeekedMessage[];
  isWorking: boolean;
}

/** What may be work is not discarded from here. The queue's own page purges it, and calls that what it is. */
function Actions({ queue: { name, ready }, letters, isWorking }: ActionsProps): ReactNode {
  const t = useText(text);
  const c = useText(changeText);
  const mayWrite = useIdentity().may('write');
  const [verb, setVerb] = useState<'replay' | 'discard'>();
  const question = verb && {
    title: c[verb].ask(c.messages(ready)),
    confirmLabel: c[verb].confirm(c.messages(ready)),
    onClose: () => setVerb(undefined),
    children: (
      <>
        <p>{t[`${verb}Effect`](isolate(name))}</p>
        {isWorking && (
          <Notice tone="warning" title={t.working}>
            {t.workingHint}
          </Notice>
        )}
      </>
    ),
  };
  return (
    <div className="row dead-letter-actions">
      {mayWrite && letters.some(({ death }) => death) && (
        <Button icon={RotateCcw} onClick={() => setVerb('replay')}>
          {t.replayAll}
        </Button>
      )}
      {letters.length > 0 && !isWorking && (
        <Button icon={Trash2} className="destroys" onClick={() => setVerb('discard')}>
          {t.discardAll}
        </Button>
      )}
      {question && verb === 'replay' && (
        <ConfirmAction
          {...question}
          danger={false}
          act={async (tarry) => followJob(await tarry.jobs.start({ action: 'redrive', queue: name }))}
        />
      )}
      {question && verb === 'discard' && (
        <ConfirmAction
          {...question}
          act={(tarry) => tarry.queues.purge(name)}
          done={(count) => c.discard.done(c.messages(count))}
        />
      )}
    </div>
  );
}

function useColumns(queue: string): Column<PeekedMessage>[] {
  const t = useText(text);
  const m = useText(messageText);
  const c = useText(changeText);
  const reasonOf = useReasons();
  const [params] = useParams();
  return [
    {
      id: 'key',
      header: m.keyOrId,
      cell: ({ id, key }) => (
        <Link to="/parked" params={{ ...params, queue, message: id }}>
          <UserText mono>{key ?? id}</UserText>
        </Link>
      ),
    },
    {
      id: 'reason',
      header: c.reason,
      cell: ({ death }) => <Badge tone={death && 'parked'}>{death ? reasonOf(death.reason).title : t.notDead}</Badge>,
    },
    {
      id: 'origin',
      header: m.diedIn,
      wide: true,
      cell: ({ death }) => death && <LaneLink withIcon lane={{ kind: 'queue', name: death.queue }} />,
    },
    { id: 'died', header: m.firstDied, wide: true, cell: ({ death }) => death && <Time value={death.firstAt} /> },
    { id: 'body', header: m.body, wide: true, cell: (row) => <BodyPreview message={row} /> },
  ];
}

interface LettersProps {
  target: Target;
  topology: Topology;
  picker: ReactNode;
}

function Letters({ target, topology, picker }: LettersProps): ReactNode {
  const t = useText(text);
  const l = useText(listText);
  const [{ reason }, setParams] = useParams();
  const queue = { ...target, ...useQueue(target.name).data };
  const { name, ready } = queue;
  const columns = useColumns(name);
  const peeked = usePeek(name, ready);
  const letters = peeked.data ?? [];
  const chosen = letters.filter(({ death }) => death && death.reason === reason);
  const isWorking = queue.isWorking || letters.some((letter) => mayBeWork(letter, topology));
  return (
    <>
      <Toolbar>
        {picker}
        <Actions key={name} queue={queue} letters={letters} isWorking={isWorking} />
      </Toolbar>
      {isWorking && (
        <Notice tone="warning" title={t.working}>
          <p>
            {t.workingHint}{' '}
            <Link to="/queues" params={{ name }}>
              {t.openQueue}
            </Link>
          </p>
        </Notice>
      )}
      <Reasons counts={letters.flatMap(({ death }) => (death ? [[death.reason, 1] as const] : []))} />
      <Card flush>
        <QueryState
          query={peeked}
          isEmpty={({ length }) => length === 0}
          empty={<Empty title={t.queueEmpty}>{t.queueEmptyHint}</Empty>}
        >
          {() => (
            <div className="pending-list">
              <Table
                label={l.messages}
                rows={chosen.length > 0 ? chosen : letters}
                rowKey={(letter) => `${letters.indexOf(letter)}`}
                columns={columns}
                onRowClick={({ id }) => setParams({ queue: name, message: id })}
              />
              {ready > letters.length && <Pager>{t.firstOf(letters.length, ready)}</Pager>}
            </div>
          )}
        </QueryState>
      </Card>
      {peeked.data && <PeekedDrawer queue={name} messages={letters} />}
    </>
  );
}

/** The fullest. Any other is reached from its own page. */
const OFFERED_MAX = 500;

export function DeadLetters({ targets, topology }: { targets: readonly Target[]; topology: Topology }): ReactNode {
  const t = useText(text);
  const f = useFormat();
  const [params, setParams] = useParams();
  const ranked = targets.toSorted((a, b) => Number(a.isWorking) - Number(b.isWorking) || b.ready - a.ready);
  // It stays the same once it has been emptied, so that no other queue slips under the buttons.
  const [fullest, setFullest] = useState<string>();
  if (fullest === undefined && ranked[0]) setFullest(ranked[0].name);
  const name = params.queue ?? fullest;
  if (name === undefined)
    return (
      <Card flush>
        <Empty title={t.noQueues}>{t.noQueuesHint}</Empty>
      </Card>
    );
  const target = targets.find((each) => each.name === name);
  const offered = ranked
    .filter((each, rank) => rank < OFFERED_MAX || each === target)
    .sort((a, b) => a.name.localeCompare(b.name));
  const optionsOf = (isWorking: boolean): ReactNode[] =>
    offered
      .filter((each) => each.isWorking === isWorking)
      .map(({ name, ready }) => <option key={name} value={name}>{`${isolate(name)} (${f.number(ready)})`}</option>);
  const working = optionsOf(true);
  const picker = (
    <Field label={t.deadLetterQueue}>
      <select
        className="lane-filter"
        value={name}
        onChange={(event) => setParams({ queue: event.target.value, reason: undefined })}
      >
        {!target && <option value={name}>{isolate(name)}</option>}
        {optionsOf(false)}
        {working.length > 0 && <optgroup label={t.workingQueues}>{working}</optgroup>}
      </select>
    </Field>
  );
  if (target?.may.read) return <Letters target={target} topology={topology} picker={picker} />;
  return (
    <>
      <Toolbar>{picker}</Toolbar>
      <Card flush>{target ? <MayNotRead /> : <Empty title={t.noTarget(isolate(name))} />}</Card>
    </>
  );
}
