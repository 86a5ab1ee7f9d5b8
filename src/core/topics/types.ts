/* What `Topics` takes and gives. */
import type { LaneCounts } from '../message/entry.ts';

export const TOPIC_TYPES = ['any', 'normal', 'delayed', 'ordered', 'transactional'] as const;
/** All but `any` refuse the other kinds of message. */
export type TopicType = (typeof TOPIC_TYPES)[number];

export interface TopicSettings {
  readonly type: TopicType;
  /** How long a released message is kept for consumer groups that are created later. 0 keeps none. */
  readonly retentionMs: number;
}

export interface GroupSettings {
  /** Empty for every message. See `parseTags`. */
  readonly tags: readonly string[];
  /** Whether a message that has no message group takes its queue number for one. On an ordered topic it always does. */
  readonly ordered: boolean;
  /** How often a message that fails is tried again before it goes to the dead-letter queue. */
  readonly retries: number;
}

/** What is left out stays as it is, or for something new takes its default. */
type Changes<T> = { readonly [K in keyof T]?: T[K] | undefined };
export type TopicChanges = Changes<TopicSettings>;
export interface GroupChanges extends Changes<GroupSettings> {
  /** Where a new group starts. By default that is with what the topic has retained. */
  readonly from?: 'retained' | 'now' | undefined;
}

export const TOPIC_DEFAULTS: TopicSettings = { type: 'any', retentionMs: 3 * 86_400_000 };
export const GROUP_DEFAULTS: GroupSettings = { tags: [], ordered: false, retries: 16 };

export const TOPICS_MAX = 10_000;
export const TAGS_MAX = 100;
export const RETRIES_MAX = 1000;

/** The pending messages are those of its own lane. */
export interface TopicInfo extends TopicSettings, LaneCounts {
  readonly name: string;
  readonly retained: number;
  /** By name. Only those whose queues the user may see. */
  readonly groups: GroupInfo[];
}

export interface GroupInfo extends GroupSettings {
  readonly topic: string;
  readonly name: string;
  readonly queue: string;
  readonly deadLetterQueue: string;
  /** Retained messages are still being copied to it. */
  readonly filling: boolean;
  readonly consumers: number;
  /** The sum of the next three. */
  readonly backlog: number;
  readonly ready: number;
  readonly leased: number;
  /** Waiting in the queue's lane. */
  readonly retrying: number;
  /** In the dead-letter queue. */
  readonly dead: number;
}

/** What becomes of a message that its consumer could not handle. Once its retries are used up, all mean `dead-letter`. */
export type SendBack = 'next-level' | 'dead-letter' | { readonly level: number };
