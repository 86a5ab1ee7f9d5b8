/*
 * The produce request. The library's own makes a buffer for every field of a record, which took a tenth of the time
 * of the whole way through Tarry.
 *
 *   batch  = first offset (8), length (4), leader's epoch (4), magic (1), CRC-32C of the rest (4), attributes (2),
 *            last offset delta (4), first and last time (8 each), producer (8), its epoch (2), sequence (4), count (4), records
 *   record = length, attributes (1), time delta, offset delta, key, value, count of headers, { name, value }
 *
 * In a record numbers are zigzag varints, and bytes stand behind their length, which is -1 for null.
 */
import {
  type API,
  type CompressionAlgorithmValue,
  compressionsAlgorithms,
  crc32c,
  createAPI,
  produceV9,
  Writer,
} from '@platformatic/kafka';
import { ByteWriter } from '../../core/bytes.ts';

const MAGIC = 2;
const ALL_REPLICAS = -1;
/** At most what a record takes beside its key, value and headers. */
const FRAMING_BYTES = 27;
/** The longest whose length takes one byte. */
const SHORT_BYTES = 63;

export interface RecordParts {
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers: RecordHeaders;
}

export interface Batch {
  readonly topic: string;
  readonly partition: number;
  readonly sequence: number;
  readonly records: readonly RecordParts[];
}

export interface BatchOptions {
  readonly producerId: bigint;
  readonly producerEpoch: number;
  readonly compression: CompressionAlgorithmValue;
}

/** A record's headers, in order and already encoded. */
export class RecordHeaders {
  readonly writer: ByteWriter = new ByteWriter(128);
  count = 0;

  add(name: string | Buffer, value: string | Buffer | null): void {
    writeBytes(this.writer, name);
    writeBytes(this.writer, value);
    this.count++;
  }
}

/** No less than it takes in a batch. */
export function bytesMaxOf({ key, value, headers }: RecordParts): number {
  return FRAMING_BYTES + (key?.length ?? 0) + (value?.length ?? 0) + headers.writer.length;
}

export function encodeBatch({ records, sequence }: Pick<Batch, 'records' | 'sequence'>, options: BatchOptions): Buffer {
  const codec = compressionsAlgorithms[options.compression];
  const packed = codec.compressSync(encodeRecords(records));
  const now = Date.now();
  const writer = new ByteWriter(64 + packed.length).u64(0);
  writer.sized(() => {
    const crcAt = writer.u32(0).u8(MAGIC).reserve(4);
    writer.u16(codec.bitmask).u32(records.length - 1);
    writer.u64(now).u64(now);
    const producerAt = writer.reserve(8);
    writer.bytes.writeBigInt64BE(options.producerId, producerAt);
    writer.u16(options.producerEpoch).u32(sequence).u32(records.length).raw(packed);
    writer.bytes.writeUInt32BE(crc32c(writer.finish().subarray(crcAt + 4)), crcAt);
  });
  return writer.finish();
}

function encodeRecords(records: readonly RecordParts[]): Buffer {
  const writer = new ByteWriter(records.reduce((sum, record) => sum + bytesMaxOf(record), 8));
  for (const [index, { key, value, headers }] of records.entries()) {
    const length = 2 + widthOf(index) + sizeOf(key) + sizeOf(value) + widthOf(headers.count) + headers.writer.length;
    writer.varint(2 * length);
    writer.u16(0).varint(2 * index);
    writeBytes(writer, key);
    writeBytes(writer, value);
    writer.varint(2 * headers.count).raw(headers.writer.bytes, 0, headers.writer.length);
  }
  return writer.finish();
}

const widthOf = (count: number): number => Math.ceil((33 - Math.clz32(count)) / 7);
const sizeOf = (bytes: Buffer | null): number => (bytes ? widthOf(bytes.length) + bytes.length : 1);

function writeBytes(writer: ByteWriter, item: string | Buffer | null): void {
  if (item === null) writer.u8(1);
  else if (typeof item !== 'string') writer.varint(2 * item.length).raw(item);
  else if (3 * item.length > SHORT_BYTES) writer.varint(2 * Buffer.byteLength(item)).text(item);
  else {
    const at = writer.reserve(1);
    writer.text(item).bytes[at] = 2 * (writer.length - at - 1);
  }
}

function createRequest(waitMs: number, batches: readonly Batch[], options: BatchOptions): Writer {
  const topics = [...new Set(batches.map(({ topic }) => topic))];
  return Writer.create()
    .appendString(null)
    .appendInt16(ALL_REPLICAS)
    .appendInt32(waitMs)
    .appendArray(topics, (writer, name) => {
      const own = batches.filter(({ topic }) => topic === name);
      writer.appendString(name).appendArray(own, (inner, batch) => {
        inner.appendInt32(batch.partition).appendBytes(encodeBatch(batch, options));
      });
    })
    .appendTaggedFields();
}

/** At most one batch for each partition. */
export const produce: API<Parameters<typeof createRequest>, produceV9.ProduceResponse> = createAPI(
  produceV9.api.key,
  produceV9.api.version,
  createRequest,
  produceV9.parseResponse as (...args: Parameters<typeof produceV9.parseResponse>) => produceV9.ProduceResponse,
);
