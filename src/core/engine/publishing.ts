/* The rules for a message that has just been published: what is refused, when it is due, and what its key does. */

import type { Rights } from '../access/rights.ts';
import { toPublish } from '../access/rules.ts';
import type { When } from '../control/types.ts';
import { Refusal } from '../errors.ts';
import { BATCH_BYTES_MAX, BATCH_COPIES_MAX } from '../limits.ts';
import { routingKeysOf } from '../message/address.ts';
import type { Content } from '../message/content.ts';
import type { Hold, Pending } from '../message/entry.ts';
import { JUST_PUBLISHED, type Message } from '../message/journey.ts';
import { CANCEL_EXCHANGE, FRONT_QUEUE, groupIn, KEY_HEADER, keyIn, modeIn, scopedKey } from '../message/labels.ts';
import { deadline, dueTimeOf, pluginDelayOf, type TimeContext, ttlOf } from '../message/timing.ts';
import { checkKind } from '../topics/kinds.ts';
import { describe } from '../topology/arguments.ts';
import { refuseFrontQueue, requireExchange } from '../topology/edit.ts';
import { laneFor } from '../topology/lane.ts';
import type { Exchange, Topology } from '../topology/topology.ts';
import type { Admission } from './admission.ts';
import { type Destinations, type Forwarding, laneOfMessage } from './forwarding.ts';
import type { Lanes } from './lanes.ts';
import type { Queueing } from './queueing.ts';
import type { MayTouch, Publish, PublishOutcome } from './requests.ts';
import type { Attempt, Wants } from './step.ts';

/** A publish that has passed every check. */
export interface Checked extends Destinations {
  readonly rights: Rights;
  readonly message: Message;
  readonly exchange: Exchange;
  /** Scoped. For a publish to `tarry.cancel`, the key to cancel. */
  readonly key: string | undefined;
  readonly keeps: boolean;
  /** For a message that is not routed when due. Its `exchange` is then the default one. */
  readonly onlyQueue?: string | undefined;
}

/** What a sender that names a lane says beside the message. */
export interface Terms {
  /** Counts as a timing header. */
  readonly when?: When | undefined;
  readonly held?: boolean | undefined;
}

const AT_ONCE: When = { delayMs: 0 };

export interface Placed {
  readonly entry: Pending;
  readonly outcome: 'scheduled' | 'replaced' | 'kept';
}

export interface PublishingParts {
  readonly admission: Admission;
  readonly attempt: Attempt;
  readonly topology: Topology;
  readonly time: TimeContext;
  readonly lanes: Lanes;
  readonly queueing: Queueing;
  readonly forwarding: Forwarding;
}

/** Spares a step a second attempt. A key that is not valid is refused when the step is decided. */
export function wantKey(
  wants: Pick<Wants, 'keys'>,
  vhost: string,
  { exchange, routingKey, properties }: Content,
): void {
  const key = exchange === CANCEL_EXCHANGE ? routingKey : properties.headers.get(KEY_HEADER)?.value;
  if (typeof key === 'string' || typeof key === 'number') wants.keys.add(scopedKey(vhost, String(key)));
}

/** Refuses what a later rule would stumble over, while the publisher is still listening. */
export function checkContent(content: Content): Message {
  const message = { content, journey: JUST_PUBLISHED };
  ttlOf(message);
  routingKeysOf(message);
  groupIn(content.properties.headers);
  return message;
}

export class Publishing {
  readonly #parts: PublishingParts;
  #lastLane: Record<'vhost' | 'exchange' | 'routingKey' | 'id', string> | undefined;

  constructor(parts: PublishingParts) {
    this.#parts = parts;
  }

  /** Changes no message. As in RabbitMQ, a publish takes the right to its exchange, which may be the default one. */
  check(publish: Publish): Checked {
    if (publish.front) return this.#checkFront(publish, publish.front);
    toPublish(publish.rights, publish.content.exchange);
    return this.#check(publish, undefined);
  }

  /** For a sender that names a lane, which takes the right to that. With no time it is due now. */
  checkScheduled(publish: Publish, terms: Terms): Checked {
    const { exchange, routingKey, properties } = publish.content;
    const { rights } = publish;
    if (exchange !== '') rights.requireSchedule({ kind: 'exchange', name: exchange });
    else {
      const names = properties.isBare
        ? [routingKey]
        : routingKeysOf({ content: publish.content, journey: JUST_PUBLISHED });
      for (const name of names) rights.requireSchedule({ kind: 'queue', name });
    }
    return this.#check(publish, terms);
  }

