/* A message's destination, properties and body, between JSON and the core. */
import { isUtf8 } from 'node:buffer';
import { BODY_BYTES_MAX } from '../core/limits.ts';
import { routingKeysOf } from '../core/message/address.ts';
import { type ContentParts, newContent } from '../core/message/content.ts';
import { JUST_PUBLISHED } from '../core/message/journey.ts';
import { pluginDelayOf } from '../core/message/timing.ts';
import type { Session } from '../core/session.ts';
import { checkTopicName } from '../core/topics/names.ts';
import { child, fromBase64, inField, invalid, requireText } from './fields.ts';
import { PROPERTIES_BYTES_MAX } from './limits.ts';
import { problem } from './problem.ts';
import { type PropertyFields, propertiesOf, propertyReader } from './properties.ts';
import type * as T from './types.ts';

type Address = Pick<ContentParts, 'exchange' | 'routingKey'>;

const readProperties = propertyReader([]);

export function contentOf(input: T.Payload & PropertyFields, path: string): ContentParts {
  const { exchange, routingKey } = addressOf(input, path);
  const content = { exchange, routingKey, properties: propertiesOf(input, path), body: bodyOf(input, path) };
  const { bytes, headers } = content.properties;
  const field = child(path, 'headers');
  if (bytes.length > PROPERTIES_BYTES_MAX) {
    const complaint = `take ${bytes.length} bytes with the properties, and the limit is ${PROPERTIES_BYTES_MAX}; move data to the body`;
    throw problem('limit-exceeded', complaint, { field });
  }
  if (input.headers) {
    inField(field, () => routingKeysOf({ content: newContent(content), journey: JUST_PUBLISHED }));
    // One that has been served is negative, and may be sent on.
    const plugin = child(field, 'x-delay');
    if (inField(plugin, () => pluginDelayOf(headers)) > 0) {
      throw invalid(plugin, 'is a header for AMQP; here, use the field delay, which works on any exchange');
    }
  }
  return content;
}

export function addressOf({ queue, exchange, routingKey, topic, tag }: T.Payload, path: string): Address {
  if (topic !== undefined) {
    if ((queue ?? exchange) !== undefined)
      throw invalid(
        child(path, 'topic'),
        `cannot stand with ${queue === undefined ? 'exchange' : 'queue'}; give one of the two`,
      );
    if (routingKey !== undefined) throw invalid(child(path, 'routingKey'), 'is for an exchange; with topic, give tag');
    inField(child(path, 'topic'), () => checkTopicName(topic));
    return { exchange: topic, routingKey: tag ?? '' };
  }
  if (tag !== undefined) throw invalid(child(path, 'tag'), 'is for a topic; give topic too, or leave it out');
  if (queue === undefined) {
    if (exchange === undefined)
      throw invalid(child(path, 'queue'), 'is missing; give a queue, a topic, or an exchange and a routingKey');
    return { exchange, routingKey: routingKey ?? '' };
  }
  if (exchange !== undefined) throw invalid(child(path, 'exchange'), 'cannot stand with queue; give one of the two');
  if (routingKey !== undefined) throw invalid(child(path, 'routingKey'), 'is for an exchange; leave it out with queue');
  return { exchange: '', routingKey: queue };
}

export function bodyOf({ body, bodyBase64 }: T.Body, path: string): Buffer {
  const field = child(path, bodyBase64 === undefined ? 'body' : 'bodyBase64');
  if (body !== undefined && bodyBase64 !== undefined)
    throw invalid(field, 'cannot stand with body; give one of the two');
  const bytes = bodyBase64 === undefined ? Buffer.from(requireText(field, body ?? '')) : fromBase64(field, bodyBase64);
  if (bytes.length <= BODY_BYTES_MAX) return bytes;
  const complaint = `is ${bytes.length} bytes long, and the limit is ${BODY_BYTES_MAX}; send a reference to the data instead`;
  throw problem('limit-exceeded', complaint, { field, status: 413 });
}

export function requireSender({ userId }: T.Payload, user: string, path: string): void {
  if (userId === undefined || userId === user) return;
  throw problem('access-refused', `must be your own name, '${user}', or be left out`, { field: child(path, 'userId') });
}

export function bodyFields(body: Buffer): T.Body {
  return isUtf8(body) ? { body: body.toString() } : { bodyBase64: body.toString('base64') };
}

/** Whether it is text goes by the whole body, so that a cut never turns text into bytes, or bytes into text. */
export function shownBody(body: Buffer, { bodyBytesMax }: T.BodyLimit): T.ShownBody {
  if (bodyBytesMax === undefined) return bodyFields(body);
  if (!isUtf8(body)) return { bodyBase64: body.toString('base64', 0, bodyBytesMax), bodyBytes: body.length };
  let end = bodyBytesMax;
  while (((body[end] ?? 0) & 0xc0) === 0x80) end--;
  return { body: body.toString('utf8', 0, end), bodyBytes: body.length };
}

/** Undefined unless its exchange is a topic's. */
export function topicAddressOf({ exchange, routingKey }: Address, { topics }: Session): T.TopicAddress | undefined {
  if (exchange === '' || !topics.typeOf(exchange)) return undefined;
  return routingKey === '' ? { topic: exchange } : { topic: exchange, tag: routingKey };
}

/** The fields that would send this content again. */
export function payloadOf(content: ContentParts, session: Session | undefined): T.Payload {
  const { exchange, routingKey, properties, body } = content;
  const address = exchange === '' && routingKey !== '' ? { queue: routingKey } : { exchange, routingKey };
  const { headers, ...rest } = readProperties(properties);
  return {
    ...((session && topicAddressOf(content, session)) ?? address),
    ...bodyFields(body),
    ...(Object.keys(headers).length > 0 && { headers }),
    ...rest,
  };
}
