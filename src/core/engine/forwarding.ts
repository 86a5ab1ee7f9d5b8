/* The rules that take a message to its queues: when it is published, when it falls due, and when it dies. */
import { Refusal } from '../errors.ts';
import { routingKeyOf, routingKeysOf } from '../message/address.ts';
import { afterDeath, closesCycle } from '../message/deaths.ts';
import { type LaneId, type Loaded, type Scheduled, UNNUMBERED } from '../message/entry.ts';
import { JUST_PUBLISHED, type Message } from '../message/journey.ts';
import { deadline, dueTimeOf, pluginDelayOf, type TimeContext, ttlOf } from '../message/timing.ts';
import { type Routes, route } from '../routing/route.ts';
import { describe } from '../topology/arguments.ts';
import { requireExchange } from '../topology/edit.ts';
import { type Lane, laneId, laneOf } from '../topology/lane.ts';
import type { Exchange, Topology, Vhost } from '../topology/topology.ts';
import type { Parking } from './parking.ts';
import type { Dying, Queueing } from './queueing.ts';
import type { Publish, PublishOutcome } from './requests.ts';
import { type Attempt, STEP } from './step.ts';

/** A publish that has passed every check, and where it goes. */
export interface Checked {
  readonly message: Message;
  readonly lanes: readonly LaneId[];
  readonly dueAt: number;
  readonly queues: Routes['queues'];
}

const neverWaits = (): boolean => false;

export class Forwarding {
  /** Copies made so far in this step. */
  copies = 0;
  readonly #attempt: Attempt;
  readonly #topology: Topology;
  readonly #queueing: Queueing;
  readonly #parking: Parking;
  readonly #time: TimeContext;
  readonly #lanes = new Map<LaneId, Lane>();

  constructor(parts: {
    attempt: Attempt;
    topology: Topology;
    queueing: Queueing;
    parking: Parking;
    time: TimeContext;
  }) {
    this.#attempt = parts.attempt;
    this.#topology = parts.topology;
    this.#queueing = parts.queueing;
    this.#parking = parts.parking;
    this.#time = parts.time;
  }