  /** For a message from a source, which goes to the queue that its routing key names, and to no other. */
  checkFromSource(rights: Rights, content: Content): Checked {
    rights.requireSchedule({ kind: 'queue', name: content.routingKey });
    return this.#checkUnrouted(rights, content, content.routingKey, undefined);
  }

  #checkFront(publish: Publish, mayTouch: MayTouch): Checked {
    const { admission, topology } = this.#parts;
    const { rights, content } = publish;
    if (content.exchange === CANCEL_EXCHANGE) {
      admission.requireFrontKey(rights, scopedKey(rights.vhost, content.routingKey), mayTouch);
      return this.#check(publish, undefined);
    }
    if (!topology.vhost(rights.vhost).queues.has(FRONT_QUEUE)) {
      const what = `vhost '${rights.vhost}', or its queue ${FRONT_QUEUE}, has been deleted in Tarry`;
      throw new Refusal('not-found', `${what}: connect again`);
    }
    return this.#checkUnrouted(rights, content, FRONT_QUEUE, mayTouch);
  }

  /** No exchange is looked at, so `x-delay` always counts. */
  #checkUnrouted(rights: Rights, content: Content, onlyQueue: string, mayTouch: MayTouch | undefined): Checked {
    const { admission, topology, time } = this.#parts;
    const { vhost } = rights;
    const message = checkContent(content);
    const { headers } = content.properties;
    const timedFor = dueTimeOf(headers, time);
    const delayMs = timedFor === undefined ? Math.max(0, pluginDelayOf(headers)) : 0;
    const name = keyIn(headers);
    if (name !== undefined && timedFor === undefined && delayMs === 0)
      throw new Refusal('invalid-argument', `a message with a key (${KEY_HEADER}) needs a delay or a due time`);
    const keeps = modeIn(headers) === 'keep';
    const key = name === undefined ? name : scopedKey(vhost, name);
    if (key !== undefined && mayTouch) admission.requireFrontKey(rights, key, mayTouch);
    const lanes = [this.#laneFor(vhost, content)];
    admission.admit(rights, lanes, key);
    const exchange = requireExchange(topology.vhost(vhost), '');
    const dueAt = timedFor ?? deadline(time.now, delayMs);
    return { rights, message, exchange, lanes, dueAt, queues: [], key, keeps, onlyQueue };
  }

  /** Messages come in runs of one lane. */
  #laneFor(vhost: string, { exchange, routingKey }: Content): string {
    const last = this.#lastLane;
    if (last?.vhost === vhost && last.exchange === exchange && (exchange !== '' || last.routingKey === routingKey))
      return last.id;
    this.#lastLane = { vhost, exchange, routingKey, id: laneFor(vhost, exchange, routingKey) };
    return this.#lastLane.id;
  }

  #check({ rights, content, mandatory }: Publish, terms: Terms | undefined): Checked {
    const { admission, topology, time, forwarding } = this.#parts;
    const { vhost } = rights;
    const exchange = requireExchange(topology.vhost(vhost), content.exchange);
    if (exchange.definition.internal) {
      throw new Refusal('access-refused', `cannot publish to internal ${describe('exchange', exchange.definition)}`);
    }
    if (content.exchange === '') refuseFrontQueue(content.routingKey);
    const message = checkContent(content);
    const { headers } = content.properties;
    const askedFor = dueTimeOf(headers, time, terms?.when);
    const timedFor = askedFor ?? (terms && dueTimeOf(headers, time, AT_ONCE));
    if (exchange.topic)
      checkKind(exchange.topic, headers, { timed: askedFor !== undefined, held: terms?.held === true });
    if (exchange.name === CANCEL_EXCHANGE) {
      if (timedFor !== undefined)
        throw new Refusal('invalid-argument', `a message to ${CANCEL_EXCHANGE} acts at once, and cannot be scheduled`);
      const key = scopedKey(vhost, content.routingKey);
      admission.requireKey(rights, key);
      return { rights, message, exchange, lanes: [], dueAt: 0, queues: [], key, keeps: false };
    }

    const { lanes, dueAt, queues, topics }: Destinations =
      timedFor === undefined
        ? forwarding.destinations(exchange, message)
        : { lanes: [laneOfMessage(exchange.vhost, message)], dueAt: timedFor, queues: [] };
    const name = keyIn(headers);
    if (name !== undefined && lanes.length !== 1) {
      const why =
        lanes.length === 0
          ? 'needs a delay or a due time'
          : `would reach ${lanes.length} delayed exchanges, and may reach one`;
      throw new Refusal('invalid-argument', `a message with a key (${KEY_HEADER}) ${why}`);
    }
    const key = name === undefined ? name : scopedKey(vhost, name);
    const checked = { rights, message, exchange, lanes, dueAt, queues, topics, key, keeps: modeIn(headers) === 'keep' };
    if (lanes.length === 0) return checked;
    if (mandatory && !this.hasRoute(checked)) return { ...checked, lanes: [] };
    admission.admit(rights, lanes, key);
    return checked;
  }

  /** Whether the message would reach a queue or a topic if it were due now. */
  hasRoute({ exchange, message }: Checked): boolean {
    if (exchange.name === '' && exchange.vhost.queues.has(message.content.routingKey)) return true;
    if (exchange.topic) return true;
    const { queues, topics } = this.#parts.forwarding.route(exchange, message, () => false);
    return queues.length > 0 || topics !== undefined;
  }

  /** For publishes that must all be made in one step. */
  checkTogether(publishes: readonly Publish[]): Checked[] {
    const { admission, forwarding } = this.#parts;
    const { routeSteps } = forwarding;
    const judgedMax = admission.judgedBytes + BATCH_BYTES_MAX;
    let copies = 0;
    return publishes.map((publish) => {
      const checked = this.check(publish);
      forwarding.requireRouteStepsLeft(routeSteps);
      if (admission.judgedBytes > judgedMax)
        throw new Refusal('limit-exceeded', `a transaction may replace or cancel at most ${BATCH_BYTES_MAX} bytes`);
      const [lane] = checked.lanes;
      const { key, onlyQueue } = checked;
      if (lane && key !== undefined) admission.claim(key, { lane, onlyQueue, content: publish.content });
      copies += checked.lanes.length + checked.queues.length + (checked.topics?.length ?? 0);
      if (copies <= BATCH_COPIES_MAX) return checked;
      throw new Refusal('limit-exceeded', `a transaction may make at most ${BATCH_COPIES_MAX} copies of its messages`);
    });
  }

  publish(checked: Checked): PublishOutcome {
    const { attempt, queueing, forwarding } = this.#parts;
    const { message, exchange, lanes, queues, topics, key } = checked;
    if (exchange.name === CANCEL_EXCHANGE) return this.#cancel(key as string, checked.rights);
    this.#note(checked);
    if (lanes.length === 0 && queues.length === 0 && !topics) return 'unroutable';
    let stored = queues.length > 0 || topics?.some(({ retentionMs }) => retentionMs > 0) === true;
    for (const lane of lanes) if (this.#place(lane, checked).outcome !== 'kept') stored = true;
    if (stored) attempt.changes.contents.push(message.content);
    if (topics) forwarding.retain(topics, message);
    let outcome: PublishOutcome = 'accepted';
    for (const queue of queues) if (!queueing.enqueue(queue, message)) outcome = 'full';
    forwarding.copies += lanes.length + queues.length;
    forwarding.buryDead();
    return outcome;
  }

  /** For a message that was checked with a time, and so has one lane. */
  schedule(checked: Checked, hold?: Hold): Placed {
    this.#note(checked);
    const placed = this.#place(checked.lanes[0] as string, checked, hold);
    if (placed.outcome !== 'kept') this.#parts.attempt.changes.contents.push(checked.message.content);
    return placed;
  }

  #note({ rights, message, lanes, dueAt }: Checked): void {
    const { minutes } = this.#parts.attempt;
    minutes.tally.published++;
    minutes.published.push({ rights, content: message.content, dueAt: lanes.length > 0 ? dueAt : undefined });
  }

  #place(lane: string, { rights, message, dueAt, key, keeps, onlyQueue }: Checked, hold?: Hold): Placed {
    const { lanes } = this.#parts;
    const existing = key === undefined ? undefined : lanes.byKey(key);
    if (existing && keeps) return { entry: existing, outcome: 'kept' };
    const copy = { ref: message.content.ref, journey: message.journey, cause: 'delay', key, onlyQueue, hold } as const;
    if (existing) return { entry: lanes.replace(existing, lane, dueAt, copy, rights.user), outcome: 'replaced' };
    return { entry: lanes.schedule(lane, dueAt, copy, rights.user), outcome: 'scheduled' };
  }

  #cancel(key: string, { user }: Rights): PublishOutcome {
    const { lanes } = this.#parts;
    const pending = lanes.byKey(key);
    if (pending) lanes.cancel(pending, user);
    return pending ? 'accepted' : 'unroutable';
  }
}
