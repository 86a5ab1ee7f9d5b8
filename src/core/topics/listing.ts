import type { Counts } from '../../store/store.ts';
import { byName } from '../admin/description.ts';
import { NONE_PENDING } from '../message/entry.ts';
import { type GroupQueue, isOrdered, type TopicExchange } from '../topology/topic-rules.ts';
import { tagsOf } from './group-commands.ts';
import { deadLetterQueueOf } from './names.ts';
import type { GroupInfo, TopicInfo } from './types.ts';

const EMPTY = { ready: 0, leased: 0 };

export function describeTopic(
  { topic, lane }: TopicExchange,
  groups: readonly GroupQueue[],
  counts: Counts,
): TopicInfo {
  const { name, type, retentionMs, retainedIn } = topic;
  return {
    name,
    type,
    retentionMs,
    ...(counts.lanes.get(lane) ?? NONE_PENDING),
    retained: counts.queues.get(retainedIn)?.ready ?? 0,
    groups: groups.map((queue) => describeGroup(queue, counts)).sort(byName),
  };
}

export function describeGroup(queue: GroupQueue, counts: Counts): GroupInfo {
  const { topic, name, retries, fillsBelow } = queue.group;
  const deadLetterQueue = deadLetterQueueOf(queue.name);
  const { ready, leased } = counts.queues.get(queue.id) ?? EMPTY;
  const retrying = counts.lanes.get(queue.lane)?.scheduled ?? 0;
  const dead = counts.queues.get(queue.vhost.queues.get(deadLetterQueue)?.id ?? '') ?? EMPTY;
  return {
    topic,
    name,
    queue: queue.name,
    deadLetterQueue,
    tags: tagsOf(queue),
    ordered: isOrdered(queue),
    retries,
    filling: fillsBelow !== undefined,
    consumers: queue.consumers.size,
    backlog: ready + leased + retrying,
    ready,
    leased,
    retrying,
    dead: dead.ready + dead.leased,
  };
}
