import type { Edit } from './edit.ts';
import { noteUse } from './queue-use.ts';

/**
 * Clears away what should not outlast a time with no node running. Nothing is auto-deleted: clients did not leave,
 * the broker did, and they will want their messages when they are back.
 */
export function clearAfterRestart(edit: Edit): void {
  for (const vhost of edit.topology.vhosts.values()) {
    for (const exchange of vhost.exchanges.values()) if (!exchange.definition.durable) edit.dropExchange(exchange);
    for (const queue of vhost.queues.values()) {
      if (!queue.definition.durable) {
        edit.dropQueue(queue);
        continue;
      }
      for (const consumer of queue.consumers.values()) edit.drop(consumer);
      // Nobody could use it while the broker was down.
      noteUse(edit.attempt, queue);
    }
  }
}
