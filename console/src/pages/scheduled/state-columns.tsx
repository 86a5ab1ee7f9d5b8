import type { ReactNode } from 'react';
import type { PendingMessage } from '../../../../src/client/index.ts';
import { Badge, type Column, Countdown, Time, UserText, useText } from '../../kit/index.ts';
import { changeText } from '../message/change-text.ts';
import { useReasons } from '../message/reasons.ts';
import { text as messageText } from '../message/text.ts';
import { text } from './text.ts';

const countdown = (to: string): ReactNode => (
  <span className="countdown">
    <Countdown to={to} />
  </span>
);

/** The columns in which the lists differ. */
export function useStateColumns(state: PendingMessage['state']): Column<PendingMessage>[] {
  const t = useText(text);
  const m = useText(messageText);
  const c = useText(changeText);
  const reasonOf = useReasons();
  const due = (header: string): Column<PendingMessage> => ({
    id: 'due',
    header,
    wide: true,
    cell: ({ dueAt }) => <Time value={dueAt} />,
  });
  switch (state) {
    case 'scheduled':
      return [{ id: 'countdown', header: t.dueIn, cell: ({ dueAt }) => countdown(dueAt) }, due(t.dueAt)];
    case 'held':
      return [
        {
          id: 'producers',
          header: m.producerGroup,
          wide: true,
          cell: ({ hold }) => <UserText>{hold?.producerGroup ?? '–'}</UserText>,
        },
        { id: 'checks', header: m.checks, cell: ({ hold }) => hold && m.checksOf(hold.checks, hold.checksMax) },
        {
          id: 'next',
          header: m.nextCheck,
          wide: true,
          cell: ({ hold }) => hold && (hold.checks < hold.checksMax ? countdown(hold.checkAt) : '–'),
        },
      ];
    case 'parked':
      return [
        {
          id: 'reason',
          header: c.reason,
          cell: ({ reason = '' }) => <Badge tone="parked">{reasonOf(reason).title}</Badge>,
        },
        due(m.wasDue),
      ];
  }
}
