import { exchangeOf, routingKeyOf } from './address.ts';
import type { ContentParts } from './content.ts';
import { deathHeaders } from './deaths.ts';
import type { Message } from './journey.ts';
import { type Field, field } from './table.ts';
import { pluginDelayOf, TIMING_HEADERS } from './timing.ts';

type Edits = Record<string, Field | undefined>;

/**
 * A message as a consumer sees it: its content with its journey written into the headers.
 * `deliveryCount` becomes `x-delivery-count` unless it is 0.
 */
export function present(message: Message, deliveryCount = 0): ContentParts {
  const { content, journey } = message;
  const { headers } = content.properties;
  const { dueAt, deadLetter } = journey;
  const hasBcc = headers.get('BCC') !== undefined;
  if (dueAt === undefined && !deadLetter && !hasBcc && deliveryCount === 0) return content;

  const edits: Edits = {};
  if (hasBcc) edits.BCC = undefined;
  if (dueAt !== undefined) {
    // Either way, publishing the message again as it was received does not delay it again.
    const pluginDelayMs = pluginDelayOf(headers);
    if (pluginDelayMs > 0) edits['x-delay'] = field.integer(-pluginDelayMs);
    else {
      for (const name of TIMING_HEADERS) if (headers.get(name)) edits[name] = undefined;
      edits['x-due-at'] = field.integer(dueAt);
    }
  }
  if (deadLetter) Object.assign(edits, deathHeaders(deadLetter, headers));
  if (deliveryCount > 0) edits['x-delivery-count'] = field.integer(deliveryCount);

  const changed = { headers: headers.with(edits) };
  return {
    exchange: exchangeOf(message),
    routingKey: routingKeyOf(message),
    properties: content.properties.with(deadLetter ? { ...changed, expiration: undefined } : changed),
    body: content.body,
  };
}
