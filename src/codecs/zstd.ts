/*
 * Zstandard, which Node 20 lacks, unpacked within a bound.
 *
 *   frame = magic (4), descriptor (1), window (0-1), dictionary (0-4), content size (0-8), { block }, checksum (0 or 4)
 *   block = last (1 bit), type (2 bits), size (21 bits), content
 */
import { compress, decompress, init } from '@bokuweb/zstd-wasm';
import { TooLarge } from './too-large.ts';

const LEVEL = 3;
const MAGIC = 0xfd2fb528;
const BLOCK_BYTES_MAX = 128 * 1024;
/** Each frame counts as this much, because even an empty one takes time. */
const FRAME_BYTES_MIN = 4096;
const [RUN, COMPRESSED] = [1, 2];
const DAMAGED = 'it is damaged';

let loading: Promise<void> | undefined;

/** Must have resolved before the others are called. */
export function loadZstd(): Promise<void> {
  loading ??= init();
  return loading;
}

export function packZstd(data: Buffer): Buffer {
  return Buffer.from(compress(data, LEVEL));
}

/** Java's frames do not give their size, and the codec must be told how much room to make. */
export function unpackZstd(data: Buffer, outputBytesMax: number): Buffer {
  if (data.length === 0) throw new Error(DAMAGED);
  const parts: Uint8Array[] = [];
  // The last block counts as a full one until it has been unpacked.
  let room = outputBytesMax + BLOCK_BYTES_MAX;
  for (let at = 0; at < data.length; ) {
    const { end, bytesMax } = measureFrame(data, at);
    room -= Math.max(bytesMax, FRAME_BYTES_MIN);
    if (room < 0) throw new TooLarge(outputBytesMax);
    try {
      parts.push(decompress(data.subarray(at, end), { defaultHeapSize: bytesMax }));
    } catch {
      throw new Error(DAMAGED);
    }
    at = end;
  }
  const output = Buffer.concat(parts);
  if (output.length > outputBytesMax) throw new TooLarge(outputBytesMax);
  return output;
}

function measureFrame(data: Buffer, start: number): { end: number; bytesMax: number } {
  if (data.readUInt32LE(start) !== MAGIC) throw new Error(DAMAGED);
  const descriptor = data.readUInt8(start + 4);
  const isOneSegment = (descriptor >> 5) & 1;
  const dictionaryBytes = (1 << (descriptor & 3)) >> 1;
  const sizeBytes = descriptor >> 6 === 0 ? isOneSegment : 1 << (descriptor >> 6);
  let at = start + 5 + (1 - isOneSegment) + dictionaryBytes + sizeBytes;
  const declared = data.subarray(at - sizeBytes, at).reduceRight((size, byte) => size * 256 + byte, 0);
  let bytesMax = 0;
  for (let isLast = 0; !isLast; ) {
    const header = data.readUIntLE(at, 3);
    const [type, size] = [(header >> 1) & 3, header >> 3];
    isLast = header & 1;
    bytesMax += type === COMPRESSED ? BLOCK_BYTES_MAX : size;
    at += 3 + (type === RUN ? 1 : size);
  }
  // The codec would make room for whatever size a frame claims.
  if (declared > bytesMax) throw new Error(DAMAGED);
  return { end: at + (descriptor & 4), bytesMax };
}
