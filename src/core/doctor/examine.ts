/* The mistakes that the topology shows. They are worked out afresh each time, so one that is mended is gone at once. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Exchange, Queue, Vhost } from '../topology/topology.ts';
import { advice } from './advice.ts';
import { deadLetterExchangeOf, expiresInCycle, type Outlook, outlookFrom, routesNowhere } from './dead-letter-paths.ts';
import { misspellingsIn } from './misspellings.ts';
import type { Advisory } from './types.ts';

/** A large vhost must not make messages late. */
const SUBJECTS_PER_TURN = 128;

export async function examine(vhost: Vhost, isWanted: (subject: Queue | Exchange) => boolean): Promise<Advisory[]> {
  const found: Advisory[] = [];
  const outlooks = new Map<Exchange, Outlook>();
  for (const [index, subject] of [...vhost.exchanges.values(), ...vhost.queues.values()].entries()) {
    if ((index + 1) % SUBJECTS_PER_TURN === 0) await nextTurn();
    if (!isWanted(subject)) continue;
    const slips = misspellingsIn(subject);
    if (slips.length > 0) found.push(advice.misspeltArguments(subject, slips));
    if (subject.kind === 'queue') found.push(...ofWaiting(subject), ...ofDeadLetters(subject, outlooks));
  }
  return found;
}

export function isTemporary({ definition }: Queue): boolean {
  return definition.autoDelete || definition.owner !== undefined;
}

function* ofWaiting(queue: Queue): Iterable<Advisory> {
  const { ttlMs, expiresMs, deadLetter } = queue.rules;
  // A TTL of 0 asks for "now or never", and is no delay. Nor is that of a consumer group.
  if (ttlMs === 0 || !Number.isFinite(ttlMs) || queue.group) return;
  if (deadLetter) {
    if (queue.consumers.size > 0) yield advice.consumerOnWaitingQueue(queue);
    if (isTemporary(queue)) yield advice.temporaryWaitingQueue(queue);
  } else if (isTemporary(queue)) {
    // Frameworks make these for replies and events, which are meant to lapse.
    return;
  } else yield advice.ttlWithoutDeadLetter(queue);
  if (expiresMs <= ttlMs) yield advice.expiresBeforeTtl(queue);
}

function* ofDeadLetters(queue: Queue, outlooks: Map<Exchange, Outlook>): Iterable<Advisory> {
  if (!queue.rules.deadLetter) return;
  const exchange = deadLetterExchangeOf(queue);
  if (!exchange) {
    yield advice.deadLetterExchangeMissing(queue);
    return;
  }
  const outlook = outlooks.get(exchange) ?? outlookFrom(exchange);
  outlooks.set(exchange, outlook);
  if (routesNowhere(queue, exchange, outlook)) yield advice.deadLetterUnroutable(queue);
  else if (expiresInCycle(queue)) yield advice.deadLetterCycle(queue);
}
