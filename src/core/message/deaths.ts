import { addKeys, exchangeOf, routingKeyOf } from './address.ts';
import type { DeadLetter, Death, DeathReason, Journey, Message } from './journey.ts';
import { type Field, field, type Table } from './table.ts';
import { ttlOf } from './timing.ts';

export interface Circumstances {
  readonly queue: string;
  readonly reason: DeathReason;
  readonly now: number;
}

/** The journey of a message on its way to a dead-letter exchange. */
export function afterDeath(
  message: Message,
  { queue, reason, now }: Circumstances,
  target: { readonly exchange: string; readonly routingKey: string | undefined },
): Journey {
  const before = message.journey.deadLetter;
  const last = { queue, reason, exchange: exchangeOf(message) };
  const ttlMs = ttlOf(message);
  const earlier = before?.deaths.find((death) => death.queue === queue && death.reason === reason);
  const death: Death = earlier
    ? { ...earlier, count: earlier.count + 1 }
    : {
        ...last,
        count: 1,
        firstAt: Math.floor(now),
        routingKey: routingKeyOf(message),
        withCc: before?.routingKey === undefined,
        expiration: Number.isFinite(ttlMs) ? String(ttlMs) : undefined,
      };
  const deadLetter: DeadLetter = {
    exchange: target.exchange,
    routingKey: target.routingKey ?? before?.routingKey,
    deaths: [death, ...(before?.deaths.filter((other) => other !== earlier) ?? [])],
    first: before?.first ?? last,
    last,
  };
  // Attempts are counted afresh in the next queue.
  return { id: message.journey.id, dueAt: message.journey.dueAt, deadLetter };
}

/** Whether a dead letter would come back to `queue` with no consumer's rejection on the way round. */
export function closesCycle({ deadLetter }: Journey, queue: string): boolean {
  for (const death of deadLetter?.deaths ?? []) {
    if (death.reason === 'rejected') return false;
    if (death.queue === queue) return true;
  }
  return false;
}

/** RabbitMQ's dead-letter headers, with its wire types. */
export function deathHeaders({ deaths, first, last }: DeadLetter, published: Table): Record<string, Field> {
  const entry = (death: Death): Field =>
    field.table({
      count: field.integer(death.count),
      reason: field.text(death.reason),
      queue: field.text(death.queue),
      time: field.timestamp(Math.floor(death.firstAt / 1000)),
      exchange: field.text(death.exchange),
      'routing-keys': field.array(
        (death.withCc ? addKeys([death.routingKey], published, 'CC') : [death.routingKey]).map(field.text),
      ),
      'original-expiration': death.expiration === undefined ? undefined : field.text(death.expiration),
    });
  return {
    'x-death': field.array(deaths.map(entry)),
    'x-first-death-reason': field.text(first.reason),
    'x-first-death-queue': field.text(first.queue),
    'x-first-death-exchange': field.text(first.exchange),
    'x-last-death-reason': field.text(last.reason),
    'x-last-death-queue': field.text(last.queue),
    'x-last-death-exchange': field.text(last.exchange),
  };
}
