/* The rules that take a message on to its queues when it falls due, and when it dies. */
import { Refusal } from '../errors.ts';
import { exchangeOf, routingKeyOf } from '../message/address.ts';
import { afterDeath, closesCycle } from '../message/deaths.ts';
import { type LaneId, type Loaded, type Scheduled, UNNUMBERED } from '../message/entry.ts';
import { idOf } from '../message/id.ts';
import type { Message } from '../message/journey.ts';
import { deadline, pluginDelayOf } from '../message/timing.ts';
import { BATCH_ROUTE_STEPS_MAX, ROUTE_STEPS_MAX } from '../routing/effort.ts';
import { type Routes, route } from '../routing/route.ts';
import { retain } from '../topics/retaining.ts';
import { type Lane, laneFor, laneOf } from '../topology/lane.ts';
import type { Topic } from '../topology/topic-rules.ts';
import type { Exchange, Queue, Topology, Vhost } from '../topology/topology.ts';
import type { Groups } from './groups.ts';
import type { Lanes } from './lanes.ts';
import type { Parking, Stranded } from './parking.ts';
import type { Dying, Queueing } from './queueing.ts';
import { type Attempt, STEP } from './step.ts';

export interface Destinations {
  /** It waits in each of these until `dueAt`. */
  readonly lanes: readonly LaneId[];
  readonly dueAt: number;
  readonly queues: Routes['queues'];
  readonly topics?: Routes['topics'];
}

export interface ForwardingParts {
  readonly attempt: Attempt;
  readonly topology: Topology;
  readonly lanes: Lanes;
  readonly groups: Groups;
  readonly queueing: Queueing;
  readonly parking: Parking;
}

/** The lane of the exchange that the message is addressed to, or through the default exchange that of its queue. */
export function laneOfMessage(vhost: Vhost, message: Message): LaneId {
  const exchange = exchangeOf(message);
  const routingKey = routingKeyOf(message);
  const destination = exchange === '' ? vhost.queues.get(routingKey) : vhost.exchanges.get(exchange);
  return destination?.lane ?? laneFor(vhost.name, exchange, routingKey);
}

const STEPS_PER_COPY = ROUTE_STEPS_MAX / STEP.copies;

export class Forwarding {
  /** Copies made so far in this step. A long search for a route counts as some, so that it too ends the step. */
  copies = 0;
  routeSteps = 0;
  readonly #parts: ForwardingParts;
  readonly #lanes = new Map<LaneId, Lane>();

  constructor(parts: ForwardingParts) {
    this.#parts = parts;
  }

  route(exchange: Exchange, message: Message, waits: () => boolean): Routes {
    const routes = route(exchange, message, waits);
    this.routeSteps += routes.steps;
    this.copies += Math.floor(routes.steps / STEPS_PER_COPY);
    if (routes.steps <= ROUTE_STEPS_MAX) return routes;
    throw new Refusal(
      'limit-exceeded',
      `routing the message takes over the limit of ${ROUTE_STEPS_MAX} steps: use fewer or shorter routing keys, or simpler bindings`,
    );
  }

  /** For messages that must all be made in one step. `since` is `routeSteps` from before the first. */
  requireRouteStepsLeft(since: number): void {
    if (this.routeSteps - since <= BATCH_ROUTE_STEPS_MAX) return;
    throw new Refusal(
      'limit-exceeded',
      `routing these messages takes over the limit of ${BATCH_ROUTE_STEPS_MAX} steps: send fewer at once`,
    );
  }

