/* The mistakes that only messages show. This runs for every step, so each check begins with a flag or a bit. */
import { hostname } from 'node:os';
import type { StepReport } from '../engine/report.ts';
import type { Content } from '../message/content.ts';
import type { NodeId, Parked } from '../message/entry.ts';
import { JUST_PUBLISHED } from '../message/journey.ts';
import { pluginDelayIn } from '../message/timing.ts';
import { route } from '../routing/route.ts';
import { MINUTE_MS, SECOND_MS, YEAR_MS } from '../time/units.ts';
import { laneOf } from '../topology/lane.ts';
import type { Exchange, Queue, Topology, Vhost } from '../topology/topology.ts';
import { advice } from './advice.ts';
import { deadLetterExchangeOf } from './dead-letter-paths.ts';
import { isTemporary } from './examine.ts';
import { NO_VHOST } from './sightings.ts';
import type { Advisory } from './types.ts';

const CLIENT_OFFSET_MS_MAX = MINUTE_MS;
const NODE_OFFSET_MS_MAX = 5 * SECOND_MS;
/** AMQP's timestamp is in seconds, but many clients put milliseconds there. As seconds, this is the year 5138. */
const MILLISECONDS_FROM = 1e11;

export type Sighted = (vhost: string, advisory: Advisory) => void;

/** `node.now` is by its own clock. */
export function inspect(report: StepReport, node: { id: NodeId; now: number }, sighted: Sighted): void {
  const aheadMs = node.now - report.durableAt;
  if (Math.abs(aheadMs) > NODE_OFFSET_MS_MAX) sighted(NO_VHOST, advice.nodeClockOff(node.id, hostname(), aheadMs));
  if (report.published.length > 0) inspectPublished(report, sighted);
  if (report.parked.length > 0) inspectParked(report.topology, report.parked, sighted);
}

/** A step looks closely at one message for each user or destination, which is enough to find a habit. */
function inspectPublished({ topology, decidedAt, published }: StepReport, sighted: Sighted): void {
  const looked = new Set<object>();
  const isFirst = (subject: object): boolean => !looked.has(subject) && Boolean(looked.add(subject));
  for (const { rights, content, dueAt } of published) {
    const { properties } = content;
    if (properties.isBare) continue;
    const aheadMs = clockOffsetOf(content, decidedAt);
    if (aheadMs !== 0 && isFirst(rights)) sighted(rights.vhost, advice.clientClockOff(rights.user, aheadMs));

    if (dueAt !== undefined) continue;
    const hasDelay = pluginDelayIn(properties.headers.get('x-delay')) > 0;
    if (!hasDelay && properties.get('expiration') === undefined) continue;
    const vhost = topology.vhost(rights.vhost);
    const target =
      content.exchange === '' ? vhost.queues.get(content.routingKey) : vhost.exchanges.get(content.exchange);
    if (!target || !isFirst(target)) continue;
    for (const advisory of ofUndelayed(vhost, target, content, hasDelay)) sighted(vhost.name, advisory);
  }
}

/** Zero unless the timestamp shows a clock that is off. */
function clockOffsetOf({ properties }: Content, now: number): number {
  const stamp = properties.get('timestamp');
  if (!stamp) return 0;
  const aheadMs = (stamp < MILLISECONDS_FROM ? stamp * SECOND_MS : stamp) - now;
  // Further off than this it is in some other unit, or no time at all.
  if (Math.abs(aheadMs) <= CLIENT_OFFSET_MS_MAX || Math.abs(aheadMs) > 10 * YEAR_MS) return 0;
  // An old timestamp is usual on a message that is passed on, and matters only if the sender worked out an instant.
  const { headers } = properties;
  return aheadMs > 0 || headers.has('x-deliver-at') || headers.has('x-opt-delivery-time') ? aheadMs : 0;
}

/** For a message that went straight to its queues with an `x-delay`, or else with an expiration. */
function ofUndelayed(vhost: Vhost, target: Queue | Exchange, content: Content, hasDelay: boolean): Advisory[] {
  const exchange = vhost.exchanges.get(content.exchange) as Exchange;
  const { queues, delayed } = route(exchange, { content, journey: JUST_PUBLISHED }, () => hasDelay);
  if (!hasDelay) return queues.filter(losesWhatExpires).map(advice.expirationWithoutDeadLetter);
  // A dead letter is delayed by the header that it was published with.
  const isServed = delayed.length > 0 || queues.some((queue) => deadLetterExchangeOf(queue)?.rules.delayed);
  return isServed ? [] : [advice.delayIgnored(target)];
}

export function losesWhatExpires(queue: Queue): boolean {
  return !queue.rules.deadLetter && queue.consumers.size === 0 && !isTemporary(queue);
}

/** What the topology alone cannot tell, because it depends on a message's own key, headers or expiration. */
function inspectParked(topology: Topology, parked: readonly Parked[], sighted: Sighted): void {
  let last: { lane: string; name: string } | undefined;
  for (const { cause, reason, lane, onlyQueue, journey } of parked) {
    if (cause !== 'dead-letter' || (reason !== 'cycle' && reason !== 'no-route')) continue;
    const name = reason === 'cycle' ? onlyQueue : journey.deadLetter?.last.queue;
    // They come in runs.
    if (name === undefined || (last?.name === name && last.lane === lane)) continue;
    last = { lane, name };
    const queue = topology.vhost(laneOf(lane).vhost).queues.get(name);
    if (!queue?.rules.deadLetter) continue;
    sighted(queue.vhost.name, reason === 'cycle' ? advice.deadLetterCycle(queue) : advice.deadLetterUnroutable(queue));
  }
}
