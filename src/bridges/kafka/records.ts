/* A Kafka record as a message and back. What a message has no place for goes into headers that JSON can hold. */

import { isUtf8 } from 'node:buffer';
import type { KafkaRecord } from '@platformatic/kafka';
import { textAt } from '../../core/bytes.ts';
import { Refusal } from '../../core/errors.ts';
import { NAME_BYTES_MAX } from '../../core/limits.ts';
import type { ContentParts } from '../../core/message/content.ts';
import { GROUP_HEADER, KEY_HEADER, MODE_HEADER } from '../../core/message/labels.ts';
import { Properties } from '../../core/message/properties.ts';
import { decimalText, type Edits, type Field, field } from '../../core/message/table.ts';
import { TIMING_HEADERS } from '../../core/message/timing.ts';
import { CANCEL_HEADER, TARGET_HEADERS } from '../headers.ts';
import { RecordHeaders, type RecordParts } from './produce.ts';

export const KAFKA_HEADERS = {
  key: 'x-kafka-key',
  nullValue: 'x-kafka-null-value',
  /** Pairs of a name and a value, for headers that a table cannot hold as they are. */
  list: 'x-kafka-headers',
  origin: 'x-kafka-origin',
} as const;
const ID_HEADER = 'x-tarry-id';

/** Tarry reads or writes these. Of two with one name the last counts, as is usual in Kafka. */
const OWN: ReadonlySet<string> = new Set([
  ...TIMING_HEADERS,
  ...[KEY_HEADER, MODE_HEADER, GROUP_HEADER, CANCEL_HEADER, TARGET_HEADERS.topic],
  ...[ID_HEADER, 'x-delay', 'x-due-at', 'x-released-key'],
]);
/** They mean something in a message, and nothing in a record. */
const INNER: ReadonlySet<string> = new Set([...Object.values(KAFKA_HEADERS), 'CC', 'BCC']);
const PROPERTY_HEADERS = [
  ['contentType', 'content-type'],
  ['contentEncoding', 'content-encoding'],
  ['correlationId', 'correlation-id'],
  ['replyTo', 'reply-to'],
  ['messageId', 'message-id'],
  ['type', 'type'],
  ['appId', 'app-id'],
] as const;
const EMPTY = Buffer.alloc(0);
const VOID: Field = { type: 'void', value: null };

export function fromRecord(
  record: Pick<KafkaRecord, 'key' | 'value' | 'headers'>,
  origin: string,
): Pick<ContentParts, 'properties' | 'body'> {
  const own: Edits = [];
  const others: [name: Field, value: Field][] = [];
  for (const header of record.headers) {
    const name = fieldOf(header[0] ?? EMPTY);
    const item = fieldOf(header[1]);
    if (name.type === 'text' && OWN.has(name.value)) {
      const earlier = own.findIndex((edit) => edit[0] === name.value);
      own[earlier < 0 ? own.length : earlier] = [name.value, item];
    } else others.push([name, item]);
  }
  const edits = others.length === 0 ? own : [...editsFor(others), ...own];
  edits.push([KAFKA_HEADERS.origin, field.text(origin)]);
  if (record.key) edits.push([KAFKA_HEADERS.key, fieldOf(record.key)]);
  if (!record.value) edits.push([KAFKA_HEADERS.nullValue, field.boolean(true)]);
  return { properties: Properties.NONE.withHeaders(edits), body: record.value ?? EMPTY };
}

/** Throws a `Refusal` if the headers that stand for parts of a record are wrong. */
export function toRecord({ properties, body }: Pick<ContentParts, 'properties' | 'body'>, id: string): RecordParts {
  const headers = new RecordHeaders();
  let key: Buffer | null = null;
  let value: Buffer | null = body;
  for (const [name, item] of properties.headers) {
    if (name === KAFKA_HEADERS.key) key = bytesOf(item);
    else if (name === KAFKA_HEADERS.list) for (const pair of pairsIn(item)) headers.add(...pair);
    else if (name === KAFKA_HEADERS.nullValue) value = isNull(item, body) ? null : body;
    else if (!INNER.has(name) && name !== TARGET_HEADERS.topic && name !== ID_HEADER) headers.add(name, valueIn(item));
  }
  for (const [property, name] of PROPERTY_HEADERS) {
    const text = properties.get(property);
    if (text !== undefined && !properties.headers.has(name)) headers.add(name, text);
  }
  headers.add(ID_HEADER, id);
  return { key, value, headers };
}

function editsFor(headers: readonly [name: Field, value: Field][]): Edits {
  const plain = new Map<string, Field>();
  for (const [name, item] of headers) if (name.type === 'text' && isPlain(name.value)) plain.set(name.value, item);
  return plain.size === headers.length ? [...plain] : [[KAFKA_HEADERS.list, field.array(headers.map(field.array))]];
}

/** A JavaScript object puts names that are numbers first, so those would change places in an export. */
function isPlain(name: string): boolean {
  return !INNER.has(name) && !/^\d+$/.test(name) && Buffer.byteLength(name) <= NAME_BYTES_MAX;
}

function fieldOf(bytes: Buffer | null): Field {
  if (!bytes) return VOID;
  const text = textAt(bytes, 0, bytes.length);
  return !text.includes('\ufffd') || isUtf8(bytes) ? field.text(text) : { type: 'bytes', value: bytes };
}

function isNull(item: Field, body: Buffer): boolean {
  const said = String(bytesOf(item));
  if (said === 'false') return false;
  if (said === 'true' && body.length === 0) return true;
  throw new Refusal('invalid-argument', `${KAFKA_HEADERS.nullValue} is false, or true with an empty body`);
}

function pairsIn(list: Field): [name: Buffer, value: Buffer | null][] {
  const wrong = (): never => {
    throw new Refusal('invalid-argument', `${KAFKA_HEADERS.list} must be a list of [name, value] pairs`);
  };
  return (list.type === 'array' ? list.value : wrong()).map((pair) => {
    const [name, value] = pair.type === 'array' && pair.value.length === 2 ? pair.value.map(bytesOf) : wrong();
    return [name ?? wrong(), value ?? null];
  });
}

function valueIn(item: Field): string | Buffer | null {
  if (item.type === 'void' || item.type === 'bytes') return item.value;
  return item.type === 'text' ? (item.exact ?? item.value) : written(item);
}

function bytesOf(item: Field): Buffer | null {
  const value = valueIn(item);
  return typeof value === 'string' ? Buffer.from(value) : value;
}

/** As JSON, with every digit of a number, and with bytes as base64. */
function written(item: Field): string {
  switch (item.type) {
    case 'text':
      return JSON.stringify(item.value);
    case 'bytes':
      return JSON.stringify(item.value.toString('base64'));
    case 'array':
      return `[${item.value.map(written).join()}]`;
    case 'table':
      return `{${Array.from(item.value, ([name, value]) => `${JSON.stringify(name)}:${written(value)}`).join()}}`;
    case 'decimal':
      return decimalText(item);
    default:
      return String(('exact' in item ? item.exact : undefined) ?? item.value);
  }
}
