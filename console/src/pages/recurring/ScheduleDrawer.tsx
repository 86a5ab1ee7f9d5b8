import { Pause, Play, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Schedule } from '../../../../src/client/index.ts';
import {
  Button,
  ConfirmAction,
  Countdown,
  Drawer,
  Facts,
  isolate,
  QueryState,
  Time,
  UserText,
  useAction,
  useBrokerQuery,
  useIdentity,
  useText,
  words,
} from '../../kit/index.ts';
import { laneOf } from '../message/lane.ts';
import { MessageContent } from '../message/MessageContent.tsx';
import { Section } from '../message/Section.tsx';
import { text as messageText } from '../message/text.ts';
import { Destination, Repeat, State } from './parts.tsx';
import { text } from './text.ts';

function Actions({ schedule: { name, state }, onDeleted }: { schedule: Schedule; onDeleted: () => void }): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const [isAsking, setAsking] = useState(false);
  const verb = state === 'paused' ? 'resume' : 'pause';
  const toggle = useAction((tarry, verb: 'pause' | 'resume') => tarry.schedules[verb](name), {
    done: (_, verb) => t[`${verb}d`](isolate(name)),
  });
  return (
    <>
      {state !== 'ended' && (
        <Button icon={verb === 'pause' ? Pause : Play} busy={toggle.isPending} onClick={() => toggle.mutate(verb)}>
          {t[verb]}
        </Button>
      )}
      <Button icon={Trash2} className="destroys" onClick={() => setAsking(true)}>
        {w.delete}
      </Button>
      {isAsking && (
        <ConfirmAction
          title={t.askDelete(isolate(name))}
          confirmLabel={w.delete}
          act={(tarry) => tarry.schedules.delete(name)}
          done={() => t.deleted(isolate(name))}
          onClose={() => setAsking(false)}
          onDone={onDeleted}
        >
          <p>{t.deleteEffect}</p>
        </ConfirmAction>
      )}
    </>
  );
}

function Details({ schedule }: { schedule: Schedule }): ReactNode {
  const t = useText(text);
  const m = useText(messageText);
  const w = useText(words);
  const { message, start, end, missed, lastRunAt, nextRuns } = schedule;
  const key = message.tag ?? message.routingKey;
  return (
    <>
      <Facts
        items={[
          [t.state, <State key="state" schedule={schedule} />],
          [t.repeats, <Repeat key="repeat" schedule={schedule} />],
          [w.lane, <Destination key="lane" schedule={schedule} />],
          key && [
            message.topic === undefined ? m.routingKey : w.tag,
            <UserText key="routing" mono wrap>
              {key}
            </UserText>,
          ],
          start && [t.start, <Time key="start" value={start} />],
          end && [t.end, <Time key="end" value={end} />],
          lastRunAt && [t.lastRun, <Time key="last" value={lastRunAt} />],
          [t.missedRuns, t.missedKinds[missed]],
        ]}
      />
      <Section title={t.nextRuns}>
        {nextRuns.length === 0 ? (
          <p className="muted">{t.noRuns}</p>
        ) : (
          <ol className="timed-list" aria-label={t.nextRuns}>
            {nextRuns.map((run) => (
              <li key={run}>
                <Time value={run} />
                <Countdown to={run} />
              </li>
            ))}
          </ol>
        )}
      </Section>
      <MessageContent message={message} />
    </>
  );
}

export function ScheduleDrawer({ name, onClose }: { name: string; onClose: () => void }): ReactNode {
  const rights = useIdentity();
  const found = useBrokerQuery(['schedule', name], (tarry, signal) => tarry.schedules.get(name, { signal }));
  const { data } = found;
  const lane = data && laneOf(data.message);
  const actions = data && lane && rights.maySchedule(lane) && <Actions schedule={data} onDeleted={onClose} />;
  return (
    <Drawer title={<UserText>{name}</UserText>} actions={actions} onClose={onClose}>
      <QueryState query={found}>{(schedule) => <Details schedule={schedule} />}</QueryState>
    </Drawer>
  );
}
