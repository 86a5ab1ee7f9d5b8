import { randomBytes } from 'node:crypto';
import { compressionsAlgorithms, IS_CONTROL, IS_TRANSACTIONAL } from '@platformatic/kafka';
import { expect, it } from 'vitest';
import { loadCodecs } from '../../../src/bridges/kafka/codecs.ts';
import { committedIn } from '../../../src/bridges/kafka/committed.ts';

const batch = (offset, producer, attributes = IS_TRANSACTIONAL, records = [{ offsetDelta: 0 }]) => ({
  ...{ firstOffset: BigInt(offset), lastOffsetDelta: 0, producerId: BigInt(producer), attributes, records },
});
const marker = (offset, producer, type) =>
  batch(offset, producer, IS_TRANSACTIONAL | IS_CONTROL, [{ offsetDelta: 0, key: Buffer.from([0, 0, 0, type]) }]);
const [ABORT, COMMIT] = [0, 1];

function read(records, aborted, from = 0) {
  const abortedTransactions = aborted.map(([id, offset]) => ({ producerId: BigInt(id), firstOffset: BigInt(offset) }));
  const found = committedIn({ records, abortedTransactions }, from);
  return [found.records.map(({ offset }) => offset), found.end];
}

it('leaves out each aborted transaction of a producer, also one whose marker is in a later fetch', () => {
  const log = [
    ...[batch(0, 7), batch(1, 8), marker(2, 7, ABORT), batch(3, 7), marker(4, 7, COMMIT)],
    ...[batch(5, 7), batch(6, -1, 0), marker(7, 8, COMMIT), batch(8, 7)],
  ];
  expect(
    read(log, [
      [7, 5],
      [7, 0],
    ]),
  ).toEqual([[1, 3, 6], 9]);
});

it('starts inside a batch, and passes the offsets that compaction has emptied', () => {
  const records = [0, 1, 3].map((offsetDelta) => ({ offsetDelta }));
  expect(read([{ ...batch(10, -1, 0, records), lastOffsetDelta: 5 }], [], 11)).toEqual([[11, 13], 16]);
  expect(read([], [], 11)).toEqual([[], 11]);
});

it('unpacks zstd that gives no size and is far larger than its frame, and refuses what is damaged', async () => {
  await loadCodecs();
  const { compressSync, decompressSync } = compressionsAlgorithms.zstd;
  const data = Buffer.concat([Buffer.alloc(3_000_000, 'abc'), randomBytes(100), Buffer.alloc(300_000)]);
  const sized = compressSync(data);
  // The same frame as a stream writes it: with no flag for a size, and without those four bytes.
  const streamed = Buffer.concat([sized.subarray(0, 4), Buffer.from([0]), sized.subarray(5, 6), sized.subarray(10)]);
  for (const frame of [sized, streamed]) expect(decompressSync(frame).equals(data)).toBe(true);
  const small = compressSync(Buffer.from('hello '.repeat(100)));
  expect(String(decompressSync(small))).toBe('hello '.repeat(100));
  for (const damaged of [
    Buffer.from('not zstd'),
    Buffer.from(small).fill(255, 10),
    Buffer.from(sized).fill(127, 6, 10),
  ])
    expect(() => decompressSync(damaged)).toThrow();
});

it("unpacks snappy both bare and in Java's framing, and names the codec of a damaged batch", async () => {
  await loadCodecs();
  const { compressSync, decompressSync } = compressionsAlgorithms.snappy;
  const blocks = ['one ', 'two'].map((text) => compressSync(Buffer.from(text)));
  const header = Buffer.from('82534e41505059000000000100000001', 'hex');
  const framed = Buffer.concat([header, ...blocks.flatMap((block) => [Buffer.from([0, 0, 0, block.length]), block])]);
  expect([blocks[0], framed].map((data) => String(decompressSync(data)))).toEqual(['one ', 'one two']);
  expect(() => decompressSync(Buffer.from('not snappy'))).toThrow('cannot unpack a snappy batch: it is damaged');
});
