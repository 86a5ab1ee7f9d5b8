/*
 * Fills the gaps in the library's table of codecs, which its record batches are read and written with.
 *
 *   Java's snappy = magic (8), versions (8), { length (4), block }
 */
import { gunzipSync } from 'node:zlib';
import { compressionsAlgorithms } from '@platformatic/kafka';
import { loadZstd, packZstd, unpackZstd } from '../../codecs/zstd.ts';
import { ByteReader } from '../../core/bytes.ts';
import { messageOf } from '../../core/errors.ts';

const OUTPUT_BYTES_MAX = 256 * 1024 * 1024;
const SNAPPY_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const SNAPPY_HEADER_BYTES = 16;

type Unpack = (data: Buffer) => Buffer;

let loading: Promise<void> | undefined;

export function loadCodecs(): Promise<void> {
  loading ??= load();
  return loading;
}

async function load(): Promise<void> {
  if (!compressionsAlgorithms.zstd.available) {
    await loadZstd();
    const decompressSync: Unpack = (data) => unpackZstd(data, OUTPUT_BYTES_MAX);
    Object.assign(compressionsAlgorithms.zstd, { available: true, compressSync: packZstd, decompressSync });
  }
  const gunzip: Unpack = (data) => gunzipSync(data, { maxOutputLength: OUTPUT_BYTES_MAX });
  Object.assign(compressionsAlgorithms.gzip, { decompressSync: gunzip });
  for (const [name, codec] of Object.entries(compressionsAlgorithms)) {
    const unpack = name === 'snappy' ? withJavaFraming(codec.decompressSync) : codec.decompressSync;
    const decompressSync: Unpack = (data) => {
      try {
        return unpack(data);
      } catch (error) {
        // All that WebAssembly says is "unreachable", which would pass for a fault of the network.
        const why = error instanceof Error && error.name === 'RuntimeError' ? 'it is damaged' : messageOf(error);
        throw new Error(`cannot unpack a ${name} batch: ${why}`);
      }
    };
    Object.assign(codec, { decompressSync });
  }
}

/** Other clients write one bare block. */
function withJavaFraming(unpackBlock: Unpack): Unpack {
  return (data) => {
    if (!data.subarray(0, SNAPPY_MAGIC.length).equals(SNAPPY_MAGIC)) return unpackBlock(data);
    const blocks: Buffer[] = [];
    for (const reader = new ByteReader(data, SNAPPY_HEADER_BYTES); !reader.done; )
      blocks.push(unpackBlock(reader.slice(reader.u32())));
    return Buffer.concat(blocks);
  };
}
