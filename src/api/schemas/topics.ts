import Type from 'typebox';
import { RETRIES_MAX, TAGS_MAX, TOPIC_TYPES } from '../../core/topics/types.ts';
import { choice, duration, flag, name, object, optional, text, whole } from './parts.ts';
import { PENDING } from './queues.ts';
import { Allowed } from './topology.ts';

const TopicType = choice(TOPIC_TYPES, 'All but `any`, which is the default, refuse the other kinds of message.');

export const TopicInput = object(
  {
    type: optional(TopicType),
    retention: optional(duration('How long released messages are kept for later consumer groups: 3 days by default.')),
  },
  {
    title: 'TopicInput',
    description: 'What is left out stays as it is.',
    examples: [{ type: 'delayed', retention: '1d' }],
  },
);

const SETTINGS = {
  tags: Type.Array(name('A whole tag.'), {
    description: `Up to ${TAGS_MAX}. It gets only the messages that have one of them, or with none every message.`,
  }),
  ordered: flag('Keeps the order of each RocketMQ queue, as if that were a message group.'),
  retries: whole(
    'How often a failed message is tried again before it is a dead letter: 16 by default.',
    0,
    RETRIES_MAX,
  ),
};

export const ConsumerGroupInput = object(
  {
    tags: optional(SETTINGS.tags),
    ordered: optional(SETTINGS.ordered),
    retries: optional(SETTINGS.retries),
    from: optional(choice(['retained', 'now'], 'Where a new group starts: with what is retained, unless set.')),
  },
  {
    title: 'ConsumerGroupInput',
    description: 'What is left out stays as it is.',
    examples: [{ tags: ['paid', 'refunded'], retries: 5 }],
  },
);

export const ConsumerGroup = object(
  {
    topic: text("The topic's name."),
    name: text("The consumer group's name."),
    ...SETTINGS,
    queue: text('The queue that holds its messages.'),
    deadLetterQueue: text('The queue that gets a message after its last retry.'),
    filling: flag('Retained messages are still being copied to it.'),
    consumers: whole('Those that stay connected.'),
    backlog: whole('The sum of `ready`, `leased` and `retrying`.'),
    ready: whole('Waiting for a consumer.'),
    leased: whole('With a consumer.'),
    retrying: whole('Waiting for their next attempt.'),
    dead: whole('In its dead-letter queue.'),
    may: Allowed,
  },
  { title: 'ConsumerGroup' },
);

export const Topic = object(
  {
    name: text("The topic's name, which is also that of its exchange."),
    type: TopicType,
    retention: whole('Milliseconds.'),
    ...PENDING,
    retained: whole('Released messages that a new consumer group would start with. They are no backlog.'),
    groups: Type.Array(ConsumerGroup, { description: 'Those that the caller may see, by name.' }),
    may: Allowed,
  },
  { title: 'Topic' },
);

const PUT = { name: text('As it was given.'), created: flag('It did not exist before.') };

export const TopicPut = object(PUT, { title: 'TopicPut' });
export const ConsumerGroupPut = object(
  { ...PUT, queue: ConsumerGroup.properties.queue },
  { title: 'ConsumerGroupPut' },
);
