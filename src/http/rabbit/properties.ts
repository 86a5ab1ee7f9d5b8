/* A message's properties, under the names that they have in AMQP's specification. */
import { Properties, type PropertyValues } from '../../core/message/properties.ts';
import type { Body } from './body.ts';
import { plainTable } from './values.ts';

const TEXTS = [
  ['content_type', 'contentType'],
  ['content_encoding', 'contentEncoding'],
  ['correlation_id', 'correlationId'],
  ['reply_to', 'replyTo'],
  ['expiration', 'expiration'],
  ['message_id', 'messageId'],
  ['type', 'type'],
  ['user_id', 'userId'],
  ['app_id', 'appId'],
  ['cluster_id', 'clusterId'],
] as const;

const NUMBERS = [
  ['delivery_mode', 'deliveryMode', 255],
  ['priority', 'priority', 255],
  ['timestamp', 'timestamp', Number.MAX_SAFE_INTEGER],
] as const;

export function propertiesOf(given: Body, user: string): Properties {
  const values: PropertyValues = {};
  for (const [theirs, ours] of TEXTS) if (given.has(theirs)) values[ours] = given.name(theirs);
  for (const [theirs, ours, max] of NUMBERS) if (given.has(theirs)) values[ours] = given.whole(theirs, 0, max);
  if (given.has('headers')) values.headers = given.fields('headers');
  if ((values.userId ?? user) !== user)
    throw given.wrong('user_id', `must be your own name, '${user}', or be left out`);
  return Properties.of(values);
}

export function propertiesView(properties: Properties): object {
  const headers = properties.get('headers');
  return {
    ...Object.fromEntries([...TEXTS, ...NUMBERS].map(([theirs, ours]) => [theirs, properties.get(ours)])),
    headers: headers && plainTable(headers),
  };
}
