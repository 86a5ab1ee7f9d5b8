/* What export writes into `restore`. It is not public, so it is not in the OpenAPI document. */
import Type from 'typebox';
import { DETAIL_LENGTH_MAX } from '../../core/limits.ts';
import { type Cause, PARK_REASONS } from '../../core/message/entry.ts';
import type { DeathReason } from '../../core/message/journey.ts';
import { LANE } from './messages.ts';
import { choice, flag, name, object, optional, shortText, text, whole } from './parts.ts';
import { ProducerGroup } from './transactions.ts';

/** The end of the year 9999. */
const INSTANT_MAX = 253_402_300_799_999;
const COUNT_MAX = 2 ** 32 - 1;
const DEATHS_MAX = 10_000;

/** Takes a record, so that a value added to the core's type fails to compile here. */
function oneOf<V extends string>(values: Record<V, true>, description: string): Type.TUnsafe<V> {
  return Type.Unsafe(choice(Object.keys(values), description));
}

const dueAt = whole('Epoch milliseconds.', 0, INSTANT_MAX);
const count = whole('A count.', 0, COUNT_MAX);

const SUMMARY = {
  queue: shortText('Where it died.'),
  reason: oneOf<DeathReason>({ rejected: true, expired: true, maxlen: true, delivery_limit: true }, 'Why.'),
  exchange: shortText('What it had come through.'),
};

const Death = object({
  ...SUMMARY,
  count,
  firstAt: whole('Epoch milliseconds.', 0, INSTANT_MAX),
  routingKey: shortText('Its routing key then.'),
  withCc: flag('Whether CC still counted.'),
  expiration: optional(shortText('The TTL that it lost.')),
});

const Journey = object({
  id: optional(object({ lane: count, at: dueAt, seq: whole('Its order of arrival.', 0, 36 ** 10 - 1) })),
  dueAt: optional(dueAt),
  retry: optional(object({ count, deliveries: count, failures: count })),
  deadLetter: optional(
    object({
      exchange: shortText('The dead-letter exchange.'),
      routingKey: optional(shortText('Replaces the published keys.')),
      deaths: Type.Array(Death, { minItems: 1, maxItems: DEATHS_MAX }),
      first: object(SUMMARY),
      last: object(SUMMARY),
    }),
  ),
});

const Hold = object({
  producerGroup: ProducerGroup,
  user: name('Its sender.'),
  checks: count,
  checksMax: count,
  checkEveryMs: whole('Between check-backs.'),
  checkAt: dueAt,
});

export const Restore = object({
  id: name('Its id.'),
  lane: object(LANE),
  dueAt,
  cause: oneOf<Cause>({ delay: true, 'dead-letter': true, retry: true, replay: true }, 'Why it is in a lane.'),
  reason: optional(choice(PARK_REASONS, 'Why it is parked.')),
  detail: optional(Type.String({ maxLength: DETAIL_LENGTH_MAX, description: 'The same in words.' })),
  origin: optional(Type.String({ maxLength: DETAIL_LENGTH_MAX, description: 'Where a source found it.' })),
  onlyQueue: optional(shortText('The one queue that it is for.')),
  hold: optional(Hold),
  journey: Journey,
  properties: optional(text('The encoded properties, if the fields would not rebuild them.')),
  check: name('A digest of the line, which shows whether it was edited.'),
});
