/*
 * Unpacks an LZ4 frame within a bound, which the libraries for Node cannot set. Checksums are passed over.
 *
 *   frame    = magic (4), flags (1), block size (1), content size (0 or 8), dictionary (0 or 4), checksum (1),
 *              { length (31 bits), stored (1 bit), block, checksum (0 or 4) }, 0 (4), checksum (0 or 4)
 *   block    = { token (1), more length, literals, distance (2), more length }, the last of which ends at its literals
 */
import { ByteReader, ByteWriter, Malformed } from '../core/bytes.ts';
import { TooLarge } from './too-large.ts';

const MAGIC = 0x184d2204;
const FLAG = { dictionary: 1, contentChecksum: 4, contentSize: 8, blockChecksums: 16 };
const MATCH_BYTES_MIN = 4;
/** Below this, a loop is faster than a call into the runtime. */
const LOOP_BYTES_MAX = 64;

export function unpackLz4(data: Buffer, bytesMax: number): Buffer {
  const reader = new ByteReader(data);
  const word = (): number => data.readUInt32LE(reader.skip(4));
  const output = new ByteWriter(Math.min(4 * data.length, bytesMax));
  if (word() !== MAGIC) throw new Malformed('it is not an LZ4 frame');
  const flags = reader.u8();
  if (flags >> 6 !== 1 || flags & FLAG.dictionary) throw new Malformed('its version or its dictionary is unknown');
  reader.skip(flags & FLAG.contentSize ? 10 : 2);
  for (let header = word(); header !== 0; header = word()) {
    const start = reader.skip(header & 0x7fffffff);
    if (header >>> 31) output.raw(data, start, reader.at);
    else unpackBlock(new ByteReader(data, start, reader.at), output, bytesMax);
    if (output.length > bytesMax) throw new TooLarge(bytesMax);
    if (flags & FLAG.blockChecksums) reader.skip(4);
  }
  if (flags & FLAG.contentChecksum) reader.skip(4);
  if (!reader.done) throw new Malformed('bytes are left over after the frame');
  return output.finish();
}

function unpackBlock(block: ByteReader, output: ByteWriter, bytesMax: number): void {
  for (;;) {
    const token = block.u8();
    const start = block.skip(lengthFrom(token >> 4, block));
    output.raw(block.bytes, start, block.at);
    if (block.done) return;
    const distance = block.u8() | (block.u8() << 8);
    const length = MATCH_BYTES_MIN + lengthFrom(token & 15, block);
    if (distance === 0 || distance > output.length) throw new Malformed('a match starts before the data');
    if (output.length + length > bytesMax) throw new TooLarge(bytesMax);
    const at = output.reserve(length);
    const { bytes } = output;
    // A match may overlap what it adds, and then repeats.
    if (length > LOOP_BYTES_MAX) bytes.fill(bytes.subarray(at - distance, at), at, at + length);
    else for (let i = at; i < at + length; i++) bytes[i] = bytes[i - distance] as number;
  }
}

function lengthFrom(nibble: number, block: ByteReader): number {
  let length = nibble;
  for (let more = nibble === 15 ? 255 : 0; more === 255; length += more) more = block.u8();
  return length;
}
