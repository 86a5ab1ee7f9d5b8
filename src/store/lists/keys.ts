/*
 * The keys of the index. Numbers are big-endian, so that keys sort as their numbers do.
 *
 *   c  commit number mod 2^18 (4)        marks the last commit
 *   d  key                               a topology definition
 *   e  list (6), rank (6), seq (8)       an item of a list
 *   h                                    the head: the store's counters
 *   i  id                                a pending entry that has moved from the place that its id names
 *   k  scoped key                        a pending entry that has a key
 *   l  list (6)                          a list's name, counts and cursor
 *   m  name                              a memo
 *   r  segment (8), commit (8)           one commit's changes to the reference counts in a segment
 *   s  segment (8)                       a segment's summary
 */
import { ByteWriter } from '../../core/bytes.ts';

export const SPACES = ['c', 'd', 'e', 'h', 'i', 'k', 'l', 'm', 'r', 's'] as const;
export type Space = (typeof SPACES)[number];

export interface Range {
  readonly gte: Buffer;
  readonly lt: Buffer;
}

/** A place in a list. */
export interface Position {
  readonly rank: number;
  readonly seq: number;
}

const begin = (space: Space): ByteWriter => new ByteWriter(32).text(space);
const ITEM_KEY_BYTES = 21;
const scratch = Buffer.alloc(ITEM_KEY_BYTES, 'e');

export const keys = {
  commit: (number: number): Buffer =>
    begin('c')
      .u32(number % 2 ** 18)
      .finish(),
  head: (): Buffer => begin('h').finish(),
  list: (id: number): Buffer =>
    begin('l')
      .u16(Math.floor(id / 2 ** 32))
      .u32(id >>> 0)
      .finish(),
  named: (space: Space, name: string): Buffer => Buffer.from(space + name),
  references: (segment: number, commit: number): Buffer => begin('r').u64(segment).u64(commit).finish(),
  segment: (segment: number): Buffer => begin('s').u64(segment).finish(),

  /** Good until the next call: this is the hot path, and a batch copies what it is given. */
  item(list: number, rank: number, seq: number): Buffer {
    scratch.writeUIntBE(list, 1, 6);
    scratch.writeUIntBE(rank, 7, 6);
    scratch.writeUInt32BE(Math.floor(seq / 2 ** 32), 13);
    scratch.writeUInt32BE(seq >>> 0, 17);
    return scratch;
  },

  /** A key that is always there, just behind a space. A scan stops at it, where `lt` would run on through tombstones. */
  fence: (space: Space): Buffer => begin(space).u8(0xff).finish(),
};

export function wholeSpace(space: Space): Range {
  return { gte: begin(space).finish(), lt: keys.fence(space) };
}

export function namesFrom(space: Space, prefix: string, after: string | undefined): Range {
  const first = keys.named(space, prefix);
  const next = after === undefined ? first : keys.named(space, `${after}\0`);
  // UTF-8 has no byte 0xff.
  return { gte: next.compare(first) > 0 ? next : first, lt: Buffer.concat([first, Buffer.of(0xff)]) };
}

export function itemsFrom(list: number, { rank, seq }: Position): Range {
  return { gte: Buffer.from(keys.item(list, rank, seq)), lt: Buffer.from(keys.item(list + 1, 0, 0)) };
}

export function positionIn(itemKey: Buffer): Position {
  return { rank: itemKey.readUIntBE(7, 6), seq: itemKey.readUInt32BE(13) * 2 ** 32 + itemKey.readUInt32BE(17) };
}
