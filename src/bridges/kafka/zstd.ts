/*
 * Gives the library a zstd codec where Node has none.
 *
 *   frame = magic (4), descriptor (1), window (0-1), dictionary (0-4), content size (0-8), { block }, checksum (0 or 4)
 *   block = last (1 bit), type (2 bits), size (21 bits), content
 */
import type { Zstd } from '@hpcc-js/wasm-zstd';
import { compressionsAlgorithms } from '@platformatic/kafka';

const MAGIC = 0xfd2fb528;
const BLOCK_BYTES_MAX = 128 * 1024;
const OUTPUT_BYTES_MAX = 256 * 1024 * 1024;
const [RUN, COMPRESSED] = [1, 2];

export async function loadZstd(): Promise<void> {
  if (compressionsAlgorithms.zstd.available) return;
  const zstd = await (await import('@hpcc-js/wasm-zstd')).Zstd.load();
  Object.assign(compressionsAlgorithms.zstd, {
    available: true,
    compressSync: (data: Buffer) => bufferOf(zstd.compress(data)),
    decompressSync: (data: Buffer) => decompress(zstd, data),
  });
}

const bufferOf = ({ buffer, byteOffset, length }: Uint8Array): Buffer => Buffer.from(buffer, byteOffset, length);

/** Java's frames do not give their size. The codec's own guess is then too small for what compresses well. */
function decompress(zstd: Zstd, data: Buffer): Buffer {
  const parts: Uint8Array[] = [];
  let room = OUTPUT_BYTES_MAX;
  for (let at = 0; at < data.length; ) {
    const { end, bytesMax } = measureFrame(data, at);
    zstd.reset();
    const part = zstd.decompressChunk(data.subarray(at, end), Math.min(bytesMax, room) + 1);
    if (part.length > room) throw new Error(`a zstd batch holds more than the limit of ${OUTPUT_BYTES_MAX} bytes`);
    if (part.length > bytesMax) throw new Error('a zstd batch is damaged');
    parts.push(part);
    room -= part.length;
    at = end;
  }
  return Buffer.concat(parts);
}

function measureFrame(data: Buffer, start: number): { end: number; bytesMax: number } {
  if (data.readUInt32LE(start) !== MAGIC) throw new Error('a zstd batch is damaged');
  const descriptor = data.readUInt8(start + 4);
  const isOneSegment = (descriptor >> 5) & 1;
  const dictionaryBytes = (1 << (descriptor & 3)) >> 1;
  const sizeBytes = descriptor >> 6 === 0 ? isOneSegment : 1 << (descriptor >> 6);
  let at = start + 5 + (1 - isOneSegment) + dictionaryBytes + sizeBytes;
  let bytesMax = 0;
  for (let isLast = 0; !isLast; ) {
    const header = data.readUIntLE(at, 3);
    const [type, size] = [(header >> 1) & 3, header >> 3];
    isLast = header & 1;
    bytesMax += type === COMPRESSED ? BLOCK_BYTES_MAX : size;
    at += 3 + (type === RUN ? 1 : size);
  }
  return { end: at + (descriptor & 4), bytesMax };
}
