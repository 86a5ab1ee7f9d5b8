/* Nothing is auto-deleted here: clients did not leave, their node did, and they will want their messages when they are back. */
import { activateNext } from './consumer-commands.ts';
import type { Edit } from './edit.ts';
import { noteUse } from './queue-use.ts';

/** Clears away the consumers and exclusive queues of nodes that have ended. */
export function clearAfterEndedNodes(edit: Edit): void {
  const { nodes } = edit.attempt.view;
  for (const queue of edit.topology.queues.values()) {
    const { owner } = queue.definition;
    if (owner && !nodes.has(owner.node)) {
      edit.dropQueue(queue);
      continue;
    }
    const consumers = [...queue.consumers.values()];
    const staying = consumers.filter(({ node }) => nodes.has(node));
    if (staying.length === consumers.length) continue;
    for (const consumer of consumers) if (!nodes.has(consumer.node)) edit.drop(consumer);
    if (staying.length === 0) noteUse(edit.attempt, queue);
    else if (!staying.some(({ active }) => active)) activateNext(edit, queue, staying);
  }
}

/** If no other node is running, clears away what should not outlast such a time. */
export function clearAtStart(edit: Edit): void {
  if (edit.attempt.view.nodes.size > 1) return;
  for (const vhost of edit.topology.vhosts.values()) {
    for (const exchange of vhost.exchanges.values()) if (!exchange.definition.durable) edit.dropExchange(exchange);
    for (const queue of vhost.queues.values()) {
      // Nobody could use it meanwhile.
      if (queue.definition.durable) noteUse(edit.attempt, queue);
      else edit.dropQueue(queue);
    }
  }
}
