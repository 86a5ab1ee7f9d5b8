import Type from 'typebox';
import { BATCH_MESSAGES_MAX, BODY_BYTES_MAX } from '../../core/limits.ts';
import { PARK_REASONS } from '../../core/message/entry.ts';
import { PAGE_MAX } from '../limits.ts';
import type * as T from '../types.ts';
import {
  choice,
  duration,
  flag,
  instant,
  name,
  numberOrText,
  object,
  optional,
  record,
  shortText,
  Timezone,
  text,
  timestamp,
  whole,
} from './parts.ts';
import { Hold, HoldInput } from './transactions.ts';

export const WHEN = {
  delay: optional(duration('How long from now.')),
  at: optional(instant('When it is due. The past means now.')),
  level: optional(whole('One of the configured delay levels, of which there are 18 by default.', 1, 100)),
  timezone: optional(Timezone),
};

const Headers = record<T.HeaderValue>(
  'Any JSON. What JSON has no type for is written `{"$type": "bytes", "value": "AAE="}`; the types are `bytes`, ' +
    '`integer`, `float`, `timestamp`, `decimal` and `table`.',
);

const CONTENT = {
  body: optional(
    text('The body as text. A body comes back here if it is UTF-8.', { 'x-expected': 'text (serialise JSON first)' }),
  ),
  bodyBase64: optional(text('The body as bytes.', { contentEncoding: 'base64' })),
  headers: optional(Headers),
  group: optional(name('Messages of a group are consumed one at a time, in order.')),
  contentType: optional(shortText('Such as `application/json`.')),
  contentEncoding: optional(shortText('Such as `gzip`.')),
  priority: optional(whole('Counts in a queue with `x-max-priority`.', 0, 255)),
  correlationId: optional(shortText('For the application.')),
  replyTo: optional(shortText('For the application.')),
  messageId: optional(shortText('For the application. It is not the `id` that the broker gives.')),
  type: optional(shortText('For the application.')),
  appId: optional(shortText('For the application.')),
  userId: optional(shortText("Must be the sender's own name.")),
  timestamp: optional(numberOrText('Epoch seconds, as in AMQP. Beyond 2^53, a string of digits.', 'epoch seconds')),
  ttl: optional(duration('How long it may wait in a queue once it is due.')),
};

const PAYLOAD = {
  queue: optional(name('The queue to deliver to. Give this, `exchange` or `topic`.')),
  exchange: optional(shortText('The exchange that routes it when it is due.')),
  routingKey: optional(shortText('For `exchange`.')),
  topic: optional(name('The topic whose consumer groups get it. Its first use creates it.')),
  tag: optional(shortText('For `topic`: what consumer groups filter by.')),
  ...CONTENT,
};

export const Payload = object(PAYLOAD, { title: 'Payload' });

export const MessageInput = object(
  {
    ...PAYLOAD,
    ...WHEN,
    key: optional(name('Your name for it while it is pending, unique in the vhost. It needs a time or a `hold`.')),
    mode: optional(choice(['replace', 'keep'], 'What to do if the key is pending. The default is `replace`.')),
    mandatory: optional(flag('Refuse it if it has no route now. Otherwise it is parked if it has none when due.')),
    hold: optional(HoldInput),
    restore: optional(record<unknown>('Written by export. Pass it on unread, or remove it to edit the message.')),
  },
  {
    title: 'MessageInput',
    description: 'At most one of `delay`, `at` and `level`. With none it is due now.',
    examples: [{ queue: 'orders.timeout', key: 'order:42', delay: '30m', body: '{"order":42}' }],
  },
);

export const BatchInput = object(
  {
    messages: Type.Array(MessageInput, { maxItems: BATCH_MESSAGES_MAX }),
    import: optional(
      object(
        { id: name('Names the import.'), offset: whole('How many of its rows for this vhost came before this batch.') },
        { description: 'Makes a long import resumable: `import-moved` unless exactly `offset` rows are done.' },
      ),
    ),
  },
  {
    title: 'BatchInput',
    examples: [
      {
        messages: [
          { queue: 'reminders', delay: '1d', body: 'first' },
          { queue: 'reminders', delay: '7d', body: 'second' },
        ],
      },
    ],
  },
);

export const BODY_LIMIT = {
  bodyBytesMax: optional(
    whole('Cuts bodies in the answer to this many bytes, and adds `bodyBytes`.', 0, BODY_BYTES_MAX),
  ),
};

export const BodyLimit = object(BODY_LIMIT);

export const RescheduleInput = object(
  { ...WHEN, ...BODY_LIMIT },
  {
    title: 'RescheduleInput',
    description: 'One of `delay`, `at` and `level`.',
    examples: [{ delay: '1h' }],
  },
);

