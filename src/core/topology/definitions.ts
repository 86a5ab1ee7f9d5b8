/* The topology as it is stored: plain records, each under a key of its own. */
import { createHash } from 'node:crypto';
import type { NodeId, QueueId } from '../message/entry.ts';
import { Table } from '../message/table.ts';
import type { Registration } from './registry.ts';

export interface ExchangeDefinition {
  readonly kind: 'exchange';
  readonly vhost: string;
  readonly name: string;
  readonly type: string;
  readonly durable: boolean;
  readonly autoDelete: boolean;
  readonly internal: boolean;
  readonly arguments: Table;
}

/** A connection, named so that other nodes can tell whose it is. */
export interface Owner {
  readonly node: NodeId;
  readonly session: number;
}

export interface QueueDefinition {
  readonly kind: 'queue';
  readonly vhost: string;
  readonly name: string;
  readonly id: QueueId;
  readonly durable: boolean;
  readonly autoDelete: boolean;
  /** Set for an exclusive queue. */
  readonly owner?: Owner | undefined;
  readonly arguments: Table;
}

export interface BindingDefinition {
  readonly kind: 'binding';
  readonly vhost: string;
  readonly source: string;
  readonly destinationKind: 'queue' | 'exchange';
  readonly destination: string;
  readonly routingKey: string;
  readonly arguments: Table;
}

/** What tells an operator whose a consumer is. No rule depends on it. */
export interface ConsumerLabels {
  readonly tag?: string | undefined;
  readonly noAck?: boolean | undefined;
  readonly prefetch?: number | undefined;
  readonly channel?: number | undefined;
  /** Its name. */
  readonly connection?: string | undefined;
}

/** Consumers are stored because auto-delete, expiry and exclusivity depend on those of every node. */
export interface ConsumerDefinition extends ConsumerLabels {
  readonly kind: 'consumer';
  readonly user?: string | undefined;
  readonly id: string;
  readonly queue: QueueId;
  readonly node: NodeId;
  readonly exclusive: boolean;
  /** Set if it is a sink, for which those of other nodes stand by. */
  readonly sink?: true | undefined;
  readonly priority: number;
  /** False while it waits behind a single active consumer. */
  readonly active: boolean;
  /** The topology version when it came, which orders a queue's consumers. */
  readonly since: number;
}

export type Definition = ExchangeDefinition | QueueDefinition | BindingDefinition | ConsumerDefinition | Registration;

export function keyOf(definition: Definition): string {
  switch (definition.kind) {
    case 'consumer':
      return JSON.stringify([definition.kind, definition.id]);
    case 'registration':
      return JSON.stringify([definition.kind, definition.register, definition.vhost, definition.name]);
    case 'binding': {
      const { kind, vhost, source, destinationKind, destination, routingKey } = definition;
      const identity = definition.arguments.identity();
      const digest = identity && createHash('sha256').update(identity).digest('base64url');
      return JSON.stringify([kind, vhost, source, destinationKind, destination, routingKey, digest]);
    }
    default:
      return JSON.stringify([definition.kind, definition.vhost, definition.name]);
  }
}

export function encodeDefinition(definition: Definition): string {
  if (!('arguments' in definition)) return JSON.stringify(definition);
  return JSON.stringify({ ...definition, arguments: definition.arguments.bytes.toString('base64') });
}

export function decodeDefinition(text: string): Definition {
  const stored = JSON.parse(text);
  if (stored.arguments === undefined) return stored;
  return { ...stored, arguments: stored.arguments ? new Table(Buffer.from(stored.arguments, 'base64')) : Table.EMPTY };
}
