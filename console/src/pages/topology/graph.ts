/* The ways that a message can take, as a graph. It knows nothing of drawing or wording. */
import type {
  Advisory,
  FrontExchange,
  LaneName,
  Topology,
  TopologyExchange,
  TopologyQueue,
} from '../../../../src/client/index.ts';

/** Those that the broker's doctor finds, since it takes the real router to be sure of them. */
const ADVISED = ['ttl-without-dead-letter', 'dead-letter-unroutable', 'dead-letter-cycle'] as const;

export type DeadEnd = (typeof ADVISED)[number] | 'missing-exchange' | 'missing-queue' | 'unbound' | 'retries-dropped';

/** With neither `queue` nor `exchange`, a rule names it, but it does not exist or the user may not see it. */
export interface Stop extends LaneName {
  id: string;
  queue?: TopologyQueue;
  exchange?: TopologyExchange;
  /** A delayed exchange of the RabbitMQ behind the front, or the queue that leads there. */
  front?: FrontExchange | 'outlet';
  deadEnds: DeadEnd[];
  ways: Way[];
}

export type Way = { from: Stop; to: Stop } & (
  | { kind: 'binding' | 'delay'; keys: string[] }
  | { kind: 'alternate' | 'front' }
  | { kind: 'ttl'; ttlMs: number; key: string | undefined }
  | { kind: 'dead-letter'; key: string | undefined }
  | { kind: 'retry'; delaysMs: number[] }
);

export interface Graph {
  stops: Stop[];
  ways: Way[];
}

export const keyOf = ({ from, to, kind }: Way): string => JSON.stringify([from.id, kind, to.id]);

const idOf = ({ kind, name }: LaneName): string => `${kind}:${name}`;

/** Unless the user `seesAll`, what looks missing or unbound may only be hidden, and is not marked. */
export function graphOf(topology: Topology, advisories: readonly Advisory[], seesAll: boolean): Graph {
  const stops = new Map<string, Stop>();
  const stopAt: StopAt = (kind, name) => {
    const id = idOf({ kind, name });
    const stop = stops.get(id) ?? { id, kind, name, deadEnds: [], ways: [] };
    stops.set(id, stop);
    return stop;
  };
  for (const exchange of topology.exchanges) stopAt('exchange', exchange.name).exchange = exchange;
  for (const queue of topology.queues) stopAt('queue', queue.name).queue = queue;

  const ways = [...bindingsOf(topology, stopAt), ...[...stops.values()].flatMap((stop) => [...ruledBy(stop, stopAt)])];
  ways.push(...throughFront(topology, stopAt));
  for (const way of ways) for (const end of new Set([way.from, way.to])) end.ways.push(way);

  const used = [...stops.values()].filter(
    ({ exchange, ways }) =>
      !exchange?.builtIn || ways.length + exchange.scheduled + exchange.held + exchange.parked > 0,
  );
  for (const stop of used) stop.deadEnds.push(...deadEndsAt(stop, seesAll));
  for (const { code, subject } of advisories) {
    const deadEnd = ADVISED.find((each) => each === code);
    const stop = stops.get(`${subject.kind}:${subject.name}`);
    if (deadEnd && stop && !stop.deadEnds.includes(deadEnd)) stop.deadEnds.push(deadEnd);
  }
  return { stops: used, ways };
}

type StopAt = (kind: LaneName['kind'], name: string) => Stop;

/** All bindings between the same two ends are one way. */
function bindingsOf({ bindings }: Topology, stopAt: StopAt): Iterable<Way> {
  const ways = new Map<string, Extract<Way, { keys: string[] }>>();
  for (const { source, destination, routingKey } of bindings) {
    const [from, to] = [stopAt('exchange', source), stopAt(destination.kind, destination.name)];
    const rules = from.exchange?.rules;
    const pair = JSON.stringify([from.id, to.id]);
    const way = ways.get(pair) ?? { from, to, kind: rules?.delayed ? 'delay' : 'binding', keys: [] };
    if (rules?.match === 'direct' || rules?.match === 'topic') way.keys.push(routingKey);
    ways.set(pair, way);
  }
  return ways.values();
}

