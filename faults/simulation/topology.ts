import { field, Table } from '../../src/core/message/table.ts';
import type { Session } from '../../src/core/session.ts';
import { DAY_MS } from '../../src/core/time/units.ts';
import { RETRY_DELAYS_MS, ROUTES, TTL_MS } from './history.ts';
import { RECURRING_BODY } from './receivers.ts';
import { contentOf } from './senders.ts';

export const RUN_EVERY_MS = 7 * DAY_MS;

const TO_DEAD = { 'x-dead-letter-exchange': field.text(''), 'x-dead-letter-routing-key': field.text('dead') };
const EXPIRING = { ...TO_DEAD, 'x-message-ttl': field.integer(TTL_MS) };
const QUEUES = {
  plain: {},
  pushed: {},
  pulled: {},
  purged: {},
  ordered: {},
  dead: {},
  single: { 'x-single-active-consumer': field.boolean(true) },
  retrying: { ...TO_DEAD, 'x-retry-delays': field.text(RETRY_DELAYS_MS.join(' ')) },
  expiring: EXPIRING,
  limited: { ...EXPIRING, 'x-max-length': field.integer(3) },
};

export async function declare(session: Session, runsAt: readonly number[]): Promise<void> {
  const none = Table.of({});
  const lasting = { durable: true, autoDelete: false };
  for (const [name, args] of Object.entries(QUEUES))
    await session.declareQueue({ ...lasting, name, serverNamed: false, exclusive: false, arguments: Table.of(args) });
  await session.declareExchange({ ...lasting, name: 'fanout', type: 'fanout', internal: false, arguments: none });
  for (const destination of [...ROUTES.fanout, 'purged'])
    await session.bind({ source: 'fanout', destinationKind: 'queue', destination, routingKey: '', arguments: none });
  const rule = { repeat: { everyMs: RUN_EVERY_MS }, start: runsAt[0], end: runsAt.at(-1), missed: 'all' } as const;
  await session.control.putRecurrence('weekly', rule, contentOf({ to: 'plain', body: RECURRING_BODY }));
}
