import type { Tarry } from '../../src/client/index.ts';

/** Every queue and lane of the traffic starts with this. */
export const PREFIX = 'ledger';
export const TOPIC = 'ledger-topic';
export const REMOTING_GROUP = 'remoting';

export const QUEUE = {
  /** Consumed over AMQP. It has no retries, so an id names only the first wait of a message. */
  plain: 'ledger.plain',
  /** Consumed over `/v1`, where an ack has an answer. */
  leased: 'ledger.leased',
  /** One consumer at a time, which sees the order of its lane. */
  lane: 'ledger.lane',
  /** Message groups, consumed over both. */
  groups: 'ledger.groups',
  /** Messages expire here, into `plain`. */
  waiting: 'ledger.waiting',
  /** Messages are rejected here, into `plain`. */
  work: 'ledger.work',
  remoting: `${TOPIC}@${REMOTING_GROUP}`,
  topic: `${TOPIC}@v1`,
} as const;

/** Both lead to `plain` and `leased`, whose copies share a body. */
export const EXCHANGE = { fanout: 'ledger.fanout', delayed: 'ledger.delayed' } as const;
export const BOTH: readonly string[] = [QUEUE.plain, QUEUE.leased];
export const TOPIC_QUEUES: readonly string[] = [QUEUE.remoting, QUEUE.topic];

/** Done once: a broker that forgets any of it loses messages. */
export async function declare(tarry: Tarry): Promise<void> {
  const toPlain = { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': QUEUE.plain };
  await Promise.all([
    ...[QUEUE.plain, QUEUE.leased, QUEUE.lane].map((name) => tarry.queues.declare(name)),
    ...[QUEUE.waiting, QUEUE.work].map((name) => tarry.queues.declare(name, { arguments: toPlain })),
    tarry.queues.declare(QUEUE.groups, { arguments: { 'x-retry-delays': '20ms' } }),
    tarry.exchanges.declare(EXCHANGE.fanout, { type: 'fanout' }),
    tarry.exchanges.declare(EXCHANGE.delayed, { type: 'x-delayed-message', arguments: { 'x-delayed-type': 'fanout' } }),
    tarry.topics.put(TOPIC, { retention: 0 }),
  ]);
  await Promise.all([
    ...Object.values(EXCHANGE).flatMap((name) => BOTH.map((queue) => tarry.exchanges.bind(name, { queue }))),
    // Each crash may use up a retry.
    ...[REMOTING_GROUP, 'v1'].map((group) => tarry.topics.groups.put(TOPIC, group, { retries: 1000 })),
  ]);
}
