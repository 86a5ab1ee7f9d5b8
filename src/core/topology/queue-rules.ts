import { Refusal } from '../errors.ts';
import { TTL_MS_MAX } from '../limits.ts';
import type { Table } from '../message/table.ts';
import { Arguments, describe } from './arguments.ts';
import type { QueueDefinition } from './definitions.ts';
import { RETRY_ARGUMENTS, type RetryRules, retryRulesOf } from './retry-rules.ts';

/** What a queue's arguments mean. A limit that is not set is Infinity. */
export interface QueueRules {
  readonly type: 'classic' | 'quorum';
  readonly ttlMs: number;
  /** How long the queue may go unused. */
  readonly expiresMs: number;
  readonly lengthMax: number;
  readonly bodyBytesMax: number;
  /** Whether either of the two limits above is set. */
  readonly limited: boolean;
  readonly overflow: 'drop-head' | 'reject-publish' | 'reject-publish-dlx';
  readonly deadLetter: { readonly exchange: string; readonly routingKey: string | undefined } | undefined;
  readonly priorityMax: number;
  readonly singleActiveConsumer: boolean;
  /** How many times a message may come back. */
  readonly deliveryLimit: number;
  /** The owner never asked for this limit, so what reaches it must not be dropped. */
  readonly deliveryLimitIsDefault: boolean;
  readonly retry: RetryRules;
}

const NONE = Number.POSITIVE_INFINITY;
const QUORUM_DELIVERY_LIMIT = 20;

const SHARED = [
  'x-message-ttl',
  'x-expires',
  'x-max-length',
  'x-max-length-bytes',
  'x-overflow',
  'x-dead-letter-exchange',
  'x-dead-letter-routing-key',
  'x-single-active-consumer',
  'x-queue-leader-locator',
  ...RETRY_ARGUMENTS,
];
const CLASSIC_ONLY = ['x-max-priority', 'x-queue-mode', 'x-queue-version', 'x-queue-master-locator'];
const QUORUM_ONLY = [
  'x-delivery-limit',
  'x-dead-letter-strategy',
  'x-quorum-initial-group-size',
  'x-max-in-memory-length',
  'x-max-in-memory-bytes',
];
const STREAM_ONLY = ['x-max-age', 'x-stream-max-segment-size-bytes', 'x-initial-cluster-size'];

/** The arguments that a redeclaration must repeat. */
export const COMPARED_ARGUMENTS: Record<QueueRules['type'], readonly string[]> = {
  classic: [...SHARED, ...CLASSIC_ONLY],
  quorum: [...SHARED, ...QUORUM_ONLY],
};

export function queueTypeOf(table: Table, subject: string): QueueRules['type'] {
  return new Arguments(table, subject).choice('x-queue-type', ['classic', 'quorum']) ?? 'classic';
}

export function queueRulesOf(definition: QueueDefinition): QueueRules {
  const subject = describe('queue', definition);
  const args = new Arguments(definition.arguments, subject);
  const type = queueTypeOf(definition.arguments, subject);
  if (type === 'quorum') checkQuorum(definition, args);
  else args.forbid(QUORUM_ONLY, 'it needs x-queue-type quorum');
  args.forbid(STREAM_ONLY, 'it is for streams, which are not supported');
  checkInert(args);

  const exchange = args.name('x-dead-letter-exchange');
  const routingKey = args.name('x-dead-letter-routing-key');
  if (exchange === undefined && routingKey !== undefined) {
    throw args.invalid('x-dead-letter-routing-key', 'it needs x-dead-letter-exchange');
  }
  const lengthMax = args.integer('x-max-length', 0) ?? NONE;
  const bodyBytesMax = args.integer('x-max-length-bytes', 0) ?? NONE;
  const deliveryLimit = args.integer('x-delivery-limit', Number.NEGATIVE_INFINITY);
  const limitOrDefault = deliveryLimit ?? (type === 'quorum' ? QUORUM_DELIVERY_LIMIT : NONE);
  return {
    type,
    ttlMs: args.integer('x-message-ttl', 0, TTL_MS_MAX) ?? NONE,
    expiresMs: args.integer('x-expires', 1, TTL_MS_MAX) ?? NONE,
    lengthMax,
    bodyBytesMax,
    limited: lengthMax !== NONE || bodyBytesMax !== NONE,
    overflow: args.choice('x-overflow', ['drop-head', 'reject-publish', 'reject-publish-dlx']) ?? 'drop-head',
    deadLetter: exchange === undefined ? undefined : { exchange, routingKey },
    priorityMax: args.integer('x-max-priority', 0, 255) ?? 0,
    singleActiveConsumer: args.boolean('x-single-active-consumer') ?? false,
    deliveryLimit: limitOrDefault < 0 ? NONE : limitOrDefault,
    deliveryLimitIsDefault: deliveryLimit === undefined,
    retry: retryRulesOf(definition.arguments, args),
  };
}

/** A message's rank in a queue. A quorum queue has two: up to 4 is normal, and 5 or more is high. */
export function priorityIn(rules: QueueRules, priority: number | undefined = 0): number {
  return rules.type === 'quorum' ? Number(priority > 4) : Math.min(priority, rules.priorityMax);
}

function checkQuorum(definition: QueueDefinition, args: Arguments): void {
  args.forbid(CLASSIC_ONLY, 'a quorum queue does not take it');
  const property =
    (definition.owner && 'exclusive') ||
    (definition.autoDelete && 'auto-delete') ||
    (!definition.durable && 'non-durable');
  if (property) {
    throw new Refusal('invalid-argument', `invalid property '${property}' for quorum ${describe('queue', definition)}`);
  }
}

/** These tune RabbitMQ's storage and replication. They are checked as it checks them, and have no effect. */
function checkInert(args: Arguments): void {
  args.choice('x-queue-mode', ['default', 'lazy']);
  args.integer('x-queue-version', 1, 2);
  args.choice('x-queue-leader-locator', ['client-local', 'balanced', 'random', 'least-leaders']);
  args.choice('x-dead-letter-strategy', ['at-most-once', 'at-least-once']);
  args.integer('x-quorum-initial-group-size', 1);
  args.integer('x-max-in-memory-length', 0);
  args.integer('x-max-in-memory-bytes', 0);
}
