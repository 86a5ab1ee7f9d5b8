import { Refusal } from '../errors.ts';
import type { QueueId } from '../message/entry.ts';
import { describe } from './arguments.ts';
import type { ConsumerDefinition } from './definitions.ts';
import { type Caller, type Edit, requireQueue } from './edit.ts';
import { noteUse } from './queue-use.ts';

export interface ConsumerOptions {
  readonly queue: string;
  readonly exclusive: boolean;
  readonly priority: number;
}

export function addConsumer(edit: Edit, caller: Caller, options: ConsumerOptions): ConsumerDefinition {
  const queue = requireQueue(edit.topology, caller, options.queue);
  const { singleActiveConsumer } = queue.rules;
  const [oldest] = queue.consumers.values();
  const subject = describe('queue', queue.definition);
  if (options.exclusive && singleActiveConsumer) {
    throw new Refusal('access-refused', `${subject} has a single active consumer, so none may be exclusive`);
  }
  if (oldest && (oldest.exclusive || options.exclusive))
    throw new Refusal('access-refused', `${subject} in exclusive use`);
  const since = edit.topology.version + 1;
  const definition: ConsumerDefinition = {
    kind: 'consumer',
    id: `c${since}`,
    queue: queue.id,
    node: caller.owner.node,
    exclusive: options.exclusive,
    priority: options.priority,
    active: !singleActiveConsumer || !oldest,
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
  else if (queue.rules.singleActiveConsumer && leaving.active) {
    const waiting = [...queue.consumers.values()].filter((consumer) => consumer !== leaving);
    if (queue.rules.type === 'quorum') waiting.sort((a, b) => b.priority - a.priority);
    edit.put({ ...(waiting[0] as ConsumerDefinition), active: true });
  }
}
