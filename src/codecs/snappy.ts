/*
 * Sets a bound on a snappy codec, which makes room for whatever size a block claims.
 *
 *   block          = unpacked size (varint), content
 *   Java's framing = magic (8), versions (8), { length (4), block }
 */
import { ByteReader } from '../core/bytes.ts';
import { TooLarge } from './too-large.ts';

const JAVA_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const JAVA_HEADER_BYTES = 16;

export function unpackSnappy(data: Buffer, bytesMax: number, unpackBlock: (block: Buffer) => Buffer): Buffer {
  let bytes = 0;
  for (const block of blocksOf(data)) bytes += new ByteReader(block).varint();
  if (bytes > bytesMax) throw new TooLarge(bytesMax);
  return Buffer.concat(Array.from(blocksOf(data), (block) => unpackBlock(block)));
}

/** Clients other than Java's write one bare block. */
function* blocksOf(data: Buffer): Generator<Buffer> {
  if (!data.subarray(0, JAVA_MAGIC.length).equals(JAVA_MAGIC)) yield data;
  else for (const reader = new ByteReader(data, JAVA_HEADER_BYTES); !reader.done; ) yield reader.slice(reader.u32());
}
