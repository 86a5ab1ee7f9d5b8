/* What both a queue's arguments and a policy can set. An argument has the name of the policy's key, after `x-`. */
import { TTL_MS_MAX } from '../limits.ts';
import type { Arguments } from './arguments.ts';
import { type RetryRules, retryRulesOf } from './retry-rules.ts';

export type Prefix = 'x-' | '';

/** Undefined where it is not set. */
export interface QueueSettings {
  readonly ttlMs?: number | undefined;
  readonly expiresMs?: number | undefined;
  readonly lengthMax?: number | undefined;
  readonly bodyBytesMax?: number | undefined;
  readonly overflow?: 'drop-head' | 'reject-publish' | 'reject-publish-dlx' | undefined;
  readonly deadLetterExchange?: string | undefined;
  readonly deadLetterRoutingKey?: string | undefined;
  /** Negative for none. */
  readonly deliveryLimit?: number | undefined;
  readonly retry?: RetryRules | undefined;
}

export function queueSettingsOf(args: Arguments, prefix: Prefix): QueueSettings {
  checkInert(args, prefix);
  return {
    ttlMs: args.integer(`${prefix}message-ttl`, 0, TTL_MS_MAX),
    expiresMs: args.integer(`${prefix}expires`, 1, TTL_MS_MAX),
    lengthMax: args.integer(`${prefix}max-length`, 0),
    bodyBytesMax: args.integer(`${prefix}max-length-bytes`, 0),
    overflow: args.choice(`${prefix}overflow`, ['drop-head', 'reject-publish', 'reject-publish-dlx']),
    deadLetterExchange: args.name(`${prefix}dead-letter-exchange`),
    deadLetterRoutingKey: args.name(`${prefix}dead-letter-routing-key`),
    deliveryLimit: args.integer(`${prefix}delivery-limit`, Number.NEGATIVE_INFINITY),
    retry: retryRulesOf(args, prefix),
  };
}

/** These tune RabbitMQ's storage and replication. They are checked as it checks them, and have no effect. */
function checkInert(args: Arguments, prefix: Prefix): void {
  args.choice(`${prefix}queue-mode`, ['default', 'lazy']);
  args.integer(`${prefix}queue-version`, 1, 2);
  args.choice(`${prefix}queue-leader-locator`, ['client-local', 'balanced', 'random', 'least-leaders']);
  args.choice(`${prefix}dead-letter-strategy`, ['at-most-once', 'at-least-once']);
  args.integer(prefix ? 'x-quorum-initial-group-size' : 'target-group-size', 1);
  args.integer(`${prefix}max-in-memory-length`, 0);
  args.integer(`${prefix}max-in-memory-bytes`, 0);
}