function throughFront({ front }: Topology, stopAt: StopAt): Way[] {
  if (!front) return [];
  const to = Object.assign(stopAt('queue', front.queue), { front: 'outlet' as const });
  return front.exchanges.map((exchange) => {
    const from = Object.assign(stopAt('exchange', exchange.name), { front: exchange });
    return { from, to, kind: 'front' };
  });
}

function* ruledBy(from: Stop, stopAt: StopAt): Iterable<Way> {
  const alternate = from.exchange?.rules.alternate;
  if (alternate !== undefined) yield { from, to: stopAt('exchange', alternate), kind: 'alternate' };
  if (!from.queue) return;

  const { deadLetter, retryDelays, ttl } = from.queue.rules;
  if (retryDelays) yield { from, to: from, kind: 'retry', delaysMs: retryDelays };
  if (!deadLetter) return;
  const { exchange, routingKey } = deadLetter;
  // The default exchange takes a key for a queue's name, so the way leads straight there.
  const isDirect = exchange === '' && routingKey !== undefined;
  const to = isDirect ? stopAt('queue', routingKey) : stopAt('exchange', exchange);
  const key = isDirect ? undefined : routingKey;
  yield ttl === undefined ? { from, to, kind: 'dead-letter', key } : { from, to, kind: 'ttl', ttlMs: ttl, key };
}

function deadEndsAt(stop: Stop, seesAll: boolean): DeadEnd[] {
  const { queue, exchange, kind, name, ways } = stop;
  if (queue) return queue.rules.retryDelays && !queue.rules.deadLetter ? ['retries-dropped'] : [];
  // A topic retains its messages for the consumer groups to come.
  if (!seesAll || stop.front || exchange?.topic) return [];
  if (!exchange) return [`missing-${kind}`];
  return name === '' || ways.some(({ from }) => from === stop) ? [] : ['unbound'];
}

/** The layout runs on the page's thread, and its cost grows steeply. More could not be read anyway. */
const STOPS_MAX = 40;
const WAYS_MAX = 100;
/** On each side of one stop, so that a wide fan-out does not hide all else. */
const FAN_MAX = 10;

/** A queue that is only sent to by name, and has no rule that leads anywhere. It would be a lone box. */
export const standsAlone = ({ kind, queue, front, ways, deadEnds }: Stop): boolean =>
  kind === 'queue' && !front && !queue?.sink && ways.length + deadEnds.length === 0;

/** Undefined if it is too large to draw. */
export function wholeOf({ stops, ways }: Graph): Graph | undefined {
  const drawn = stops.filter((stop) => !standsAlone(stop));
  return drawn.length <= STOPS_MAX && ways.length <= WAYS_MAX ? { stops: drawn, ways } : undefined;
}

/** Where the messages of `centre` come from and where they go, nearest first. `isCut` if there is more than fits. */
export function neighbourhoodOf(centre: Stop): Graph & { isCut: boolean } {
  const stops = new Set([centre]);
  const ways = new Set<Way>();
  let isCut = false;
  const reached = { to: new Set([centre]), from: new Set([centre]) };
  const steps: [Stop, 'to' | 'from'][] = [
    [centre, 'to'],
    [centre, 'from'],
  ];
  for (const [stop, end] of steps) {
    const onward = stop.ways.filter((way) => way[end === 'to' ? 'from' : 'to'] === stop);
    // Rules come before bindings.
    const taken = onward.sort((a, b) => Number('keys' in a) - Number('keys' in b)).slice(0, FAN_MAX);
    isCut ||= taken.length < onward.length;
    for (const way of taken) {
      const next = way[end];
      if ((!stops.has(next) && stops.size === STOPS_MAX) || (!ways.has(way) && ways.size === WAYS_MAX)) {
        isCut = true;
        continue;
      }
      stops.add(next);
      ways.add(way);
      if (!reached[end].has(next)) steps.push([next, end]);
      reached[end].add(next);
    }
  }
  // A retry belongs to its queue, from whichever side that was reached.
  for (const stop of stops) for (const way of stop.ways) if (way.kind === 'retry') ways.add(way);
  return { stops: [...stops], ways: [...ways], isCut };
}

export function busiestOf({ stops }: Graph): Stop | undefined {
  return stops.reduce<Stop | undefined>((a, b) => (a && a.ways.length >= b.ways.length ? a : b), undefined);
}
