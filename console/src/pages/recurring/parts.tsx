/* What both the list and the drawer show of a schedule. */
import type { ReactNode } from 'react';
import type { Schedule } from '../../../../src/client/index.ts';
import { Badge, UserText, useFormat, useText } from '../../kit/index.ts';
import { LaneLink, TopicLink } from '../lane/LaneLink.tsx';
import { laneOf } from '../message/lane.ts';
import './recurring.css';
import { text } from './text.ts';

export function Repeat({ schedule: { cron, every = 0, timezone } }: { schedule: Schedule }): ReactNode {
  const t = useText(text);
  const f = useFormat();
  if (cron === undefined) return <span className="figure">{t.every(f.duration(every))}</span>;
  return (
    <span className="schedule-cell">
      <UserText mono>{cron}</UserText>
      <span className="muted">{timezone}</span>
    </span>
  );
}

const TONES = { active: 'success', paused: 'warning', ended: 'neutral' } as const;

export function State({ schedule: { state } }: { schedule: Schedule }): ReactNode {
  return <Badge tone={TONES[state]}>{useText(text).states[state]}</Badge>;
}

export function Destination({ schedule: { message } }: { schedule: Schedule }): ReactNode {
  if (message.topic !== undefined) return <TopicLink withIcon name={message.topic} />;
  const lane = laneOf(message);
  return lane && <LaneLink withIcon lane={lane} />;
}
