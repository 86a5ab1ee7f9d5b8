import { exchange, queue as queueNamed } from '../access/rules.ts';
import { Refusal } from '../errors.ts';
import { Table } from '../message/table.ts';
import { quote } from '../time/typed.ts';
import type { Caller, Edit } from '../topology/edit.ts';
import { declareQueue, newQueueId } from '../topology/queue-commands.ts';
import { CONSUMER_GROUPS, type GroupQueue, groupsIn, isGroup, type TopicExchange } from '../topology/topic-rules.ts';
import type { Binding, Queue, Vhost } from '../topology/topology.ts';
import { requireWhole } from '../topology/vhost-commands.ts';
import { startFilling } from './filling.ts';
import { checkGroupName, checkTags, deadLetterQueueOf, groupQueueOf } from './names.ts';
import { requireTopic } from './topic-commands.ts';
import { GROUP_DEFAULTS, type GroupChanges, RETRIES_MAX } from './types.ts';

const EVERY_TAG = '#';
const QUEUE = { serverNamed: false, durable: true, exclusive: false, autoDelete: false };

/** Returns whether it is new. A durable queue that has its name is taken over. */
export function putGroup(edit: Edit, caller: Caller, topic: string, name: string, changes: GroupChanges): boolean {
  checkGroupName(topic, name);
  const queueName = groupQueueOf(topic, name);
  caller.rights.require('configure', queueNamed(queueName));
  caller.rights.require('read', exchange(topic));
  const vhost = edit.topology.vhost(caller.vhost);
  const source = requireTopic(vhost, topic);
  const queue = vhost.queues.get(queueName);
  const before = queue?.group;
  const { ordered = (before ?? GROUP_DEFAULTS).ordered, retries = (before ?? GROUP_DEFAULTS).retries } = changes;
  requireWhole("a consumer group's retries", retries, 0, RETRIES_MAX);

  if (!before) keepQueue(edit, caller, queueName, false);
  keepQueue(edit, caller, deadLetterQueueOf(queueName), !queue);
  const bound = queue ? bindingsFrom(topic, queue) : [];
  if (changes.tags || bound.length === 0) bindOnly(edit, source, queueName, bound, keysFor(changes.tags ?? []));

  // A queue that was bound has had the retained messages already.
  const fills = !before && bound.length === 0 && changes.from !== 'now';
  const fillsBelow = fills
    ? startFilling(edit.attempt, source.topic, queue?.id ?? newQueueId(edit))
    : before?.fillsBelow;
  if (before?.ordered !== ordered || before.retries !== retries)
    edit.put(CONSUMER_GROUPS.entry(vhost.name, queueName, { topic, name, ordered, retries, fillsBelow }));
  return !before;
}

export function deleteGroup(edit: Edit, caller: Caller, topic: string, name: string): void {
  caller.rights.require('configure', queueNamed(groupQueueOf(topic, name)));
  dropGroup(edit, requireGroup(edit.topology.vhost(caller.vhost), topic, name));
}

export function deleteTopicAndGroups(edit: Edit, { rights, vhost }: Caller, name: string): void {
  rights.require('configure', exchange(name));
  const topic = requireTopic(edit.topology.vhost(vhost), name);
  for (const queue of groupsIn(topic.vhost).get(name) ?? []) {
    rights.require('configure', queue);
    dropGroup(edit, queue);
  }
  edit.dropExchange(topic);
  edit.dropUnbound();
}

export function requireGroup(vhost: Vhost, topic: string, name: string): GroupQueue {
  const queue = vhost.queues.get(groupQueueOf(topic, name));
  if (isGroup(queue)) return queue;
  requireTopic(vhost, topic);
  throw new Refusal('not-found', `topic ${quote(topic)} has no consumer group ${quote(name)}: create it first`);
}

export function isAsAsked(queue: Queue | undefined, { tags, ordered, retries }: GroupChanges): boolean {
  if (!isGroup(queue)) return false;
  const { group } = queue;
  if ((ordered ?? group.ordered) !== group.ordered || (retries ?? group.retries) !== group.retries) return false;
  if (!tags) return true;
  const [wanted, bound] = [keysFor(tags), keysOf(queue)];
  return wanted.length === bound.length && wanted.every((key, index) => key === bound[index]);
}

export function tagsOf(queue: GroupQueue): string[] {
  const keys = keysOf(queue);
  return keys.includes(EVERY_TAG) ? [] : keys;
}

/** One that exists keeps its arguments, and is refused unless it lasts. */
function keepQueue(edit: Edit, caller: Caller, name: string, isSecond: boolean): void {
  const args = edit.topology.vhost(caller.vhost).queues.get(name)?.definition.arguments ?? Table.EMPTY;
  declareQueue(edit, caller, { ...QUEUE, name, arguments: args }, isSecond);
}

function dropGroup(edit: Edit, queue: Queue): void {
  const deadLetters = queue.vhost.queues.get(deadLetterQueueOf(queue.name));
  edit.dropQueue(queue);
  if (deadLetters) edit.dropQueue(deadLetters);
  edit.dropUnbound();
}

function bindingsFrom(topic: string, { inbound }: Queue): Binding[] {
  return [...inbound].filter(({ source }) => source.name === topic);
}

function keysOf(queue: GroupQueue): string[] {
  return [...new Set(bindingsFrom(queue.group.topic, queue).map(({ routingKey }) => routingKey))].sort();
}

function keysFor(tags: readonly string[]): string[] {
  const keys = checkTags(tags);
  return keys.length === 0 ? [EVERY_TAG] : keys;
}

function bindOnly(edit: Edit, topic: TopicExchange, destination: string, bound: Binding[], keys: string[]): void {
  for (const binding of bound) if (!keys.includes(binding.routingKey)) edit.dropBinding(binding);
  const ends = { vhost: topic.vhost.name, source: topic.name, destinationKind: 'queue', destination } as const;
  for (const routingKey of keys) {
    if (bound.some((binding) => binding.routingKey === routingKey)) continue;
    edit.put({ kind: 'binding', ...ends, routingKey, arguments: Table.EMPTY });
  }
}
