import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteWriter } from '../../../src/core/bytes.ts';
import { pack, unpack } from '../../../src/store/level/septets.ts';
import { checksum } from '../../../src/store/lists/checksum.ts';

const bytes = (maxLength) => fc.uint8Array({ maxLength, size: 'max' }).map((array) => Buffer.from(array));
const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 500 });

function packed(source) {
  const writer = new ByteWriter(1);
  pack(source, source.length, writer);
  return writer.finish();
}

test("the checksum is zlib's", () => {
  holds(bytes(400), fc.nat(), fc.integer({ min: 0, max: 2 ** 32 - 1 }), (source, cut, seed) => {
    // Given no memory at all, zlib forgets the seed.
    fc.pre(source.length > 0);
    const start = cut % (source.length + 1);
    expect(checksum(source, start, source.length, seed)).toBe(crc32(source.subarray(start), seed));
  });
});

test('septets come back from UTF-8 as the bytes that they were', () => {
  holds(bytes(40), (source) => {
    const writer = new ByteWriter(1);
    expect([unpack(packed(source).toString(), writer), writer.finish()]).toEqual([true, source]);
  });
});

test('septets keep the order, also where one key begins another', () => {
  const tail = fc.array(fc.constantFrom(0, 1, 127, 128, 255), { maxLength: 3 });
  holds(bytes(16), tail, tail, (start, ...tails) => {
    const [a, b] = tails.map((end) => Buffer.from([...start, ...end]));
    expect(packed(a).compare(packed(b))).toBe(a.compare(b));
  });
});

test('no flipped bit in septets gives the same bytes', () => {
  holds(bytes(16), fc.nat(), (source, place) => {
    fc.pre(source.length > 0);
    const damaged = packed(source);
    damaged[(place >> 3) % damaged.length] ^= 1 << (place & 7);
    const writer = new ByteWriter();
    expect(unpack(damaged.toString(), writer) && writer.finish().equals(source)).toBe(false);
  });
});
