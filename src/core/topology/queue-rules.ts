import { Refusal } from '../errors.ts';
import type { Table } from '../message/table.ts';
import { Arguments, describe } from './arguments.ts';
import type { QueueDefinition } from './definitions.ts';
import { type QueueSettings, queueSettingsOf } from './queue-settings.ts';
import { RETRY_ARGUMENTS, type RetryRules } from './retry-rules.ts';

/** What a queue's arguments and its policy mean. A limit that is not set is Infinity. */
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
  /** The owner never asked for this limit, or RabbitMQ would not apply it, so what reaches it must not be dropped. */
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

/** As in RabbitMQ, the lower of two numbers holds, and otherwise the argument, but for a quorum queue's overflow. */
export function queueRulesOf(definition: QueueDefinition, policy: QueueSettings = {}): QueueRules {
  const subject = describe('queue', definition);
  const args = new Arguments(definition.arguments, subject);
  const type = queueTypeOf(definition.arguments, subject);
  if (type === 'quorum') checkQuorum(definition, args);
  else args.forbid(QUORUM_ONLY, 'it needs x-queue-type quorum');
  args.forbid(STREAM_ONLY, 'it is for streams, which are not supported');

  const own = queueSettingsOf(args, 'x-');
  if (own.deadLetterExchange === undefined && own.deadLetterRoutingKey !== undefined) {
    throw args.invalid('x-dead-letter-routing-key', 'it needs x-dead-letter-exchange');
  }
  const lower = (what: 'ttlMs' | 'expiresMs' | 'lengthMax' | 'bodyBytesMax'): number =>
    Math.min(own[what] ?? NONE, policy[what] ?? NONE);
  const exchange = own.deadLetterExchange ?? policy.deadLetterExchange;
  const routingKey = own.deadLetterRoutingKey ?? policy.deadLetterRoutingKey;
  const overflow = type === 'quorum' ? (policy.overflow ?? own.overflow) : (own.overflow ?? policy.overflow);
  const deliveryLimits = [own.deliveryLimit, policy.deliveryLimit].filter((limit) => limit !== undefined);
  const isDefault = type === 'quorum' && deliveryLimits.length === 0;
  return {
    type,
    ttlMs: lower('ttlMs'),
    expiresMs: lower('expiresMs'),
    lengthMax: lower('lengthMax'),
    bodyBytesMax: lower('bodyBytesMax'),
    limited: lower('lengthMax') !== NONE || lower('bodyBytesMax') !== NONE,
    overflow: overflow ?? 'drop-head',
    deadLetter: exchange === undefined ? undefined : { exchange, routingKey },
    priorityMax: args.integer('x-max-priority', 0, 255) ?? 0,
    singleActiveConsumer: args.boolean('x-single-active-consumer') ?? false,
    deliveryLimit: isDefault ? QUORUM_DELIVERY_LIMIT : Math.min(...deliveryLimits.filter((limit) => limit >= 0)),
    deliveryLimitIsDefault: isDefault || type === 'classic',
    retry: {
      delays: own.retry?.delays ?? policy.retry?.delays,
      delayed: (args.get('x-delayed-retry-type') ? own : policy).retry?.delayed,
    },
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
