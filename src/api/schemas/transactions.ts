import { CHECKS_MAX } from '../../core/message/hold.ts';
import { RECEIVE_MAX } from '../limits.ts';
import { choice, duration, flag, name, object, optional, text, timestamp, whole } from './parts.ts';

export const ProducerGroup = optional(name('Who is asked what became of the transaction, if its sender stays silent.'));

export const HoldInput = object(
  {
    producerGroup: ProducerGroup,
    checkAfter: optional(duration('Until the first check-back: 6 s unless set.')),
    checkEvery: optional(duration('Between check-backs: a minute unless set, and at least a second.')),
    checksMax: optional(whole('After this many, 15 unless set, it is parked as `unresolved`.', 0, CHECKS_MAX)),
  },
  {
    title: 'HoldInput',
    description: 'Holds the message until it is committed or rolled back.',
    'x-expected': 'an object, such as {} or {"producerGroup":"shop"}',
  },
);

export const Hold = object(
  {
    producerGroup: ProducerGroup,
    checks: whole('Check-backs so far, whether or not anybody took them.'),
    checksMax: whole('After this many it is parked.'),
    checkEvery: whole('Milliseconds between check-backs.'),
    checkAt: timestamp('When the next is made, or after the last, when the message is parked.'),
  },
  { title: 'Hold' },
);

export const Resolved = object(
  {
    id: text("The message's id."),
    outcome: choice(['committed', 'rolled-back'], 'How the transaction ended.'),
    dueAt: optional(timestamp('When a committed message is released.')),
    repeated: flag('The same had been asked before, and nothing changed now.'),
  },
  { title: 'Resolved' },
);

export const CheckBackInput = object(
  {
    producerGroup: optional(name('Without it, those of the messages that were held with none.')),
    queue: optional(name('Only those for this queue.')),
    exchange: optional(name('Only those for this exchange.')),
    topic: optional(name('Only those for this topic.')),
    max: optional(whole('1 unless set.', 1, RECEIVE_MAX)),
    wait: optional(duration('How long to wait for the first: 0 unless set, and at most 60 s.')),
  },
  { title: 'CheckBackInput', examples: [{ producerGroup: 'shop', max: 10 }] },
);
