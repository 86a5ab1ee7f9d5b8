import Type from 'typebox';
import { PARK_REASONS } from '../../core/message/entry.ts';
import { RECEIPTS_MAX, RECEIVE_MAX } from '../limits.ts';
import type * as T from '../types.ts';
import { LANE } from './messages.ts';
import { duration, each, flag, object, optional, record, shortText, text, timestamp, whole } from './parts.ts';

const Arguments = record<T.HeaderValue>('As in AMQP: `x-retry-delays`, `x-dead-letter-exchange` and so on.');

export const QueueInput = object(
  { durable: optional(flag('True unless set.')), arguments: optional(Arguments) },
  { title: 'QueueInput', examples: [{ arguments: { 'x-retry-delays': '1s 10s 5m' } }] },
);

export const PENDING = {
  scheduled: whole('Not due yet.'),
  held: whole('Waiting for a commit or a rollback.'),
  parked: whole('Kept because they had nowhere to go.'),
};
const COUNTS = { ...PENDING, ready: whole('Waiting for a consumer.'), leased: whole('With a consumer.') };

export const QUEUE = {
  name: text("The queue's name."),
  durable: flag('It outlives a restart.'),
  exclusive: flag('It belongs to one AMQP connection.'),
  autoDelete: flag('It goes with its last AMQP consumer.'),
  arguments: Arguments,
  policy: optional(text('The name of the policy that applies to it.')),
  consumerGroup: optional(
    object(
      { topic: text("The topic's name."), name: text("The group's name.") },
      { description: "Set if it is a consumer group's." },
    ),
  ),
  delaysRetries: flag('A plain nack brings a message back only after a delay, by its arguments, policy or group.'),
  consumers: whole('AMQP and RocketMQ consumers.'),
  ...COUNTS,
};

export const QueueInfo = object(QUEUE, {
  title: 'QueueInfo',
  description: "`scheduled`, `held` and `parked` are those of the queue's own lane.",
});

export const LaneInfo = object(
  {
    ...LANE,
    ...PENDING,
    parkedByReason: object(each(PARK_REASONS, optional(whole('Absent if there are none.', 1)))),
    mayRead: flag('Whether the caller may list its messages.'),
    mayChange: flag('Whether the caller may cancel, reschedule and release them. A job takes both.'),
  },
  { title: 'LaneInfo' },
);

export const Stats = object(
  {
    ...COUNTS,
    queues: whole('Queues in the vhost.'),
    consumers: whole('AMQP and RocketMQ consumers.'),
    now: timestamp("The broker's clock."),
  },
  { title: 'Stats' },
);

const Lease = optional(duration('How long from now the messages are yours: 30 s unless set, and at most 12 hours.'));

export const ReceiveInput = object(
  {
    max: optional(whole('1 unless set.', 1, RECEIVE_MAX)),
    wait: optional(duration('How long to wait for the first message: 0 unless set, and at most 60 s.')),
    lease: Lease,
  },
  { title: 'ReceiveInput', examples: [{ max: 10, wait: '20s', lease: '1m' }] },
);

const receipts = Type.Array(shortText('The `receipt` of a received message.'), { maxItems: RECEIPTS_MAX });

export const Receipts = object({ receipts }, { title: 'Receipts' });

export const NackInput = object(
  {
    receipts,
    delay: optional(duration('Retry after this long, whatever the queue says.')),
    deadLetter: optional(flag('Give up: dead-letter it now, or drop it if the queue has no dead-letter exchange.')),
  },
  { title: 'NackInput', examples: [{ receipts: ['RECEIPT'], delay: '10s' }] },
);

export const ExtendInput = object(
  { receipts, lease: Lease },
  { title: 'ExtendInput', examples: [{ receipts: ['RECEIPT'], lease: '1m' }] },
);

export const Settled = object(
  {
    count: whole('Receipts that were good.'),
    stale: Type.Array(Type.String(), { description: 'Receipts whose lease has run out or has been settled.' }),
  },
  { title: 'Settled', description: 'If every receipt is stale, the answer is the problem `lease-lost` instead.' },
);
