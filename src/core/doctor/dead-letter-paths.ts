/* Where a queue's dead letters would go, as far as the topology tells without a message to look at. */
import { newContent } from '../message/content.ts';
import { JUST_PUBLISHED } from '../message/journey.ts';
import { Properties } from '../message/properties.ts';
import { route } from '../routing/route.ts';
import { isTopic } from '../topology/topic-rules.ts';
import type { Exchange, Queue } from '../topology/topology.ts';

/** How many hops of one queue's dead letters are followed. A longer cycle is still noticed when it parks a message. */
const HOPS_MAX = 64;

export function deadLetterExchangeOf({ rules: { deadLetter }, vhost }: Queue): Exchange | undefined {
  return deadLetter && vhost.exchanges.get(deadLetter.exchange);
}

/** What lies beyond an exchange, whatever the routing key. */
export interface Outlook {
  readonly isBound: boolean;
  /** Those that bindings lead to. */
  readonly queues: ReadonlySet<Queue>;
  readonly readsHeaders: boolean;
  /** A topic takes every message. */
  readonly hasTopic: boolean;
}

export function outlookFrom(exchange: Exchange): Outlook {
  const onward = new Set([exchange]);
  const queues = new Set<Queue>();
  for (const { bindings, rules, vhost } of onward) {
    for (const { destination } of bindings.values()) {
      if (destination.kind === 'queue') queues.add(destination);
      else onward.add(destination);
    }
    const alternate = rules.alternate === undefined ? undefined : vhost.exchanges.get(rules.alternate);
    if (alternate) onward.add(alternate);
  }
  const isBound = exchange.name === '' || queues.size > 0;
  const readsHeaders = [...onward].some(({ rules }) => rules.match === 'headers');
  return { isBound, queues, readsHeaders, hasTopic: [...onward].some(isTopic) };
}

/** True only if it is certain. `exchange` is the queue's dead-letter exchange. */
export function routesNowhere(queue: Queue, exchange: Exchange, { isBound, readsHeaders, hasTopic }: Outlook): boolean {
  if (hasTopic) return false;
  if (!isBound) return true;
  if (readsHeaders) return false;
  return deadLetterKeysOf(queue)?.every((key) => reached(exchange, key).length === 0) ?? false;
}

/** The queues that the dead letters of these may reach. */
export function deadLetterTargets(sources: Iterable<Queue>): Set<Queue> {
  // Thousands of queues may share one exchange, so each is followed once. Undefined stands for any key.
  const keysAt = new Map<Exchange, Set<string | undefined>>();
  for (const source of sources) {
    const exchange = deadLetterExchangeOf(source);
    if (!exchange) continue;
    const keys = keysAt.get(exchange) ?? new Set();
    for (const key of deadLetterKeysOf(source) ?? [undefined])
      keys.add(exchange.rules.match === 'fanout' ? undefined : key);
    keysAt.set(exchange, keys);
  }
  const targets = new Set<Queue>();
  for (const [exchange, keys] of keysAt) {
    const { queues, readsHeaders } = outlookFrom(exchange);
    for (const key of readsHeaders ? [undefined] : keys) {
      for (const queue of key === undefined ? queues : reached(exchange, key)) targets.add(queue);
    }
  }
  return targets;
}

/** The routing keys that its dead letters can have, if the topology tells. */
function deadLetterKeysOf(queue: Queue): string[] | undefined {
  const fixed = queue.rules.deadLetter?.routingKey;
  if (fixed !== undefined) return [fixed];
  const inbound = [...queue.inbound];
  if (inbound.some(({ source }) => source.rules.match !== 'direct')) return undefined;
  return [queue.name, ...inbound.map(({ routingKey }) => routingKey)];
}

/** Whether a message that nobody consumes would expire its way back. A retry loop has a queue with no TTL in it. */
export function expiresInCycle(start: Queue): boolean {
  // A topic's pattern matches itself, and so stands in for the keys that it lets in.
  const keys = Array.from(start.inbound, ({ source: { rules }, routingKey }) =>
    rules.match === 'direct' || rules.match === 'topic' ? routingKey : start.name,
  );
  const hops = (keys.length > 0 ? keys : [start.name]).map((key) => ({ queue: start, key }));
  for (const [index, { queue, key: arrivedWith }] of hops.entries()) {
    if (index === HOPS_MAX) break;
    const exchange = deadLetterExchangeOf(queue);
    if (!exchange || !Number.isFinite(queue.rules.ttlMs)) continue;
    const key = queue.rules.deadLetter?.routingKey ?? arrivedWith;
    for (const next of reached(exchange, key)) {
      if (next === start) return true;
      if (hops.length < HOPS_MAX && Number.isFinite(next.rules.ttlMs)) hops.push({ queue: next, key });
    }
  }
  return false;
}

function reached(exchange: Exchange, routingKey: string): readonly Queue[] {
  const parts = { exchange: exchange.name, routingKey, properties: Properties.NONE, body: Buffer.alloc(0) };
  return route(exchange, { content: newContent(parts), journey: JUST_PUBLISHED }, () => false).queues;
}
