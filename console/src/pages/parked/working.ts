/* Dead-lettering also serves as a delay, and then leads to a queue whose messages are work, and no failures. */
import type { PeekedMessage, Topology, TopologyQueue } from '../../../../src/client/index.ts';

/** Nobody takes from it, so what leaves it has only waited. */
const isUntended = ({ consumers, leased, rules }: TopologyQueue): boolean =>
  consumers + leased === 0 && rules.retryDelays === undefined;

const isDelay = (queue: TopologyQueue): boolean => queue.rules.ttl !== undefined && isUntended(queue);

/** The queues that are one binding away from a delay's dead-letter exchange, and from no other queue's. */
function fedOnlyByDelays({ queues, exchanges, bindings }: Topology): Set<string> {
  const matches = new Map(exchanges.map(({ name, rules }) => [name, rules.match]));
  // By exchange, and then by routing key, where undefined stands for any: whether all that come that way are delays.
  const ways = new Map<string, Map<string | undefined, boolean>>();
  for (const queue of queues) {
    if (!queue.rules.deadLetter) continue;
    const { exchange, routingKey } = queue.rules.deadLetter;
    const key = exchange === '' || matches.get(exchange) === 'direct' ? routingKey : undefined;
    const keys = ways.get(exchange) ?? new Map<string | undefined, boolean>();
    ways.set(exchange, keys.set(key, keys.get(key) !== false && isDelay(queue)));
  }
  const fed = new Map<string, boolean>();
  const feed = (name: string, byDelays: boolean | undefined): void => {
    if (byDelays !== undefined) fed.set(name, fed.get(name) !== false && byDelays);
  };
  for (const { name } of queues) feed(name, ways.get('')?.get(name));
  for (const { source, destination, routingKey } of bindings) {
    if (destination.kind !== 'queue') continue;
    for (const key of [routingKey, undefined]) feed(destination.name, ways.get(source)?.get(key));
  }
  return new Set([...fed].flatMap(([name, byDelays]) => (byDelays ? [name] : [])));
}

export interface Target extends TopologyQueue {
  /** As far as the topology tells. */
  readonly isWorking: boolean;
}

/** The queues that dead letters can reach. */
export function targetsIn(topology: Topology): Target[] {
  const delayed = fedOnlyByDelays(topology);
  return topology.queues
    .filter(({ deadLetterTarget }) => deadLetterTarget)
    .map((queue) => ({
      ...queue,
      isWorking: !isUntended(queue) || queue.rules.deadLetter !== undefined || delayed.has(queue.name),
    }));
}

/** A TTL may also be the message's own, which no rule shows. In doubt, it is work. */
export function mayBeWork({ death }: PeekedMessage, { queues }: Topology): boolean {
  if (death?.reason !== 'expired') return death === undefined;
  const origin = queues.find(({ name }) => name === death.queue);
  return !origin || isUntended(origin);
}
