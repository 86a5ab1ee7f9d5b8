/* The wording of each advisory. It names nothing but its subject and what that subject's own definition names. */
import { formatDuration } from '../time/duration.ts';
import { SECOND_MS } from '../time/units.ts';
import type { Exchange, Queue } from '../topology/topology.ts';
import type { Advisory, AdvisoryCode, Subject } from './types.ts';

const quoted = (name: string): string => JSON.stringify(name);

function about({ kind, name }: Subject, code: AdvisoryCode, what: string, remedy: string): Advisory {
  return { code, subject: { kind, name }, explanation: `The ${kind} ${quoted(name)} ${what}`, remedy };
}

function targetOf({ rules: { deadLetter } }: Queue): string {
  const exchange = deadLetter?.exchange ? `the exchange ${quoted(deadLetter.exchange)}` : 'the default exchange';
  const key = deadLetter?.routingKey;
  return `${exchange} with ${key === undefined ? 'their own routing keys' : `the routing key ${quoted(key)}`}`;
}

function offset(aheadMs: number): string {
  const roundedMs = Math.round(Math.abs(aheadMs) / SECOND_MS) * SECOND_MS;
  return `${formatDuration(roundedMs)} ${aheadMs > 0 ? 'ahead of' : 'behind'}`;
}

const GIVE_DEAD_LETTER =
  'Give it a dead-letter exchange, which a policy can do without declaring it again. Or publish to the final queue with x-deliver-in, and no TTL.';

export const advice = {
  queueMissing: (name: string): Advisory =>
    about(
      { kind: 'queue', name },
      'queue-missing',
      'does not exist, but messages are pending for it. Each is parked when it is due.',
      'Declare it, and replay what has been parked. If the name is a mistake, cancel them and send them again.',
    ),

  ttlWithoutDeadLetter: (queue: Queue): Advisory =>
    about(
      queue,
      'ttl-without-dead-letter',
      `has a TTL of ${formatDuration(queue.rules.ttlMs)} and no dead-letter exchange, so messages that expire simply vanish.`,
      GIVE_DEAD_LETTER,
    ),

  expirationWithoutDeadLetter: (queue: Queue): Advisory =>
    about(
      queue,
      'ttl-without-dead-letter',
      'gets messages with an expiration, and has neither a consumer nor a dead-letter exchange, so those that expire simply vanish.',
      GIVE_DEAD_LETTER,
    ),

  consumerOnWaitingQueue: (queue: Queue): Advisory =>
    about(
      queue,
      'consumer-on-waiting-queue',
      `dead-letters its messages after ${formatDuration(queue.rules.ttlMs)}, but has a consumer, which gets them at once.`,
      'If the TTL is meant as a delay, consume from the queue that the dead letters reach instead.',
    ),

  temporaryWaitingQueue: (queue: Queue): Advisory =>
    about(
      queue,
      'temporary-waiting-queue',
      `${queue.definition.owner ? 'is exclusive, so it is deleted with its connection' : 'is auto-delete, so it is deleted when its last consumer leaves'}. The messages that wait in it are then lost, and not dead-lettered.`,
      'Declare it durable, and neither exclusive nor auto-delete.',
    ),

  expiresBeforeTtl: (queue: Queue): Advisory =>
    about(
      queue,
      'expires-before-ttl',
      `is deleted after ${formatDuration(queue.rules.expiresMs)} without use, and its messages with it, before their TTL of ${formatDuration(queue.rules.ttlMs)} is over. Publishing does not count as use.`,
      'Remove x-expires. Or make it longer than the TTL, and declare the queue again before each publish.',
    ),

  deadLetterExchangeMissing: (queue: Queue): Advisory =>
    about(
      queue,
      'dead-letter-exchange-missing',
      `sends dead letters to ${targetOf(queue)}, but that exchange does not exist, so they are parked.`,
      'Declare the exchange and bind a queue to it, or correct the name. Then replay what was parked.',
    ),

  deadLetterUnroutable: (queue: Queue): Advisory =>
    about(
      queue,
      'dead-letter-unroutable',
      `sends dead letters to ${targetOf(queue)}, from where they reach no queue, so they are parked.`,
      queue.rules.deadLetter?.exchange
        ? 'Bind a queue to that exchange with a key that matches, or set x-dead-letter-routing-key to one that is bound. Then replay what was parked.'
        : 'Set x-dead-letter-routing-key to the name of a queue, or declare the queue that it names. Then replay what was parked.',
    ),

  deadLetterCycle: (queue: Queue): Advisory =>
    about(
      queue,
      'dead-letter-cycle',
      `sends dead letters to ${targetOf(queue)}, from where they come back to it with no consumer's rejection on the way, so they are parked.`,
      'Set a dead-letter exchange or routing key that leads elsewhere. To try a message again later, use x-retry-delays.',
    ),

  misspeltArguments: (subject: Queue | Exchange, slips: readonly { typed: string; meant: string }[]): Advisory =>
    about(
      subject,
      'misspelt-argument',
      `was declared with ${slips.map(({ typed }) => quoted(typed)).join(' and ')}, which Tarry does not know and ignores.`,
      `Write ${slips.map(({ meant }) => meant).join(' and ')}. Arguments cannot be changed, so delete the ${subject.kind} and declare it again, or use a policy.`,
    ),

  delayIgnored: (subject: Queue | Exchange): Advisory =>
    about(
      subject,
      'x-delay-ignored',
      'was sent a message with x-delay, and did not delay it: that header works only at an exchange of type x-delayed-message.',
      'Send x-deliver-in instead, which takes the same milliseconds and works on any exchange.',
    ),

  clientClockOff: (user: string, aheadMs: number): Advisory =>
    about(
      { kind: 'user', name: user },
      'client-clock-off',
      `sent a message whose timestamp was ${offset(aheadMs)} the broker's clock. Due times that are worked out by that client's clock are as far off.`,
      "Synchronise the client's clock, and check its time zone. A delay, unlike an instant, does not depend on either.",
    ),

  nodeClockOff: (node: string, host: string, aheadMs: number): Advisory =>
    about(
      { kind: 'node', name: node },
      'node-clock-off',
      `on ${quoted(host)} has a clock that is ${offset(aheadMs)} the database's. Messages fall due by the database's clock.`,
      "Synchronise the clocks of this host and of the database's, for example with NTP.",
    ),
} as const;
