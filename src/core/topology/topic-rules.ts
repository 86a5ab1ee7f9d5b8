/* What makes an exchange a topic, and a queue a consumer group's. A group's tags are its queue's bindings. */
import type { QueueId } from '../message/entry.ts';
import { deadLetterQueueOf } from '../topics/names.ts';
import type { GroupSettings, TopicSettings } from '../topics/types.ts';
import type { QueueRules } from './queue-rules.ts';
import { Register } from './registry.ts';
import type { Exchange, Queue, Vhost } from './topology.ts';

export interface TopicRecord extends TopicSettings {
  /** Of the list of its retained messages, which no queue has. */
  readonly retainedIn: QueueId;
}

export interface Topic extends TopicRecord {
  readonly name: string;
}

export interface GroupRecord extends Omit<GroupSettings, 'tags'> {
  readonly topic: string;
  readonly name: string;
  /** While it is being filled: the `seq` from which messages have reached it by themselves, and must wait. */
  readonly fillsBelow?: number | undefined;
}

export type TopicExchange = Exchange & { readonly topic: Topic };
export type GroupQueue = Queue & { readonly group: GroupRecord };

export const isTopic = (exchange: Exchange | undefined): exchange is TopicExchange => exchange?.topic !== undefined;
export const isGroup = (queue: Queue | undefined): queue is GroupQueue => queue?.group !== undefined;

/** By the name of the exchange, and of the queue. */
export const TOPICS = new Register<TopicRecord>('topic');
export const CONSUMER_GROUPS = new Register<GroupRecord>('consumer-group');

const RETAINED_PREFIX = 't';

export const retainedIdFor = (topologyVersion: number): QueueId => RETAINED_PREFIX + topologyVersion;
export const holdsRetained = (id: QueueId): boolean => id.startsWith(RETAINED_PREFIX);

export function asGroupRules(rules: QueueRules, queue: string): QueueRules {
  return {
    ...rules,
    deadLetter: { exchange: '', routingKey: deadLetterQueueOf(queue) },
    retry: { ...rules.retry, delays: rules.retry.delays ?? 'levels' },
  };
}

/** By the name of their topic. */
export function groupsIn({ queues }: Vhost): Map<string, GroupQueue[]> {
  const byTopic = new Map<string, GroupQueue[]>();
  for (const queue of queues.values()) {
    if (!isGroup(queue)) continue;
    const others = byTopic.get(queue.group.topic);
    if (others) others.push(queue);
    else byTopic.set(queue.group.topic, [queue]);
  }
  return byTopic;
}

export function isOrdered({ group, vhost }: Queue): boolean {
  return group !== undefined && (group.ordered || vhost.exchanges.get(group.topic)?.topic?.type === 'ordered');
}
