/* A message's JSON fields to and from its encoded properties. */
import { NAME_BYTES_MAX, TTL_MS_MAX } from '../core/limits.ts';
import { GROUP_HEADER, KEY_HEADER, MODE_HEADER } from '../core/message/labels.ts';
import { Properties, type PropertyValues } from '../core/message/properties.ts';
import { type Field, field, textOf } from '../core/message/table.ts';
import { TIMING_HEADERS } from '../core/message/timing.ts';
import { child, invalid, isText } from './fields.ts';
import { jsonOf, secondsOf, tableOf } from './headers.ts';
import { durationOf } from './times.ts';
import type * as T from './types.ts';

const PERSISTENT = 2;
const TEXTS = [
  'contentType',
  'contentEncoding',
  'correlationId',
  'replyTo',
  'messageId',
  'type',
  'appId',
  'userId',
] as const;

/** Headers that are fields here, so that there is one way to say each thing. */
const FIELD_OF_HEADER: ReadonlyMap<string, string> = new Map([
  ...TIMING_HEADERS.map((name) => [name, 'delay, at or level'] as const),
  [KEY_HEADER, 'key'],
  [MODE_HEADER, 'mode'],
  [GROUP_HEADER, 'group'],
]);

export type PropertyFields = T.MessageProperties & Pick<T.MessageInput, 'key' | 'mode'>;

const PLAIN = Properties.of({ deliveryMode: PERSISTENT });
const FIELDS: ReadonlySet<string> = new Set<keyof PropertyFields>([
  ...TEXTS,
  'headers',
  'group',
  'key',
  'mode',
  'priority',
  'ttl',
  'timestamp',
]);

/** Most messages have no property at all, and share one encoding. */
function isPlain(input: PropertyFields): boolean {
  for (const name in input) if (FIELDS.has(name)) return false;
  return true;
}

export function propertiesOf(input: PropertyFields, path: string): Properties {
  if (isPlain(input)) return PLAIN;
  const at = child(path, 'headers');
  const given = input.headers ?? {};
  for (const name of Object.keys(given)) {
    const instead = FIELD_OF_HEADER.get(name);
    if (instead) throw invalid(child(at, name), `is a header for AMQP; here, use the field ${instead}`);
  }
  const label = (text: string | undefined): Field | undefined => (text === undefined ? undefined : field.text(text));
  const headers = tableOf(given, at).with({
    [GROUP_HEADER]: label(input.group),
    [KEY_HEADER]: label(input.key),
    [MODE_HEADER]: label(input.mode),
  });
  const values: PropertyValues = { deliveryMode: PERSISTENT, priority: input.priority };
  if (headers.bytes.length > 0) values.headers = headers;
  for (const name of TEXTS) if (input[name] !== undefined) values[name] = input[name];
  if (input.ttl !== undefined) values.expiration = String(durationOf(child(path, 'ttl'), input.ttl, TTL_MS_MAX));
  if (input.timestamp === undefined) return Properties.of(values);
  const properties = Properties.of({ ...values, timestamp: 0 });
  properties.bytes.writeBigUInt64BE(secondsOf(input.timestamp, child(path, 'timestamp')), timestampAt(properties));
  return properties;
}

/** Makes a reader of properties that leaves out these headers, as well as those that are fields. */
export function propertyReader(
  hidden: readonly string[],
): (properties: Properties) => T.MessageProperties & { headers: T.Headers } {
  const without = new Set([...FIELD_OF_HEADER.keys(), ...hidden]);
  return (properties) => {
    if (properties.isBare) return { headers: {} };
    const fields: T.MessageProperties & { headers: T.Headers } = { headers: jsonOf(properties.headers, without) };
    const group = labelOf(properties, GROUP_HEADER);
    if (group) fields.group = group;
    for (const name of TEXTS) {
      const text = properties.get(name);
      // Each byte that is not UTF-8 has become three, and the text must still fit if it is sent back.
      if (text !== undefined) fields[name] = isText(text, NAME_BYTES_MAX) ? text : text.replaceAll('\ufffd', '?');
    }
    const priority = properties.get('priority');
    if (priority !== undefined) fields.priority = priority;
    const seconds = properties.get('timestamp');
    if (seconds !== undefined) {
      fields.timestamp = Number.isSafeInteger(seconds)
        ? seconds
        : String(properties.bytes.readBigUInt64BE(timestampAt(properties)));
    }
    const ttl = Number(properties.get('expiration'));
    if (Number.isSafeInteger(ttl)) fields.ttl = ttl;
    return fields;
  };
}

/** A key or a group may have come as bytes or as an integer. */
export function labelOf({ headers }: Properties, name: string): string | undefined {
  const value = headers.get(name);
  return value && (value.type === 'integer' ? String(value.value) : textOf(value));
}

/** Some senders count nanoseconds, which need all 64 bits, so the timestamp is read and written in place. */
function timestampAt(properties: Properties): number {
  const after = { type: undefined, userId: undefined, appId: undefined, clusterId: undefined };
  return properties.with(after).bytes.length - 8;
}
