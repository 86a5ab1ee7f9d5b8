/*
 *   properties = { name, 0x01, value, 0x02 }
 *   batch      = { size (4), magic (4), checksum (4), flag (4), body (4 + n), properties (2 + n) }
 *   record     = size (4), magic (4), checksum (4), queue (4), flag (4), queue offset (8), physical offset (8),
 *                system flag (4), sent at (8), sender (8), stored at (8), broker (8), retries (4), 0 (8),
 *                body (4 + n), topic (1 + n), properties (2 + n)
 */
import { crc32 } from 'node:zlib';
import { ByteReader, type ByteWriter, Malformed } from '../../core/bytes.ts';
import { Refusal } from '../../core/errors.ts';
import { BATCH_MESSAGES_MAX } from '../../core/limits.ts';
import type { ContentParts } from '../../core/message/content.ts';
import { TAGS, toRocketMq, UNIQUE_KEY } from '../mapping.ts';
import { FRAME_BYTES_MAX, PROPERTIES_BYTES_MAX } from './limits.ts';

const MAGIC = 0xdaa320a7;
const [AFTER_NAME, AFTER_VALUE] = ['\x01', '\x02'];
const [AFTER_NAME_CODE, AFTER_VALUE_CODE] = [AFTER_NAME.charCodeAt(0), AFTER_VALUE.charCodeAt(0)];
/** What is left of a frame beside its header and the rest of one record. */
export const DELIVERABLE_BYTES_MAX = FRAME_BYTES_MAX - (64 << 10);

export interface Unpacked {
  readonly flag: number;
  readonly body: Buffer;
  readonly properties: Map<string, string>;
}

export interface MessageRecord {
  readonly topic: string;
  readonly message: ContentParts;
  /** Stands in for a `UNIQ_KEY`. */
  readonly id: string;
  readonly queueId: number;
  readonly queueOffset: bigint;
  readonly physicalOffset: bigint;
  readonly storedAt: number;
  /** IPv4 address and port. */
  readonly broker: Buffer;
  readonly retries: number;
  readonly extra?: Readonly<Record<string, string>>;
}

export function readProperties(text: string): Map<string, string> {
  if (text.length * 3 > PROPERTIES_BYTES_MAX && Buffer.byteLength(text) > PROPERTIES_BYTES_MAX)
    throw new Refusal(
      'limit-exceeded',
      `the properties are over the limit of ${PROPERTIES_BYTES_MAX} bytes: move data to the body`,
    );
  const properties = new Map<string, string>();
  for (let start = 0, split = -1, at = 0; at <= text.length; at++) {
    const code = at < text.length ? text.charCodeAt(at) : AFTER_VALUE_CODE;
    if (code === AFTER_NAME_CODE && split < start) split = at;
    else if (code === AFTER_VALUE_CODE) {
      if (split > start) properties.set(text.slice(start, split), text.slice(split + 1, at));
      start = at + 1;
    }
  }
  return properties;
}

export function readBatch(bytes: Buffer): Unpacked[] {
  const messages: Unpacked[] = [];
  for (const reader = new ByteReader(bytes); !reader.done; ) {
    if (messages.length === BATCH_MESSAGES_MAX)
      throw new Refusal('limit-exceeded', `a batch may have at most ${BATCH_MESSAGES_MAX} messages`);
    reader.skip(12);
    const flag = reader.u32() | 0;
    messages.push({ flag, body: reader.slice(reader.u32()), properties: readProperties(reader.text(reader.u16())) });
  }
  if (messages.length === 0) throw new Malformed('the batch is empty');
  return messages;
}

export function checksumOf(body: Buffer): number {
  return crc32(body) & 0x7fffffff;
}

/** Returns what a client that sends the message back in full will be known by. */
export function writeRecord(writer: ByteWriter, record: MessageRecord): { uniqueKey: string; checksum: number } {
  const { message, storedAt, broker } = record;
  const shown = toRocketMq(message);
  const { tag, properties, sentAt = storedAt, flag, queueNumber = record.queueId } = shown;
  const uniqueKey = shown.uniqueKey !== undefined && canCarry(shown.uniqueKey) ? shown.uniqueKey : record.id;
  const checksum = checksumOf(message.body);
  const start = writer.reserve(4);
  writer
    .u32(MAGIC)
    .u32(checksum)
    .u32(queueNumber >>> 0)
    .u32(flag >>> 0);
  for (const value of [record.queueOffset, record.physicalOffset]) {
    const at = writer.reserve(8);
    writer.bytes.writeBigInt64BE(value, at);
  }
  writer
    .u32(0)
    .u64(Number.isSafeInteger(sentAt) && sentAt >= 0 ? sentAt : storedAt)
    .u64(0);
  writer.u64(storedAt).raw(broker).u32(record.retries).u64(0);
  writer.u32(message.body.length).raw(message.body).shortText(record.topic);
  const first = Object.entries({ [UNIQUE_KEY]: uniqueKey, [TAGS]: tag, ...record.extra });
  for (const [name] of first) properties.delete(name);
  writeProperties(writer, [...first, ...properties]);
  writer.bytes.writeUInt32BE(writer.length - start, start);
  return { uniqueKey, checksum };
}

/** Headers from other protocols that are empty, hold a separator or find no room are left out. */
function writeProperties(writer: ByteWriter, properties: readonly (readonly [string, string])[]): void {
  const start = writer.reserve(2) + 2;
  for (const [name, value] of properties) {
    if (!canCarry(name) || !canCarry(value)) continue;
    const before = writer.length;
    writer.text(name).text(AFTER_NAME).text(value).text(AFTER_VALUE);
    if (writer.length - start > PROPERTIES_BYTES_MAX) writer.length = before;
  }
  writer.bytes.writeUInt16BE(writer.length - start, start - 2);
}

function canCarry(text: string): boolean {
  return text !== '' && !text.includes(AFTER_NAME) && !text.includes(AFTER_VALUE);
}
