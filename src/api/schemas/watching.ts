import Type from 'typebox';
import { ADVISORY_CODES } from '../../core/doctor/types.ts';
import { TRACE_EVENT_TYPES } from '../../core/history/types.ts';
import { TIMELINE_BUCKETS_MAX } from '../limits.ts';
import { LANE } from './messages.ts';
import { choice, duration, each, flag, instant, object, optional, Timezone, text, timestamp, whole } from './parts.ts';
import { LANE_CHOICE, Tracing } from './rules.ts';

export const TimelineInput = object({
  ...LANE_CHOICE,
  from: optional(instant('Now unless set. It is rounded down to a minute.')),
  timezone: optional(Timezone),
  bucket: optional(duration('The length of each bucket, in whole minutes: an hour unless set.')),
  buckets: optional(whole('24 unless set.', 1, TIMELINE_BUCKETS_MAX)),
});

export const Timeline = object(
  {
    from: timestamp('When the first bucket starts.'),
    bucket: whole('The length of each bucket, in milliseconds.'),
    counts: Type.Array(whole('How many scheduled messages fall due in it.')),
  },
  { title: 'Timeline' },
);

const Lateness = object(
  {
    count: whole('How many releases these are of.', 1),
    ...each(['p50', 'p99'], whole('At most an eighth too high.')),
    max: whole('The latest.'),
  },
  { title: 'Lateness', description: 'Milliseconds from the due time until the release was on disk.' },
);

export const Activity = object(
  {
    from: timestamp('When the first bucket starts.'),
    bucket: whole('The length of each bucket, in milliseconds.'),
    rates: object(each(['published', ...TRACE_EVENT_TYPES], Type.Array(Type.Number())), {
      description: 'Messages a second in each bucket, oldest first. The bucket that is still filling is left out.',
    }),
    lateness: optional(Lateness),
  },
  { title: 'Activity', description: 'What the node that answers has done in the last five minutes, in all vhosts.' },
);

export const NodeInfo = object(
  {
    id: text('Names one run of one process.'),
    consumers: whole('Its AMQP and RocketMQ consumers, in all vhosts of the store.'),
    self: optional(
      object(
        {
          host: text("The machine's name."),
          version: text("Tarry's version."),
          startedAt: timestamp('When the process started.'),
          memoryBytes: whole('Resident memory, mapped files included.'),
          connections: whole('AMQP and RocketMQ connections.'),
          notReady: optional(text('Why it cannot take messages for now, if that is so.')),
        },
        { description: 'Only for the node that answers, since nodes do not talk to each other.' },
      ),
    ),
  },
  { title: 'NodeInfo' },
);

const TraceEvent = object(
  {
    type: choice(TRACE_EVENT_TYPES, 'What happened.'),
    at: timestamp('When it happened.'),
    place: object(LANE, { description: 'The lane that it was pending in, or its queue.' }),
    by: optional(text('The user who asked for it, where one did.')),
    dueAt: optional(timestamp('For `scheduled`, `rescheduled`, `held`, `committed` and `retried`.')),
    lateMs: optional(whole('For `released`: from the due time until the release was on disk.')),
    attempt: optional(whole('For `delivered` and `checked`, from 1.')),
    reason: optional(text('For `dead-lettered`, `dropped` and `parked`.')),
    replacedBy: optional(text('For `replaced`: the id of the message that took its key.')),
  },
  { title: 'TraceEvent' },
);

const TracedMessage = object(
  {
    id: text("The message's id."),
    key: optional(text('The key that it had while it was pending.')),
    events: Type.Array(TraceEvent, { description: 'Oldest first.' }),
    truncated: flag('It had more events than are kept, and some in the middle are missing.'),
  },
  { title: 'TracedMessage' },
);

export const Trace = object(
  {
    tracing: Tracing,
    messages: Type.Array(TracedMessage, { description: 'Oldest first. A key may have named several in turn.' }),
  },
  { title: 'Trace' },
);

export const Advisory = object(
  {
    code: text(`Stable, and more may be added: ${ADVISORY_CODES.join(', ')}.`),
    subject: object({
      kind: choice(['queue', 'exchange', 'user', 'node'], 'What it is about.'),
      name: text('The name of that.'),
    }),
    explanation: text('What is probably wrong.'),
    remedy: text('What to do.'),
    seenAt: optional(timestamp('For one that was seen in traffic: when it last was.')),
  },
  { title: 'Advisory', description: 'A warning about a set-up that is legal but probably a mistake.' },
);
