/*
 * The keys of the records. Numbers are big-endian, so that keys sort as their numbers do.
 *
 *   d  SHA-256 of its key             a topology definition
 *   e  list (6), rank (6), seq (8)    an item of a list
 *   i  id                             a pending entry that has moved from the place that its id names
 *   k  scoped key                     a pending entry that has a key
 *   m  name                           a memo
 *   t  list (6), tier (6), number (8) a part of a lane's timeline
 */
import { ByteReader } from '../../core/bytes.ts';

export const SPACES = ['d', 'e', 'i', 'k', 'm', 't'] as const;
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

const scratch = Buffer.alloc(21, 'e');
/** Its setters keep the low bits of the whole part. */
const fields = new DataView(scratch.buffer, scratch.byteOffset);

export const keys = {
  named: (space: Space, name: string): Buffer => Buffer.from(space + name),

  /** Good until the next call: this is the hot path, and a batch copies what it is given. */
  item(list: number, rank: number, seq: number): Buffer {
    fields.setUint16(1, list / 2 ** 32);
    fields.setUint32(3, list);
    fields.setUint16(7, rank / 2 ** 32);
    fields.setUint32(9, rank);
    fields.setUint32(13, seq / 2 ** 32);
    fields.setUint32(17, seq);
    return scratch;
  },

  timeline: (list: number, tier: number, number: number): Buffer =>
    Buffer.from(keys.item(list, tier, number)).fill('t', 0, 1),
};

export const isItemKey = (key: Buffer): boolean => key[0] === scratch[0];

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
  const reader = new ByteReader(itemKey, 7);
  return { rank: reader.u16() * 2 ** 32 + reader.u32(), seq: reader.u64() };
}
