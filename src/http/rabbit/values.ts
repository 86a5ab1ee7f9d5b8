/* Names and values as RabbitMQ writes them. */
import { isUtf8 } from 'node:buffer';
import { hostname } from 'node:os';
import type { Totals } from '../../core/control/types.ts';
import type { Field, Table } from '../../core/message/table.ts';

/** The release whose behaviour Tarry follows. Frameworks choose their features by it. */
const RABBITMQ_VERSION = '4.2.5';

export const NODE_NAME: string = `tarry@${hostname()}`;

export function versions(own: string): object {
  return { rabbitmq_version: RABBITMQ_VERSION, product_name: 'Tarry', product_version: own };
}

export function exchangeNamed(name: string): string {
  return name === 'amq.default' ? '' : name;
}

export function messageCounts(queues: readonly Pick<Totals, 'ready' | 'leased'>[]): object {
  const ready = queues.reduce((sum, queue) => sum + queue.ready, 0);
  const leased = queues.reduce((sum, queue) => sum + queue.leased, 0);
  return { messages: ready + leased, messages_ready: ready, messages_unacknowledged: leased };
}

/** Unlike in `/v1`, types that JSON lacks are lost: tools expect the time in an `x-death` to be a bare number. */
export function plainTable(table: Table): Record<string, unknown> {
  return Object.fromEntries(Array.from(table, ([name, value]) => [name, plainField(value)]));
}

function plainField(item: Field): unknown {
  switch (item.type) {
    case 'table':
      return plainTable(item.value);
    case 'array':
      return item.value.map(plainField);
    case 'decimal':
      return item.value / 10 ** item.places;
    case 'bytes':
      return plainBytes(item.value);
    case 'text':
      return item.exact ? plainBytes(item.exact) : item.value;
    default:
      return item.value;
  }
}

function plainBytes(bytes: Buffer): string {
  return isUtf8(bytes) ? bytes.toString() : `Not UTF-8, base64 is: ${bytes.toString('base64')}`;
}
