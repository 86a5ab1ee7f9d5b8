/* Dead letters are ready messages of an ordinary queue, so only the first can be seen, and only all can be changed. */
import { RotateCcw, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { PeekedMessage, TopologyQueue } from '../../../../src/client/index.ts';
import {
  Badge,
  Button,
  Card,
  type Column,
  Confirm,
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
  useAction,
  useBrokerQuery,
  useFormat,
  useIdentity,
  useParams,
  useText,
} from '../../kit/index.ts';
import { LaneLink } from '../lane/LaneLink.tsx';
import { BodyPreview } from '../message/BodyPreview.tsx';
import { PREVIEW_BYTES_MAX } from '../message/body.ts';
import { changeText } from '../message/change-text.ts';
import { followJob } from '../message/Jobs.tsx';
import { useReasons } from '../message/reasons.ts';
import { MayNotRead } from '../scheduled/PendingList.tsx';
import { text as listText } from '../scheduled/text.ts';
import { DeadLetterDrawer, PEEKED_MAX } from './DeadLetterDrawer.tsx';
import { Reasons } from './Reasons.tsx';
import { text } from './text.ts';

/** Dead-lettering also serves as a delay, and then leads to a queue whose messages are work, and no failures. */
export function isWorking({ consumers, leased, rules }: TopologyQueue): boolean {
  return consumers > 0 || leased > 0 || rules.deadLetter !== undefined;
}

function Actions({ queue: { name, ready } }: { queue: TopologyQueue }): ReactNode {
  const t = useText(text);
  const c = useText(changeText);
  const mayWrite = useIdentity().may('write');
  const [verb, setVerb] = useState<'replay' | 'discard'>();
  const action = useAction(
    async (tarry) => {
      if (verb === 'discard') return c.discard.done(c.messages(await tarry.queues.purge(name)));
      followJob(await tarry.jobs.start({ action: 'redrive', queue: name }));
      return undefined;
    },
    { inline: true, done: (said) => said, onSuccess: () => setVerb(undefined) },
  );
  const close = (): void => {
    setVerb(undefined);
    action.reset();
  };
  return (
    <div className="row dead-letter-actions">
      {ready > 0 && mayWrite && (
        <Button icon={RotateCcw} onClick={() => setVerb('replay')}>
          {t.replayAll}
        </Button>
      )}
      {ready > 0 && (
        <Button icon={Trash2} className="destroys" onClick={() => setVerb('discard')}>
          {t.discardAll}
        </Button>
      )}
      {verb && (
        <Confirm
          title={c[verb].ask(c.messages(ready))}
          confirmLabel={c[verb].confirm(c.messages(ready))}
          danger={verb === 'discard'}
          busy={action.isPending}
          error={action.error}
          onConfirm={() => action.mutate()}
          onClose={close}
        >
          <p>{t[`${verb}Effect`](isolate(name))}</p>
        </Confirm>
      )}
    </div>
  );
}

function useColumns(queue: string): Column<PeekedMessage>[] {
  const t = useText(text);
  const l = useText(listText);
  const c = useText(changeText);
  const reasonOf = useReasons();
  const [params] = useParams();
  return [
    {
      id: 'key',
      header: l.keyOrId,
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
      header: t.diedIn,
      wide: true,
      cell: ({ death }) => death && <LaneLink withIcon lane={{ kind: 'queue', name: death.queue }} />,
    },
    { id: 'died', header: t.firstDied, wide: true, cell: ({ death }) => death && <Time value={death.firstAt} /> },
    { id: 'body', header: l.body, wide: true, cell: (row) => <BodyPreview message={row} /> },
  ];
}

function Letters({ queue }: { queue: TopologyQueue }): ReactNode {
  const { name, ready } = queue;
  const t = useText(text);
  const l = useText(listText);
  const [{ reason }, setParams] = useParams();
  const columns = useColumns(name);
  const peeked = useBrokerQuery(['dead-letters', name], (tarry, signal) =>
    tarry.queues.peek(name, { limit: PEEKED_MAX, bodyBytesMax: PREVIEW_BYTES_MAX, signal }),
  );
  const letters = peeked.data ?? [];
  const chosen = letters.filter(({ death }) => death && death.reason === reason);
  return (
    <>
      {(isWorking(queue) || letters.some(({ death }) => !death)) && (
        <Notice tone="warning" title={t.working}>
          {t.workingHint}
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
                pageSize={PEEKED_MAX}
                onRowClick={({ id }) => setParams({ queue: name, message: id })}
              />
              {ready > letters.length && <Pager>{t.firstOf(letters.length, ready)}</Pager>}
            </div>
          )}
        </QueryState>
      </Card>
      <DeadLetterDrawer queue={name} />
    </>
  );
}

export function DeadLetters({ queues }: { queues: readonly TopologyQueue[] }): ReactNode {
  const t = useText(text);
  const f = useFormat();
  const [params, setParams] = useParams();
  // It stays the same once it has been emptied, so that no other queue slips under the buttons.
  const [fullest] = useState(
    () =>
      queues.toSorted((one, other) => Number(isWorking(one)) - Number(isWorking(other)) || other.ready - one.ready)[0]
        ?.name,
  );
  const queue = queues.find(({ name }) => name === (params.queue ?? fullest)) ?? queues[0];
  const optionsOf = (some: readonly TopologyQueue[]): ReactNode =>
    some.map(({ name, ready }) => <option key={name} value={name}>{`${isolate(name)} (${f.number(ready)})`}</option>);
  if (!queue)
    return (
      <Card flush>
        <Empty title={t.noQueues}>{t.noQueuesHint}</Empty>
      </Card>
    );
  return (
    <>
      <Toolbar>
        <Field label={t.deadLetterQueue}>
          <select
            className="lane-filter"
            value={queue.name}
            onChange={({ target }) => setParams({ queue: target.value, reason: undefined })}
          >
            {optionsOf(queues.filter((each) => !isWorking(each)))}
            {queues.some(isWorking) && (
              <optgroup label={t.workingQueues}>{optionsOf(queues.filter(isWorking))}</optgroup>
            )}
          </select>
        </Field>
        {queue.may.read && <Actions key={queue.name} queue={queue} />}
      </Toolbar>
      {queue.may.read ? (
        <Letters queue={queue} />
      ) : (
        <Card flush>
          <MayNotRead />
        </Card>
      )}
    </>
  );
}
