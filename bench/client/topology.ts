import { type Fields, Table } from '../../src/core/message/table.ts';
import type { Route } from '../delay-methods.ts';
import type { Connection } from './connection.ts';

const DURABLE = { passive: false, durable: true, autoDelete: false, noWait: false } as const;

export async function declareRoute(connection: Connection, { queue, waitingQueue, exchange }: Route): Promise<void> {
  await declareQueue(connection, queue);
  if (waitingQueue) await declareQueue(connection, waitingQueue);
  if (!exchange) return;
  const { name, type } = exchange;
  await connection.call(
    {
      name: 'exchange.declare',
      exchange: name,
      type,
      ...DURABLE,
      internal: false,
      arguments: Table.of(exchange.arguments),
    },
    'exchange.declare-ok',
  );
  await connection.call(
    {
      name: 'queue.bind',
      queue: queue.name,
      exchange: name,
      routingKey: queue.name,
      noWait: false,
      arguments: Table.EMPTY,
    },
    'queue.bind-ok',
  );
}

/** Deleting what is missing succeeds, so this also clears a route that was only partly declared. */
export async function deleteRoute(connection: Connection, { queue, waitingQueue, exchange }: Route): Promise<void> {
  const always = { ifUnused: false, noWait: false };
  for (const { name } of waitingQueue ? [waitingQueue, queue] : [queue]) {
    await connection.call({ name: 'queue.delete', queue: name, ifEmpty: false, ...always }, 'queue.delete-ok');
  }
  if (exchange)
    await connection.call({ name: 'exchange.delete', exchange: exchange.name, ...always }, 'exchange.delete-ok');
}

/** AMQP can count pending messages only if they wait in a queue. */
export async function countWaiting(connection: Connection, { waitingQueue }: Route): Promise<number | undefined> {
  return waitingQueue && declareQueue(connection, waitingQueue);
}

/** Returns the number of ready messages. */
async function declareQueue(connection: Connection, queue: { name: string; arguments: Fields }): Promise<number> {
  const reply = await connection.call(
    { name: 'queue.declare', queue: queue.name, ...DURABLE, exclusive: false, arguments: Table.of(queue.arguments) },
    'queue.declare-ok',
  );
  return reply.messageCount;
}
