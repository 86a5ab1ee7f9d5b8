import { expect, test } from 'vitest';
import { ByteReader } from '../../../src/core/bytes.ts';
import { ContentCache } from '../../../src/store/postgres/content-cache.ts';

function keptOf(count, memoryOf) {
  const cache = new ContentCache();
  for (let n = 0; n < count; n++) cache.add(n, new ByteReader(memoryOf().subarray(0, 32)));
  return Array.from({ length: count }, (_, n) => cache.get(n)).filter(Boolean).length;
}

test('small contents count for the memory that they keep alive, and once if they share it', () => {
  const shared = Buffer.alloc(1 << 20);
  expect([keptOf(64, () => Buffer.alloc(1 << 20)), keptOf(64, () => shared)]).toEqual([16, 64]);
});