  /** `x-delay` is read only if the message reaches a delayed exchange, and is served only once. */
  destinations(exchange: Exchange, message: Message): Destinations {
    let delayMs = 0;
    const { queues, delayed, topics } = this.route(exchange, message, () => {
      if (message.journey.dueAt === undefined) delayMs = pluginDelayOf(message.content.properties.headers);
      return delayMs > 0;
    });
    const dueAt = deadline(this.#parts.attempt.now, delayMs);
    return { lanes: delayed.map(({ lane }) => lane), dueAt, queues, topics };
  }

  retain(topics: readonly Topic[], message: Message): void {
    for (const topic of topics) retain(this.#parts.attempt, topic, message);
    this.copies += topics.length;
  }

  release({ entry, content }: Loaded<Scheduled>): void {
    const { attempt, topology, groups, queueing, parking } = this.#parts;
    attempt.changes.removed.push(entry);
    const { seat, lane, dueAt, cause, key } = entry;
    // A dead letter was in its lane only to wait for a step with room.
    if (cause !== 'dead-letter') {
      attempt.minutes.note({ type: 'released', entry });
      attempt.minutes.releasedDueAts.push(dueAt);
    }
    const id = idOf(entry);
    const { id: firstId = id, retry, deadLetter } = entry.journey;
    const journey = cause === 'delay' ? { id: firstId, retry, dueAt, deadLetter } : entry.journey;
    const seatedIn = seat && content && topology.queues.get(seat.queue);
    if (seatedIn) {
      queueing.resume(seatedIn, seat, { content, journey });
      return;
    }
    if (seat) groups.leaves(seat, { wasOut: true });
    const stranded = { ref: entry.ref, journey, lane, dueAt, cause, names: { key, id } };
    if (content) this.#forward({ content, journey }, stranded, entry.onlyQueue);
    else parking.park(stranded, 'corrupt', entry.onlyQueue);
    this.buryDead();
  }

  /** Dead-letters what the queues have given up, and what that in turn pushes out of other queues. */
  buryDead(): void {
    const { dying } = this.#parts.queueing;
    if (dying.length === 0) return;
    // Dead letters can multiply without end through fanouts, so past a bound they wait on disk for later steps.
    // Others can overtake them there, so the bound is far off for those that did not come of other dead letters.
    const firstGeneration = dying.length;
    for (const [index, one] of dying.entries()) this.#deadLetter(one, (index < firstGeneration ? 32 : 4) * STEP.copies);
    dying.length = 0;
  }

  #deadLetter({ queue, entry, message, reason }: Dying, copiesMax: number): void {
    const target = queue.rules.deadLetter;
    const { now, minutes } = this.#parts.attempt;
    minutes.note({ type: target ? 'dead-lettered' : 'dropped', entry, reason });
    if (!target) return;
    const { content } = message;
    // A consumer group's dead letter is not routed, so that it keeps its topic and its tag.
    const onlyQueue = queue.group && target.routingKey;
    const address = queue.group ? { exchange: exchangeOf(message), routingKey: undefined } : target;
    const died = afterDeath(message, { queue: queue.name, reason, now }, address);
    // It keeps the id that it had in its queue, if it was ever stored there.
    const journey = entry.seq === UNNUMBERED ? died : { ...died, id: idOf(entry) };
    // A lane for each routing key that names no queue would fill the memory. Any queue's lane routes the same way.
    const namesNoQueue =
      target.exchange === '' && target.routingKey === undefined && !queue.vhost.queues.has(routingKeyOf(message));
    const lane = namesNoQueue || queue.group ? queue.lane : laneOfMessage(queue.vhost, { content, journey });
    const stranded: Stranded = { ref: content.ref, journey, lane, dueAt: Math.floor(now), cause: 'dead-letter' };
    if (this.copies > copiesMax) this.#parts.lanes.schedule(lane, stranded.dueAt, { ...stranded, onlyQueue });
    else this.#forward({ content, journey }, stranded, onlyQueue);
  }

  /** The publisher is long gone, so what cannot be delivered is parked, as `stranded` describes it. */
  #forward(message: Message, stranded: Stranded, onlyQueue: string | undefined): void {
    const { topology, lanes, queueing, parking } = this.#parts;
    const lane = this.#laneOf(stranded.lane);
    const vhost = topology.vhost(lane.vhost);
    if (onlyQueue !== undefined) {
      const queue = vhost.queues.get(onlyQueue);
      if (queue) this.#enqueue(queue, message, stranded);
      else parking.park(stranded, 'no-route', onlyQueue);
      return;
    }
    const exchange = vhost.exchanges.get(lane.kind === 'queue' ? '' : lane.name);
    if (!exchange) {
      parking.park(stranded, 'no-exchange');
      return;
    }
    let next: Destinations;
    try {
      next = this.destinations(exchange, message);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.code === 'limit-exceeded') parking.park({ ...stranded, detail: error.message }, 'no-route');
      else parking.park(stranded, 'bad-delay');
      return;
    }
    if (next.lanes.length === 0 && next.queues.length === 0 && !next.topics) parking.park(stranded, 'no-route');
    const isFull = (queue: Queue): boolean =>
      queue.rules.overflow === 'reject-publish' && !queueing.hasRoom(queue, message.content);
    if (stranded.names?.key !== undefined && !next.topics && next.queues.length > 1 && next.queues.every(isFull)) {
      // Nobody has had it, so it stays one message, which its key can cancel.
      parking.park(stranded, 'queue-full');
      return;
    }
    if (next.topics) this.retain(next.topics, message);
    for (const id of next.lanes)
      lanes.schedule(id, next.dueAt, { ref: stranded.ref, journey: message.journey, cause: 'delay' });
    for (const queue of next.queues) this.#enqueue(queue, message, stranded);
    this.copies += next.lanes.length;
  }

  #enqueue(queue: Queue, message: Message, stranded: Stranded): void {
    const { queueing, parking } = this.#parts;
    this.copies++;
    if (stranded.cause === 'dead-letter' && closesCycle(message.journey, queue.name))
      parking.park(stranded, 'cycle', queue.name);
    else if (!queueing.enqueue(queue, message)) {
      const deadLettered = queue.rules.overflow === 'reject-publish-dlx' && queue.rules.deadLetter;
      if (!deadLettered) parking.park(stranded, 'queue-full', queue.name);
    }
  }

  #laneOf(id: LaneId): Lane {
    let lane = this.#lanes.get(id);
    if (!lane) {
      lane = laneOf(id);
      this.#lanes.set(id, lane);
    }
    return lane;
  }
}
