/* Where a sink sends a message. Headers choose only what the options leave open, so that these confine its writers. */
import { Refusal, SetupError } from '../../core/errors.ts';
import type { ContentParts } from '../../core/message/content.ts';
import type { Edits, Table } from '../../core/message/table.ts';
import { TARGET_HEADERS, targetIn } from '../headers.ts';
import type { Options } from '../options.ts';

export interface Target {
  readonly exchange: string | undefined;
  readonly routingKey: string | undefined;
}

/** CC and BCC were for Tarry's routing, and would lead past the target at the far side. */
const SPENT_HEADERS = [...Object.values(TARGET_HEADERS), 'CC', 'BCC'];

export function targetOption(options: Options): Target {
  const [queue, exchange, routingKey] = ['queue', 'exchange', 'routingKey'].map((name) => options.name(name));
  if (queue === undefined) return { exchange, routingKey };
  if (queue === '') throw new SetupError('queue: is empty');
  if (exchange !== undefined || routingKey !== undefined) {
    throw new SetupError('give either queue, or exchange and routingKey');
  }
  return { exchange: '', routingKey: queue };
}

/** Throws a `Refusal` if there is none, or if the headers ask for another than the sink has. */
export function targetOf(fixed: Target, headers: Table): Target & { readonly exchange: string } {
  const asked = askedIn(headers);
  for (const [part, word] of [
    ['exchange', 'exchange'],
    ['routingKey', 'routing key'],
  ] as const) {
    if (fixed[part] === undefined || asked[part] === undefined || fixed[part] === asked[part]) continue;
    throw new Refusal(
      'access-refused',
      `its headers ask for the ${word} '${asked[part]}', and this sink sends only with '${fixed[part]}'`,
    );
  }
  const exchange = fixed.exchange ?? asked.exchange;
  if (exchange === undefined) {
    throw new Refusal('no-route', `it has no target: give it ${TARGET_HEADERS.queue} or ${TARGET_HEADERS.exchange}`);
  }
  return { exchange, routingKey: fixed.routingKey ?? asked.routingKey };
}

export function addressed(fixed: Target, message: ContentParts): ContentParts {
  const { properties, body } = message;
  const { exchange, routingKey = message.routingKey } = targetOf(fixed, properties.headers);
  const edits: Edits = SPENT_HEADERS.filter((name) => properties.headers.has(name)).map((name) => [name, undefined]);
  return { exchange, routingKey, properties: edits.length > 0 ? properties.withHeaders(edits) : properties, body };
}

function askedIn(headers: Table): Target {
  const queue = targetIn(headers, 'queue');
  const asked = { exchange: targetIn(headers, 'exchange'), routingKey: targetIn(headers, 'routingKey') };
  if (queue === undefined) return asked;
  if (asked.exchange === undefined && asked.routingKey === undefined) return { exchange: '', routingKey: queue };
  throw new Refusal(
    'invalid-argument',
    `give either ${TARGET_HEADERS.queue}, or ${TARGET_HEADERS.exchange} and ${TARGET_HEADERS.routingKey}`,
  );
}