const Id = text('Opaque. It survives a reschedule.');

export const Accepted = object(
  {
    id: Id,
    dueAt: timestamp('When it is due.'),
    outcome: choice(['scheduled', 'replaced', 'kept'], 'With `kept`, `id` and `dueAt` are those of the pending one.'),
    warning: optional(text('Set if it has no route at present.')),
  },
  { title: 'Accepted' },
);

export const LANE = {
  kind: choice(['queue', 'exchange'], 'What the lane belongs to.'),
  name: shortText('The name of that queue or exchange.'),
};

const State = choice(
  ['scheduled', 'held', 'parked'],
  'A held message waits for a commit. A parked one fell due or died with nowhere to go.',
);

const VIEW = {
  exchange: text('As a consumer sees it. Empty for a message sent to a queue.'),
  routingKey: text('As a consumer sees it.'),
  topic: optional(text("The same as `exchange`, if that is a topic's.")),
  tag: optional(text('The same as `routingKey`, if it has a `topic` and a tag.')),
  ...CONTENT,
  headers: Headers,
};

const BodyBytes = optional(whole('The length of the whole body. Set if `bodyBytesMax` was.'));
const ReleasedKey = optional(text('The key that it had while it was pending.'));
const WasDueAt = optional(timestamp('Absent if it was never scheduled.'));

export const PendingMessage = object(
  {
    id: Id,
    key: optional(text("The sender's name for it.")),
    state: State,
    dueAt: timestamp('When it is due, or was.'),
    lane: object(LANE),
    queue: optional(text('Set if it is for this queue alone.')),
    front: optional(
      Type.Literal(true, { description: "It came through the front, so its queue or exchange is the upstream's." }),
    ),
    hold: optional(Hold),
    reason: optional(choice(PARK_REASONS, 'Why it is parked. More reasons may be added.')),
    detail: optional(
      text(
        "For `refused`, the words of the sink's far side. For `unusable`, what is wrong with it. For `no-route`, why the search was given up, if it was.",
      ),
    ),
    origin: optional(text('For `unusable`: where the source found it.')),
    attempt: optional(whole('For a retry, the number that its next delivery will have.', 1)),
    ...VIEW,
    bodyBytes: BodyBytes,
    mayChange: flag('Whether the caller may cancel, reschedule and release it.'),
  },
  { title: 'PendingMessage' },
);

export const PeekInput = object({
  limit: optional(whole('10 unless set. There are fewer if their contents pass 16 MiB together.', 1, PAGE_MAX)),
  ...BODY_LIMIT,
});

const Death = object(
  {
    queue: text('Where it died, and where a redrive sends it.'),
    reason: choice(['rejected', 'expired', 'maxlen', 'delivery_limit'], 'As in `x-death`.'),
    count: whole('How often it has died in that queue for that reason.', 1),
    firstAt: timestamp('The first of those times, to the second.'),
  },
  { title: 'Death', description: 'The last time that a message was dead-lettered.' },
);

export const PeekedMessage = object(
  {
    id: Id,
    deliveries: whole('How often this queue has delivered it.'),
    dueAt: WasDueAt,
    expiresAt: optional(timestamp('When its TTL ends.')),
    key: ReleasedKey,
    death: optional(Death),
    ...VIEW,
    bodyBytes: BodyBytes,
  },
  { title: 'PeekedMessage' },
);

export const ReceivedMessage = object(
  {
    id: Id,
    receipt: text('Names this delivery to `ack`, `nack` and `extend`.'),
    attempt: whole('1 at the first delivery from this queue.', 1),
    leaseUntil: timestamp('When it is delivered again, unless it is settled or extended.'),
    dueAt: WasDueAt,
    key: ReleasedKey,
    ...VIEW,
  },
  { title: 'ReceivedMessage' },
);

export const FILTER = {
  state: optional(State),
  reason: optional(choice(PARK_REASONS, 'Only what is parked for this reason.')),
  queue: optional(name("Only this queue's lane.")),
  exchange: optional(name("Only this exchange's lane.")),
  topic: optional(name("Only this topic's lane.")),
  keyPrefix: optional(shortText('Only keys that start with this.')),
  dueFrom: optional(instant('Due at or after this.')),
  dueBefore: optional(instant('Due before this.')),
  timezone: optional(Timezone),
};

export const Filter = object(FILTER, { title: 'Filter', description: "With nothing set, all of the vhost's." });

export const PAGING = {
  limit: optional(whole('100 unless set. A page may be shorter, even empty, and still have a `next`.', 1, PAGE_MAX)),
  cursor: optional(text('The `next` of the page before.', { minLength: 1 })),
};

export const Next = optional(text('The `cursor` of the next page. Absent on the last.'));
