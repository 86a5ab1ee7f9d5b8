import { Refusal } from '../errors.ts';
import type { QueueId } from '../message/entry.ts';
import { describe } from './arguments.ts';
import type { ConsumerDefinition, ConsumerLabels } from './definitions.ts';
import { type Caller, type Edit, requireQueue } from './edit.ts';
import { noteUse } from './queue-use.ts';
import type { Queue } from './topology.ts';

export interface ConsumerOptions extends ConsumerLabels {
  readonly queue: string;
  readonly exclusive: boolean;
  readonly priority: number;
}

export function addConsumer(edit: Edit, caller: Caller, options: ConsumerOptions): ConsumerDefinition {
  const queue = requireQueue(edit.topology, caller, options.queue);
  const { singleActiveConsumer, type } = queue.rules;
  // As in RabbitMQ, a quorum queue takes no notice of this flag.
  const exclusive = options.exclusive && type === 'classic';
  const [oldest] = queue.consumers.values();
  const subject = describe('queue', queue.definition);
  if (exclusive && singleActiveConsumer) {
    throw new Refusal('access-refused', `${subject} has a single active consumer, so none may be exclusive`);
  }
  if (oldest && (oldest.exclusive || exclusive)) throw new Refusal('access-refused', `${subject} in exclusive use`);
  const current = singleActiveConsumer ? [...queue.consumers.values()].find(({ active }) => active) : undefined;
  const takesOver = current !== undefined && type === 'quorum' && options.priority > current.priority;
  if (takesOver) edit.put({ ...current, active: false });
  const since = edit.topology.version + 1;
  const { tag, noAck, prefetch, channel, connection } = options;
  const definition: ConsumerDefinition = {
    kind: 'consumer',
    ...{ user: caller.rights.user, tag, noAck, prefetch, channel, connection },
    id: `c${since}`,
    queue: queue.id,
    node: caller.owner.node,
    exclusive,
    priority: options.priority,
    active: !current || takesOver,
    since,
  };
  edit.put(definition);
  return definition;
}

export function removeConsumer(edit: Edit, { id, queue: queueId }: { id: string; queue: QueueId }): void {
  const queue = edit.topology.queues.get(queueId);
  const leaving = queue?.consumers.get(id);
  if (!queue || !leaving) return;
  if (queue.consumers.size === 1 && queue.definition.autoDelete) {
    edit.dropQueue(queue);
    edit.dropUnbound();
    return;
  }
  edit.drop(leaving);
  if (queue.consumers.size === 1) noteUse(edit.attempt, queue);
  else if (queue.rules.singleActiveConsumer) {
    activateNext(
      edit,
      queue,
      [...queue.consumers.values()].filter((consumer) => consumer !== leaving),
    );
  }
}

/** `staying` must not be empty. */
export function activateNext(edit: Edit, { rules }: Queue, staying: readonly ConsumerDefinition[]): void {
  const waiting = rules.type === 'quorum' ? staying.toSorted((a, b) => b.priority - a.priority) : staying;
  // One that is already active is stored again, which wakes it: it may have been waiting for the leaver to finish.
  const next = waiting.find(({ active }) => active) ?? (waiting[0] as ConsumerDefinition);
  edit.put({ ...next, active: true });
}