  /** Changes nothing. Whatever could be wrong with a message is refused here, while its publisher is listening. */
  check({ vhost: vhostName, content, mandatory }: Publish): Checked {
    const vhost = this.#topology.vhost(vhostName);
    const exchange = requireExchange(vhost, content.exchange);
    if (exchange.definition.internal) {
      throw new Refusal('access-refused', `cannot publish to internal ${describe('exchange', exchange.definition)}`);
    }
    const message = { content, journey: JUST_PUBLISHED };
    ttlOf(message);
    const dueAt = dueTimeOf(content.properties.headers, this.#time);
    let checked: Checked;
    if (dueAt === undefined) checked = this.#route(exchange, message);
    else {
      routingKeysOf(message);
      const lane = exchange.name === '' ? queueLane(vhost, content.routingKey) : exchange.lane;
      checked = { message, lanes: [lane], dueAt, queues: [] };
    }
    const waitsInVain =
      mandatory && checked.lanes.length > 0 && route(exchange, message, neverWaits).queues.length === 0;
    return waitsInVain ? { ...checked, lanes: [] } : checked;
  }

  publish({ message, lanes, dueAt, queues }: Checked): PublishOutcome {
    if (lanes.length === 0 && queues.length === 0) return 'unroutable';
    this.#attempt.changes.contents.push(message.content);
    for (const lane of lanes) this.#schedule(lane, message, dueAt, 'delay');
    let outcome: PublishOutcome = 'accepted';
    for (const queue of queues) if (!this.#queueing.enqueue(queue, message)) outcome = 'full';
    this.copies += queues.length;
    this.buryDead();
    return outcome;
  }

  release({ entry, content }: Loaded<Scheduled>): void {
    this.#attempt.changes.removed.push(entry);
    if (!content) {
      this.#parking.park(entry.lane, entry, 'corrupt');
      return;
    }
    const isDelay = entry.cause === 'delay';
    const journey = isDelay ? { ...entry.journey, dueAt: entry.dueAt } : entry.journey;
    this.#forward(entry.lane, { content, journey }, !isDelay);
    this.buryDead();
  }

  /** Dead-letters what the queues have given up, and what that in turn pushes out of other queues. */
  buryDead(): void {
    const { dying } = this.#queueing;
    if (dying.length === 0) return;
    for (const one of dying) this.#deadLetter(one);
    dying.length = 0;
  }

  #deadLetter({ queue, message, reason }: Dying): void {
    const target = queue.rules.deadLetter;
    if (!target) return;
    const { now } = this.#attempt;
    const dead = { content: message.content, journey: afterDeath(message, { queue: queue.name, reason, now }, target) };
    const { vhost } = queue;
    const lane =
      target.exchange === ''
        ? queueLane(vhost, routingKeyOf(dead))
        : (vhost.exchanges.get(target.exchange)?.lane ??
          laneId({ vhost: vhost.name, kind: 'exchange', name: target.exchange }));
    // Dead letters can multiply without end through fanouts, so past a bound they wait on disk for later steps.
    if (this.copies > 4 * STEP.copies) this.#schedule(lane, dead, Math.floor(now), 'dead-letter');
    else this.#forward(lane, dead, true);
  }

  /** Routes a message whose publisher is long gone, so that what cannot be delivered must be parked. */
  #forward(lane: LaneId, message: Message, justDied: boolean): void {
    const copy = { ref: message.content.ref, journey: message.journey };
    const exchange = this.#exchangeOf(lane);
    if (!exchange) {
      this.#parking.park(lane, copy, 'no-exchange');
      return;
    }
    let checked: Checked;
    try {
      checked = this.#route(exchange, message);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#parking.park(lane, copy, 'bad-delay');
      return;
    }
    const { lanes, dueAt, queues } = checked;
    if (lanes.length === 0 && queues.length === 0) this.#parking.park(lane, copy, 'no-route');
    for (const next of lanes) this.#schedule(next, message, dueAt, 'delay');
    for (const queue of queues) {
      if (justDied && closesCycle(message.journey, queue.name)) this.#parking.park(lane, copy, 'cycle', queue.name);
      else if (!this.#queueing.enqueue(queue, message)) {
        const deadLettered = queue.rules.overflow === 'reject-publish-dlx' && queue.rules.deadLetter;
        if (!deadLettered) this.#parking.park(lane, copy, 'queue-full', queue.name);
      }
    }
    this.copies += queues.length;
  }

  /** `x-delay` is read only if the message reaches a delayed exchange, and is served only once. */
  #route(exchange: Exchange, message: Message): Checked {
    let delayMs = 0;
    const { queues, delayed } = route(exchange, message, () => {
      if (message.journey.dueAt === undefined) delayMs = pluginDelayOf(message.content.properties.headers);
      return delayMs > 0;
    });
    return { message, lanes: delayed.map(({ lane }) => lane), dueAt: deadline(this.#attempt.now, delayMs), queues };
  }

  #schedule(lane: LaneId, { content, journey }: Message, dueAt: number, cause: Scheduled['cause']): void {
    this.#attempt.changes.added.push({
      state: 'scheduled',
      seq: UNNUMBERED,
      ref: content.ref,
      journey,
      lane,
      dueAt,
      cause,
    });
    this.copies++;
  }

  #exchangeOf(id: LaneId): Exchange | undefined {
    let lane = this.#lanes.get(id);
    if (!lane) {
      lane = laneOf(id);
      this.#lanes.set(id, lane);
    }
    return this.#topology.vhost(lane.vhost).exchanges.get(lane.kind === 'queue' ? '' : lane.name);
  }
}

function queueLane(vhost: Vhost, name: string): LaneId {
  return vhost.queues.get(name)?.lane ?? laneId({ vhost: vhost.name, kind: 'queue', name });
}
