/* Asking before a change to chosen messages, or to all that a filter chooses. */
import { Ban, CalendarClock, Check, Play, RotateCcw, Trash2, Undo2 } from 'lucide-react';
import { type ReactNode, useId, useState } from 'react';
import { type Filter, type PendingMessage, TarryError, type When } from '../../../../src/client/index.ts';
import {
  Button,
  Confirm,
  ErrorNotice,
  Facts,
  Notice,
  Time,
  toast,
  UserText,
  useAction,
  useBrokerQuery,
  useText,
  words,
} from '../../kit/index.ts';
import { LaneLink } from '../lane/LaneLink.tsx';
import { ACTIONS, type BulkVerb, changeEach, destroys, VERBS, type Verb } from './change.ts';
import { changeText } from './change-text.ts';
import { followJob } from './Jobs.tsx';
import { laneOf } from './lane.ts';
import { useReasons } from './reasons.ts';
import { FIRST_WHEN, WhenFields, whenOf } from './WhenFields.tsx';

const ICONS = {
  cancel: Ban,
  discard: Trash2,
  release: Play,
  replay: RotateCcw,
  reschedule: CalendarClock,
  commit: Check,
  rollback: Undo2,
};

interface ChangeButtonsProps {
  state: PendingMessage['state'];
  /** For one message, where a bare "Cancel" would seem to close the drawer. */
  single?: boolean;
  onChoose: (verb: Verb) => void;
}

export function ChangeButtons({ state, single = false, onChoose }: ChangeButtonsProps): ReactNode {
  const t = useText(changeText);
  return VERBS[state].map((verb) => (
    <Button
      key={verb}
      size={single ? 'normal' : 'small'}
      className={destroys(verb) ? 'change destroys' : 'change'}
      icon={ICONS[verb]}
      onClick={() => onChoose(verb)}
    >
      {single && verb === 'cancel' ? t.cancelMessage : t[verb].button}
    </Button>
  ));
}

interface ChangeProps {
  verb: Verb;
  onClose: () => void;
  onDone: () => void;
}

interface AskProps extends Omit<ChangeProps, 'onDone'> {
  /** Absent while it is not known. */
  count: number | undefined;
  action: { mutate: (when: When) => void; isPending: boolean; error: unknown };
  disabled?: boolean;
  hasUnresolved: boolean;
  children: ReactNode;
}

function Ask({ verb, count, action, disabled, hasUnresolved, onClose, children }: AskProps): ReactNode {
  const t = useText(changeText);
  const [when, setWhen] = useState(FIRST_WHEN);
  const what = count === undefined ? t.allMatching : t.messages(count);
  return (
    <Confirm
      title={t[verb].ask(what)}
      confirmLabel={t[verb].confirm(what)}
      cancelLabel={t.back}
      danger={destroys(verb)}
      busy={action.isPending}
      error={action.error}
      disabled={disabled}
      onConfirm={() => action.mutate(whenOf(when))}
      onClose={onClose}
    >
      {children}
      {verb === 'reschedule' && <WhenFields value={when} onChange={setWhen} />}
      {when.kind !== 'at' && <p>{t[verb].effect}</p>}
      {verb === 'replay' && hasUnresolved && <Notice tone="warning">{t.commitsUnresolved}</Notice>}
    </Confirm>
  );
}

const NAMES_SHOWN_MAX = 5;

export function ChangeChosen(props: ChangeProps & { messages: readonly PendingMessage[] }): ReactNode {
  const { verb, messages, onClose, onDone } = props;
  const t = useText(changeText);
  const action = useAction((tarry, when: When) => changeEach(tarry, messages, verb, when), {
    inline: true,
    done: (changed) => (changed > 0 ? t[verb].done(t.messages(changed)) : undefined),
    onSuccess(changed) {
      if (changed < messages.length) toast(t.tooLate(messages.length - changed), 'warning');
      onDone();
    },
  });
  return (
    <Ask
      verb={verb}
      count={messages.length}
      hasUnresolved={messages.some(({ reason }) => reason === 'unresolved')}
      action={action}
      onClose={onClose}
    >
      <ul className="timed-list">
        {messages.slice(0, NAMES_SHOWN_MAX).map(({ id, key, dueAt }) => (
          <li key={id}>
            <UserText mono>{key ?? id}</UserText>
            <Time value={dueAt} />
          </li>
        ))}
        {messages.length > NAMES_SHOWN_MAX && <li>+ {t.messages(messages.length - NAMES_SHOWN_MAX)}</li>}
      </ul>
    </Ask>
  );
}

/** A filter as it stands in a URL. */
export type ListFilter = Omit<Filter, 'dueFrom' | 'dueBefore'> & {
  state: PendingMessage['state'];
  dueFrom?: string;
  dueBefore?: string;
};

interface MatchingProps extends ChangeProps {
  verb: BulkVerb;
  filter: ListFilter;
  passesOver: boolean;
  hasUnresolved: boolean;
}

export function ChangeMatching(props: MatchingProps): ReactNode {
  const { verb, filter, passesOver, hasUnresolved, onClose, onDone } = props;
  const t = useText(changeText);
  const w = useText(words);
  const reasonOf = useReasons();
  // A count may scan, so it is made once for each asking.
  const counted = useBrokerQuery(['count', filter, useId()], (tarry, signal) => tarry.count(filter, { signal }), {
    refetchMs: false,
    isFinal: () => true,
  });
  const count = counted.data;
  // Those that are too many to count in time can still be changed, and the question says "all".
  const isCountless = counted.error instanceof TarryError && counted.error.code === 'timeout';
  const action = useAction(
    (tarry, when: When) => {
      const action = ACTIONS[verb];
      const job = { filter: Object.fromEntries(Object.entries(filter).filter(([, value]) => value !== undefined)) };
      return tarry.jobs.start(action === 'reschedule' ? { action, ...job, ...when } : { action, ...job });
    },
    {
      inline: true,
      onSuccess(job) {
        followJob(job, { total: count, verb });
        onDone();
      },
    },
  );
  const lane = laneOf(filter);
  const { reason, keyPrefix, dueFrom, dueBefore } = filter;
  return (
    <Ask
      verb={verb}
      count={count}
      hasUnresolved={hasUnresolved}
      action={action}
      disabled={!count && !isCountless}
      onClose={onClose}
    >
      <Facts
        items={[
          [w.lane, lane ? <LaneLink withIcon key="lane" lane={lane} /> : t.everyLane],
          reason && [t.reason, reasonOf(reason).title],
          keyPrefix && [
            t.keyPrefix,
            <UserText key="prefix" mono>
              {keyPrefix}
            </UserText>,
          ],
          dueFrom && [t.dueFrom, <Time key="from" value={dueFrom} />],
          dueBefore && [t.dueBefore, <Time key="before" value={dueBefore} />],
        ]}
      />
      <p className="muted" role="status">
        {counted.isPending ? t.counting : t.inBackground}
      </p>
      {isCountless ? <Notice tone="warning">{t.countless}</Notice> : <ErrorNotice error={counted.error} />}
      {passesOver && <Notice tone="warning">{t.passesOver}</Notice>}
    </Ask>
  );
}
