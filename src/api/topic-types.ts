/* What goes over the routes of `/v1` for topics and their consumer groups. */
import type { Allowed } from './topology-types.ts';
import type { Duration, PendingCounts } from './types.ts';

/** All but `any` refuse the other kinds of message. */
export type TopicType = 'any' | 'normal' | 'delayed' | 'ordered' | 'transactional';

/** What is left out stays as it is. */
export interface TopicInput {
  /** `any` for a new topic, unless set. */
  type?: TopicType;
  /** How long a released message is kept for consumer groups that are made later: 3 days for a new topic, unless set. */
  retention?: Duration;
}

/** One may be allowed to configure a topic and not to see it, so this says no more. */
export interface TopicPut {
  name: string;
  created: boolean;
}

export interface Topic extends PendingCounts {
  name: string;
  type: TopicType;
  /** Milliseconds. */
  retention: number;
  /** Released messages that a new consumer group would start with. They are no backlog. */
  retained: number;
  /** Those that the caller may see, by name. */
  groups: ConsumerGroup[];
  /** With its exchange. */
  may: Allowed;
}

/** What is left out stays as it is. */
export interface ConsumerGroupInput {
  /** It gets only the messages that have one of these. With none it gets every message. */
  tags?: string[];
  /** Keeps the order of each RocketMQ queue, as if that were a message group. */
  ordered?: boolean;
  /** How often a message that fails is tried again before it is a dead letter: 16 for a new group, unless set. */
  retries?: number;
  /** Where a new group starts: with what the topic has retained, unless set. */
  from?: 'retained' | 'now';
}

export interface ConsumerGroupPut extends TopicPut {
  queue: string;
}

export interface ConsumerGroup extends Required<Omit<ConsumerGroupInput, 'from'>> {
  topic: string;
  name: string;
  /** The queue that holds its messages. */
  queue: string;
  deadLetterQueue: string;
  /** Retained messages are still being copied to it. */
  filling: boolean;
  /** Those that stay connected. */
  consumers: number;
  /** The sum of the next three. */
  backlog: number;
  ready: number;
  leased: number;
  retrying: number;
  /** In its dead-letter queue. */
  dead: number;
  /** With its queue. */
  may: Allowed;
}
