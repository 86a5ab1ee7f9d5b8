import { crc32 } from 'node:zlib';
import type { ByteWriter } from '../../core/bytes.ts';

/** Below this, a call into zlib and the view that it needs cost more than the whole sum does here. */
const NATIVE_BYTES_MIN = 256;

/** Table `n` advances the sum by a byte that has `n` more behind it, so that eight bytes are taken at once. */
function tablesOf(polynomial: number): Int32Array {
  const tables = new Int32Array(8 * 256);
  for (let byte = 0; byte < 256; byte++) {
    let sum = byte;
    for (let bit = 0; bit < 64; bit++) {
      sum = sum & 1 ? polynomial ^ (sum >>> 1) : sum >>> 1;
      if (bit % 8 === 7) tables[(bit >> 3) * 256 + byte] = sum;
    }
  }
  return tables;
}

const ZLIB = tablesOf(0xedb88320);
const CASTAGNOLI = tablesOf(0x82f63b78);

const at = (tables: Int32Array, table: number, byte: number | undefined): number =>
  tables[(table << 8) | (byte as number)] as number;

/** zlib's CRC-32 of a range, going on from `seed`. */
export function checksum(bytes: Buffer, start: number, end: number, seed = 0): number {
  if (end - start >= NATIVE_BYTES_MIN) return crc32(bytes.subarray(start, end), seed);
  return sumWith(ZLIB, bytes, start, end, seed);
}

/** Ends a record's value, which began at `start`, with the sum of its key and itself. */
export function seal(key: Buffer, value: ByteWriter, start = 0): void {
  value.u32(checksum(value.bytes, start, value.length, checksum(key, 0, key.length)));
}

/** Where the value ends without its sum, or undefined if that fails. */
export function soundEnd(key: Buffer, bytes: Buffer, start: number, sealedEnd: number): number | undefined {
  const end = sealedEnd - 4;
  if (end < start) return undefined;
  return bytes.readUInt32BE(end) === checksum(bytes, start, end, checksum(key, 0, key.length)) ? end : undefined;
}

/** CRC-32C, which LevelDB's files have. */
export function castagnoli(bytes: Buffer, start: number, end: number, seed = 0): number {
  return sumWith(CASTAGNOLI, bytes, start, end, seed);
}

/** LevelDB stores a sum rotated and offset. */
export const masked = (sum: number): number => (((sum >>> 15) | (sum << 17)) + 0xa282ead8) >>> 0;

function sumWith(tables: Int32Array, bytes: Buffer, start: number, end: number, seed: number): number {
  let sum = ~seed;
  let i = start;
  for (; i + 8 <= end; i += 8) {
    sum =
      at(tables, 7, (sum ^ (bytes[i] as number)) & 255) ^
      at(tables, 6, ((sum >>> 8) ^ (bytes[i + 1] as number)) & 255) ^
      at(tables, 5, ((sum >>> 16) ^ (bytes[i + 2] as number)) & 255) ^
      at(tables, 4, (sum >>> 24) ^ (bytes[i + 3] as number)) ^
      at(tables, 3, bytes[i + 4]) ^
      at(tables, 2, bytes[i + 5]) ^
      at(tables, 1, bytes[i + 6]) ^
      at(tables, 0, bytes[i + 7]);
  }
  for (; i < end; i++) sum = at(tables, 0, (sum ^ (bytes[i] as number)) & 255) ^ (sum >>> 8);
  return ~sum >>> 0;
}
