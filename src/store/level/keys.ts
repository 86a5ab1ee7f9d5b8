/*
 * The keys that the embedded store has beside those of the lists.
 *
 *   c  commit number mod 2^18 (4)    marks the last commit
 *   h                                the head: the store's counters
 *   l  list (8)                      a list's name, counts and cursor
 *   r  segment (8), commit (8), part (2)   changes to the reference counts in a segment
 *   s  segment (8)                   a segment's summary
 */
import { ByteWriter } from '../../core/bytes.ts';
import { SPACES as LIST_SPACES, type Range } from '../lists/keys.ts';

export const SPACES = ['c', 'h', 'l', 'r', 's', ...LIST_SPACES] as const;
type Space = (typeof SPACES)[number];

const begin = (space: Space): ByteWriter => new ByteWriter(32).text(space);

export const keys = {
  commit: (number: number): Buffer =>
    begin('c')
      .u32(number % 2 ** 18)
      .finish(),
  head: (): Buffer => begin('h').finish(),
  list: (id: number): Buffer => begin('l').u64(id).finish(),
  references: (segment: number, commit: number, part = 0): Buffer =>
    begin('r').u64(segment).u64(commit).u16(part).finish(),
  segment: (segment: number): Buffer => begin('s').u64(segment).finish(),

  /** A key that is always there, just behind a space. A scan stops at it, where `lt` would run on through tombstones. */
  fence: (space: Space): Buffer => begin(space).u8(0xff).finish(),
};

/** Undefined for a fence. */
export function spaceOf(key: Buffer): Space | undefined {
  return key.length === 2 && key[1] === 0xff ? undefined : (String.fromCharCode(key[0] as number) as Space);
}

export function wholeSpace(space: Space): Range {
  return { gte: begin(space).finish(), lt: keys.fence(space) };
}
