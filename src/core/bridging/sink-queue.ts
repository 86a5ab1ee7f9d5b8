/* The rules of a sink's queue. The sink is its exclusive consumer, so one node at a time sends, and in order. */
import type { Broker } from '../broker.ts';
import type { Delivery } from '../consuming/consumer.ts';
import { laneOfMessage } from '../engine/forwarding.ts';
import { wantGroup } from '../engine/groups.ts';
import type { Operation } from '../engine/requests.ts';
import { orRefusal, Refusal } from '../errors.ts';
import type { NodeId } from '../message/entry.ts';
import { FRONT_QUEUE, keyIn, scopedKey } from '../message/labels.ts';
import { Table } from '../message/table.ts';
import { describe } from '../topology/arguments.ts';
import type { ConsumerDefinition, QueueDefinition } from '../topology/definitions.ts';
import type { Edit } from '../topology/edit.ts';
import { requireRoomForName } from '../topology/policy-budget.ts';

/** Declares the queue, unless it exists. One that does keeps its arguments. */
export function keepSinkQueue(edit: Edit, broker: Pick<Broker, 'hasVhost'>, vhost: string, name: string): void {
  if (!broker.hasVhost(vhost)) throw new Refusal('not-found', `vhost '${vhost}' does not exist: create it`);
  const existing = edit.topology.vhost(vhost).queues.get(name)?.definition;
  if (existing) {
    if (existing.durable && !existing.autoDelete) return;
    const why = 'is not durable, or is auto-delete: delete it, or give the sink another name';
    throw new Refusal('conflict', `${describe('queue', existing)} ${why}`);
  }
  if (name !== FRONT_QUEUE) requireRoomForName(edit.topology.vhost(vhost), name);
  const id = `q${edit.topology.version + 1}`;
  const flags = { durable: true, autoDelete: false, arguments: Table.EMPTY };
  edit.put({ kind: 'queue', vhost, name, id, ...flags } satisfies QueueDefinition);
}

/** Undefined while the sink of another node has the queue, or if there is no queue. */
export function claimSinkQueue(edit: Edit, node: NodeId, vhost: string, name: string): ConsumerDefinition | undefined {
  const queue = edit.topology.vhost(vhost).queues.get(name);
  if (!queue) return undefined;
  const [holder] = queue.consumers.values();
  if (holder?.sink) return undefined;
  if (holder) {
    const remedy = 'stop it, because the sink must be the only one';
    throw new Refusal('conflict', `${describe('queue', queue.definition)} has another consumer: ${remedy}`);
  }
  const since = edit.topology.version + 1;
  const definition: ConsumerDefinition = {
    ...{ kind: 'consumer', id: `c${since}`, queue: queue.id, node, since },
    ...{ exclusive: true, priority: 0, active: true, sink: true, tag: `sink ${name}` },
  };
  edit.put(definition);
  return definition;
}

/** Ends the leases of messages that the far side will never take. */
export function parkRefused(
  vhost: string,
  refused: readonly { delivery: Delivery; detail: string }[],
): Operation<void> {
  const keys = refused.map(({ delivery }) => releasedKeyOf(vhost, delivery));
  return {
    bytes: 1024 * refused.length,
    prepare(wants): void {
      for (const key of keys) if (key !== undefined) wants.keys.add(key);
      for (const { delivery } of refused) {
        wantGroup(wants, delivery.lease.entry);
        delivery.lease.vacate();
      }
    },
    decide({ topology, settling }) {
      for (const [index, { delivery, detail }] of refused.entries()) {
        const { entry } = delivery.lease;
        const queue = topology.queues.get(entry.queue);
        // The front's messages are listed under their own exchanges.
        const lane = queue?.name === FRONT_QUEUE ? laneOfMessage(queue.vhost, delivery) : undefined;
        settling.refuse(entry, { detail, lane, key: keys[index] });
      }
      return () => {};
    },
  };
}

/** Scoped. A dead letter has been through another queue since, and a source's unusable item may have any header. */
function releasedKeyOf(vhost: string, { content, journey }: Delivery): string | undefined {
  if (journey.dueAt === undefined || journey.deadLetter) return undefined;
  const key = orRefusal(() => keyIn(content.properties.headers));
  return typeof key === 'string' ? scopedKey(vhost, key) : undefined;
}
