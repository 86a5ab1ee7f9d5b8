import { deflateSync, gzipSync } from 'node:zlib';
import { compressionsAlgorithms } from '@platformatic/kafka';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { loadCodecs } from '../../src/bridges/kafka/codecs.ts';
import { unpackLz4 } from '../../src/codecs/lz4.ts';
import { unpackSnappy } from '../../src/codecs/snappy.ts';
import { TooLarge } from '../../src/codecs/too-large.ts';
import { unpackGzip, unpackZlib } from '../../src/codecs/zlib.ts';
import { packZstd, unpackZstd } from '../../src/codecs/zstd.ts';
import { ByteWriter } from '../../src/core/bytes.ts';
import { seededRandom } from '../support/random.ts';

const { lz4, snappy, gzip, zstd } = compressionsAlgorithms;
const CODECS = [
  { name: 'zlib', pack: deflateSync, unpack: unpackZlib },
  { name: 'gzip', pack: gzipSync, unpack: unpackGzip },
  { name: 'LZ4', pack: lz4.compressSync, unpack: unpackLz4 },
  { name: 'Zstandard', pack: packZstd, unpack: unpackZstd },
  { name: 'snappy', pack: snappy.compressSync, unpack: (data, max) => unpackSnappy(data, max, snappy.decompressSync) },
];
const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
const littleEndian = (value) => new ByteWriter().u32(value).finish().reverse();

/** Noise, runs and repeats of every length, as packers treat each in its own way. */
function sample(random, bytes) {
  const data = Buffer.alloc(bytes);
  for (let at = 0; at < bytes; ) {
    const end = Math.min(bytes, at + 1 + random.below(random.pick([4, 40, 400, 4000])));
    const distance = at > 0 && random.chance(0.6) ? 1 + random.below(Math.min(at, random.pick([3, 60_000]))) : 0;
    for (; at < end; at++) data[at] = distance ? data[at - distance] : random.below(256);
  }
  return data;
}

beforeAll(loadCodecs);

describe.each(CODECS)('$name', ({ pack, unpack }) => {
  it('unpacks what fits its bound exactly, and refuses one byte more', () => {
    const random = seededRandom(1);
    for (const bytes of [2, 15, 16, 270, 5000, 65_536, 131_073, 300_000]) {
      const data = sample(random, bytes);
      const packed = pack(data);
      expect(unpack(packed, bytes).equals(data), `${bytes} bytes`).toBe(true);
      expect(() => unpack(packed, bytes - 1), `${bytes} bytes`).toThrow(TooLarge);
    }
  });

  it('refuses data that is cut short', () => {
    const packed = pack(sample(seededRandom(2), 600));
    for (let end = 0; end < packed.length; end++)
      expect(() => unpack(packed.subarray(0, end), 1000), `${end} bytes`).toThrow();
  });

  it('keeps to its bound whichever byte is damaged, and works afterwards', () => {
    const random = seededRandom(3);
    const data = sample(random, 20_000);
    const packed = pack(data);
    let refused = 0;
    for (let round = 0; round < 300; round++) {
      const damaged = Buffer.from(packed);
      damaged[random.below(round % 2 ? 24 : damaged.length)] = random.below(256);
      let bytes = 0;
      try {
        bytes = unpack(damaged, data.length).length;
      } catch {
        refused++;
      }
      expect(bytes).toBeLessThanOrEqual(data.length);
    }
    expect(refused).toBeGreaterThan(0);
    expect(unpack(packed, data.length).equals(data)).toBe(true);
  });
});

it('reads the optional parts of an LZ4 frame, and a match that reaches into the block before', () => {
  const [stored, matching, checksum] = ['03000080 616263', '05000000 02 0300 10 21', 'ffffffff'];
  const frame = hex(
    `04224d18 5c 40 0a00000000000000 00 ${stored} ${checksum} ${matching} ${checksum} 00000000 ${checksum}`,
  );
  expect(String(unpackLz4(frame, 10))).toBe('abcabcabc!');
});

it.each([
  ['04224d18 60 40 00 05000000 10 61 0200 00 00000000', 'a match starts before the data'],
  ['04224d18 60 40 00 05000000 10 61 0000 00 00000000', 'a match starts before the data'],
  ['04224d18 61 40 00000000 00 00000000', 'dictionary'],
  ['04224d18 60 40 00 00000000 00', 'left over'],
  ['02214c18 00000000', 'not an LZ4 frame'],
])('refuses the LZ4 frame %s', (frame, why) => {
  expect(() => unpackLz4(hex(frame), 100)).toThrow(why);
});

it('bounds a Zstandard frame that gives no size by what it holds, however many blocks that is in', () => {
  const data = sample(seededRandom(4), 600_000);
  const sized = packZstd(data);
  // As a stream writes it: with a window of 1 MiB in place of the size.
  const streamed = Buffer.concat([hex('28b52ffd 00 50'), sized.subarray(9)]);
  expect(unpackZstd(streamed, data.length).equals(data)).toBe(true);
  for (const bytesMax of [data.length - 1, 100_000, 10]) expect(() => unpackZstd(streamed, bytesMax)).toThrow(TooLarge);
  expect(() => unpackZstd(Buffer.concat(Array(100).fill(hex('28b52ffd 00 50 010000'))), 10)).toThrow(TooLarge);
});

it('joins Zstandard frames, and counts them together', () => {
  const frames = Buffer.concat(['one ', 'two'].map((text) => packZstd(Buffer.from(text))));
  expect(String(unpackZstd(frames, 7))).toBe('one two');
  expect(() => unpackZstd(frames, 6)).toThrow(TooLarge);
});

it("adds up the sizes of Java's snappy blocks before it unpacks any", () => {
  const block = snappy.compressSync(Buffer.alloc(100));
  const framed = new ByteWriter().raw(hex('82534e4150505900 0000000100000001'));
  for (let i = 0; i < 3; i++) framed.u32(block.length).raw(block);
  const unpackBlock = vi.fn(snappy.decompressSync);
  expect(() => unpackSnappy(framed.finish(), 299, unpackBlock)).toThrow(TooLarge);
  expect(unpackBlock).not.toHaveBeenCalled();
  expect(unpackSnappy(framed.finish(), 300, unpackBlock)).toEqual(Buffer.alloc(300));
});

it('refuses a Kafka batch that would unpack to more than 256 MiB, in every codec', () => {
  const longMatch = Buffer.concat([hex('1f 61 0100'), Buffer.alloc(1_100_000, 255), hex('00 00')]);
  const runs = Array(2100).fill(hex('020010 61'));
  const batches = [
    ['gzip', gzip, Buffer.concat(Array(257).fill(gzipSync(Buffer.alloc(1 << 20))))],
    ['snappy', snappy, new ByteWriter().varint((256 << 20) + 1).finish()],
    ['lz4', lz4, Buffer.concat([hex('04224d18 60 70 73'), littleEndian(longMatch.length), longMatch, littleEndian(0)])],
    ['zstd', zstd, Buffer.concat([hex('28b52ffd 00 58'), ...runs, hex('030010 61')])],
  ];
  for (const [name, codec, batch] of batches)
    expect(() => codec.decompressSync(batch)).toThrow(`a ${name} batch: it may hold more than the limit of 268435456`);
});
