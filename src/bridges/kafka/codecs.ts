/* Fills the gaps in the library's table of codecs, which its record batches are read and written with, and bounds them. */
import { compressionsAlgorithms } from '@platformatic/kafka';
import { unpackLz4 } from '../../codecs/lz4.ts';
import { unpackSnappy } from '../../codecs/snappy.ts';
import { unpackGzip } from '../../codecs/zlib.ts';
import { loadZstd, packZstd, unpackZstd } from '../../codecs/zstd.ts';
import { messageOf } from '../../core/errors.ts';

const OUTPUT_BYTES_MAX = 256 * 1024 * 1024;

type Unpack = (data: Buffer, bytesMax: number) => Buffer;

let loading: Promise<void> | undefined;

export function loadCodecs(): Promise<void> {
  loading ??= load();
  return loading;
}

async function load(): Promise<void> {
  await loadZstd();
  const { zstd, snappy } = compressionsAlgorithms;
  if (!zstd.available) Object.assign(zstd, { available: true, compressSync: packZstd });
  const unpackBlock = snappy.decompressSync;
  unpackWith('gzip', unpackGzip);
  unpackWith('snappy', (data, bytesMax) => unpackSnappy(data, bytesMax, unpackBlock));
  unpackWith('lz4', unpackLz4);
  unpackWith('zstd', unpackZstd);
}

function unpackWith(name: keyof typeof compressionsAlgorithms, unpack: Unpack): void {
  const decompressSync = (data: Buffer): Buffer => {
    try {
      return unpack(data, OUTPUT_BYTES_MAX);
    } catch (error) {
      // All that WebAssembly says is "unreachable", which would pass for a fault of the network.
      const why = error instanceof Error && error.name === 'RuntimeError' ? 'it is damaged' : messageOf(error);
      throw new Error(`cannot unpack a ${name} batch: ${why}`);
    }
  };
  Object.assign(compressionsAlgorithms[name], { decompressSync });
}
