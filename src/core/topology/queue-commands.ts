import { Refusal } from '../errors.ts';
import type { QueueId } from '../message/entry.ts';
import type { Table } from '../message/table.ts';
import { describe, requireSame, requireSameArguments } from './arguments.ts';
import type { QueueDefinition } from './definitions.ts';
import { type Caller, type Edit, findQueue, isOwnedBy, refuseReservedName, requireQueue } from './edit.ts';
import { policyFor } from './policy.ts';
import { requireRoomForName } from './policy-budget.ts';
import { COMPARED_ARGUMENTS, queueRulesOf, queueTypeOf } from './queue-rules.ts';
import { forgetUse, hasExpired, noteUse } from './queue-use.ts';
import type { Queue } from './topology.ts';
import { limitOf } from './vhost-rules.ts';

export interface QueueOptions {
  readonly name: string;
  /** The broker made the name up, so it may have a reserved prefix. */
  readonly serverNamed: boolean;
  readonly durable: boolean;
  readonly exclusive: boolean;
  readonly autoDelete: boolean;
  readonly arguments: Table;
}

export interface QueueStatus {
  readonly ready: number;
  readonly consumers: number;
}

export const newQueueId = ({ topology }: Edit): QueueId => `q${topology.version + 1}`;

/** `isSecond` says that this edit has made a queue already. */
export function declareQueue(edit: Edit, caller: Caller, options: QueueOptions, isSecond = false): QueueStatus {
  const definition: QueueDefinition = {
    kind: 'queue',
    vhost: caller.vhost,
    name: options.name,
    id: newQueueId(edit) + (isSecond ? 'b' : ''),
    // An exclusive queue ends with its connection, whatever was asked for.
    durable: options.durable && !options.exclusive,
    autoDelete: options.autoDelete,
    owner: options.exclusive ? caller.owner : undefined,
    arguments: options.arguments,
  };
  if (!options.serverNamed) refuseReservedName('queue', options.name);
  const queue = findQueue(edit.topology, caller, options.name);
  if (queue) {
    requireEquivalent(definition, queue);
    return use(edit, queue);
  }
  const { queues, policies } = edit.topology.vhost(caller.vhost);
  const rules = queueRulesOf(definition, policyFor(policies, definition)?.settings);
  if (options.serverNamed && rules.type === 'quorum')
    throw new Refusal('invalid-argument', 'a quorum queue needs a name');
  const limit = limitOf(edit.topology.registry, caller.vhost, 'queues');
  if (queues.size + Number(isSecond) >= limit) {
    const why = `queue limit in vhost '${caller.vhost}' (${limit}) is reached; delete a queue, or raise the limit`;
    throw new Refusal('limit-exceeded', `cannot declare queue '${options.name}': ${why}`);
  }
  requireRoomForName(edit.topology.vhost(caller.vhost), options.name);
  edit.put(definition);
  noteUse(edit.attempt, { id: definition.id, rules });
  return { ready: 0, consumers: 0 };
}

export function checkQueue(edit: Edit, caller: Caller, name: string): QueueStatus {
  return use(edit, requireQueue(edit.topology, caller, name));
}

/** Returns how many ready messages went. */
export function purgeQueue(edit: Edit, caller: Caller, name: string): number {
  const queue = requireQueue(edit.topology, caller, name);
  edit.attempt.changes.purged.push(queue.id);
  edit.endFilling(queue);
  return edit.attempt.queue(queue.id).count;
}

export interface DeleteQueueOptions {
  readonly name: string;
  readonly ifUnused: boolean;
  readonly ifEmpty: boolean;
}

/** Returns how many ready messages went. */
export function deleteQueue(edit: Edit, caller: Caller, { name, ifUnused, ifEmpty }: DeleteQueueOptions): number {
  const queue = findQueue(edit.topology, caller, name);
  if (!queue) return 0;
  const { count } = edit.attempt.queue(queue.id);
  const subject = describe('queue', queue.definition);
  if (ifEmpty && count > 0) throw new Refusal('conflict', `${subject} not empty`);
  if (ifUnused && queue.consumers.size > 0) throw new Refusal('conflict', `${subject} in use`);
  edit.dropQueue(queue);
  edit.dropUnbound();
  return count;
}

export function deleteExclusiveQueues(edit: Edit, caller: Caller): void {
  for (const queue of edit.topology.vhost(caller.vhost).queues.values()) {
    if (isOwnedBy(queue, caller.owner)) edit.dropQueue(queue);
  }
  edit.dropUnbound();
}

/** Returns the queue if it was deleted, with the number of ready messages that went with it. */
export function deleteIfExpired(
  edit: Edit,
  id: QueueId,
  isAwaited: (queue: Queue) => boolean,
): { queue: Queue; ready: number } | undefined {
  const queue = edit.topology.queues.get(id);
  if (!queue) return undefined;
  // Its last consumer sets a new deadline on leaving.
  if (queue.consumers.size > 0) forgetUse(edit.attempt, queue);
  else if (isAwaited(queue)) noteUse(edit.attempt, queue);
  else if (hasExpired(edit.attempt, queue)) {
    edit.dropQueue(queue);
    edit.dropUnbound();
    return { queue, ready: edit.attempt.queue(id).count };
  }
  return undefined;
}

function use({ attempt }: Edit, queue: Queue): QueueStatus {
  if (queue.consumers.size === 0) noteUse(attempt, queue);
  return { ready: attempt.queue(queue.id).count, consumers: queue.consumers.size };
}

function requireEquivalent(received: QueueDefinition, { definition: current, rules }: Queue): void {
  const subject = describe('queue', current);
  if (Boolean(received.owner) !== Boolean(current.owner)) {
    throw new Refusal('locked', `${subject} was declared ${current.owner ? 'exclusive' : 'shared'}, and cannot change`);
  }
  requireSame(subject, 'durable', received.durable, current.durable);
  requireSame(subject, 'auto_delete', received.autoDelete, current.autoDelete);
  requireSame(subject, 'x-queue-type', queueTypeOf(received.arguments, subject), rules.type);
  requireSameArguments(subject, COMPARED_ARGUMENTS[rules.type], received.arguments, current.arguments);
}
