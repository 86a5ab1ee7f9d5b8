import { exchangeOf, routingKeyOf } from './address.ts';
import type { ContentParts } from './content.ts';
import { deathHeaders } from './deaths.ts';
import type { Message } from './journey.ts';
import { KEY_HEADER, MODE_HEADER } from './labels.ts';
import { type Edits, field, type Table } from './table.ts';
import { pluginDelayIn, TIMING_HEADERS } from './timing.ts';

/** Each becomes a header unless it is 0. */
export interface DeliveryCounts {
  readonly deliveryCount: number;
  readonly attempt: number;
}

const SPENT_HEADERS = [...TIMING_HEADERS, KEY_HEADER, MODE_HEADER];

/** A message as a consumer sees it: its content with its journey written into the headers. BCC is kept for a broker that has yet to route it. */
export function present(message: Message & Partial<DeliveryCounts>, keepsBcc = false): ContentParts {
  const { content, journey, deliveryCount = 0, attempt = 0 } = message;
  const { headers } = content.properties;
  const { dueAt, deadLetter } = journey;
  const hasBcc = !keepsBcc && headers.has('BCC');
  if (dueAt === undefined && !deadLetter && !hasBcc && deliveryCount === 0 && attempt === 0) return content;

  const edits: Edits = dueAt === undefined ? [] : releaseEdits(headers, dueAt);
  if (hasBcc) edits.push(['BCC', undefined]);
  if (deadLetter) edits.push(...Object.entries(deathHeaders(deadLetter, headers)));
  if (deliveryCount > 0) edits.push(['x-delivery-count', field.integer(deliveryCount)]);
  if (attempt > 0) edits.push(['x-attempt', field.integer(attempt)]);

  const properties = content.properties.withHeaders(edits);
  return {
    exchange: exchangeOf(message),
    routingKey: routingKeyOf(message),
    properties: deadLetter ? properties.with({ expiration: undefined }) : properties,
    body: content.body,
  };
}

/** After these, publishing the message again as it was received neither delays it nor touches its key. */
function releaseEdits(headers: Table, dueAt: number): Edits {
  const edits: Edits = [];
  const key = headers.get(KEY_HEADER);
  const pluginDelayMs = pluginDelayIn(headers.get('x-delay'));
  if (pluginDelayMs > 0) {
    edits.push(['x-delay', field.integer(-pluginDelayMs)]);
    if (!key) return edits;
  }
  for (const name of SPENT_HEADERS) if (headers.has(name)) edits.push([name, undefined]);
  edits.push(['x-due-at', field.integer(dueAt)]);
  if (key) edits.push(['x-released-key', key]);
  return edits;
}
