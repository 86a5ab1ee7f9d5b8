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
/** The number of frames is bounded too, because even an empty one takes time. */
const [FREE_FRAMES, BYTES_PER_FRAME] = [32, 4096];
/** The library gives its error codes only as text. */
const OUT_OF_ROOM = /code -70$/;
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
  let room = outputBytesMax;
  for (let at = 0; at < data.length; ) {
    const { end, declared, bytesMax } = measureFrame(data, at);
    if (declared > room || parts.length > outputBytesMax / BYTES_PER_FRAME + FREE_FRAMES)
      throw new TooLarge(outputBytesMax);
    try {
      parts.push(decompress(data.subarray(at, end), { defaultHeapSize: Math.min(bytesMax, room) }));
    } catch (error) {
      throw bytesMax > room && OUT_OF_ROOM.test(String(error)) ? new TooLarge(outputBytesMax) : new Error(DAMAGED);
    }
    room -= (parts.at(-1) as Uint8Array).length;
    at = end;
  }
  return Buffer.concat(parts);
}

/** `declared` is 0 if the frame gives no size. `bytesMax` takes each compressed block for a full one. */
function measureFrame(data: Buffer, start: number): { end: number; declared: number; bytesMax: number } {
  if (data.readUInt32LE(start) !== MAGIC) throw new Error(DAMAGED);
  const descriptor = data.readUInt8(start + 4);
  const isOneSegment = (descriptor >> 5) & 1;
  const dictionaryBytes = (1 << (descriptor & 3)) >> 1;
  const sizeBytes = descriptor >> 6 === 0 ? isOneSegment : 1 << (descriptor >> 6);
  let at = start + 5 + (1 - isOneSegment) + dictionaryBytes + sizeBytes;
  const written = data.subarray(at - sizeBytes, at).reduceRight((size, byte) => size * 256 + byte, 0);
  const declared = sizeBytes === 2 ? written + 256 : written;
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
  return { end: at + (descriptor & 4), declared, bytesMax };
}
