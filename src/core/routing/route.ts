import { routingKeysOf } from '../message/address.ts';
import type { Message } from '../message/journey.ts';
import { FRONT_QUEUE } from '../message/labels.ts';
import { present } from '../message/present.ts';
import type { Table } from '../message/table.ts';
import type { Topic } from '../topology/topic-rules.ts';
import type { Binding, Exchange, Queue } from '../topology/topology.ts';
import { ROUTE_STEPS_MAX } from './effort.ts';

export interface Routes {
  readonly queues: readonly Queue[];
  /** Delayed exchanges at which a branch stopped. It goes on from there when it is due. */
  readonly delayed: readonly Exchange[];
  /** Those that it passed, if any. A topic takes a message even when no queue does. */
  readonly topics: readonly Topic[] | undefined;
  /** Past `ROUTE_STEPS_MAX`, the search was given up and the rest is empty. */
  readonly steps: number;
}

/**
 * Where a message goes from `start`, through exchange bindings and alternates, reaching each queue at most once.
 * `waits` is asked at each delayed exchange.
 */
export function route(start: Exchange, message: Message, waits: () => boolean): Routes {
  const { vhost } = start;
  let presented: Table | undefined;
  const effort = { steps: 0 };
  const subject = {
    effort,
    keys: routingKeysOf(message),
    headers: (): Table => (presented ??= present(message).properties.headers),
  };
  const queues: Queue[] = [];
  const delayed: Exchange[] = [];
  let topics: Topic[] | undefined;
  const exchanges = [start];
  let seen: Set<Exchange> | undefined;
  const visit = (exchange: Exchange | undefined): void => {
    seen ??= new Set([start]);
    if (!exchange || seen.has(exchange)) return;
    seen.add(exchange);
    exchanges.push(exchange);
  };

  for (const exchange of exchanges) {
    if (exchange.rules.delayed && waits()) delayed.push(exchange);
    else if (exchange.name === '') {
      for (const key of subject.keys) {
        const queue = vhost.queues.get(key);
        if (queue && key !== FRONT_QUEUE) queues.push(queue);
      }
    } else {
      if (exchange.topic) topics = [...(topics ?? []), exchange.topic];
      const matches: Binding[] = [];
      exchange.matcher.match(subject, matches);
      if (effort.steps > ROUTE_STEPS_MAX) return { queues: [], delayed: [], topics: undefined, steps: effort.steps };
      for (const { destination } of matches) {
        if (destination.kind === 'queue') queues.push(destination);
        else visit(destination);
      }
      const { alternate } = exchange.rules;
      if (matches.length === 0 && alternate !== undefined) visit(vhost.exchanges.get(alternate));
    }
  }
  return { queues: queues.length > 1 ? [...new Set(queues)] : queues, delayed, topics, steps: effort.steps };
}
