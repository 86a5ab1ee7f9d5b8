/*
 * LevelDB's log and its manifest are records, cut into fragments that do not cross a block of 32 KiB.
 *
 *   fragment = masked CRC-32C of kind and bytes (4), length (2), kind (1), bytes
 *   batch    = sequence of the first operation (8), count (4), { 1, key, value | 0, key }
 *
 * Numbers have their lowest byte first.
 */
import { closeSync, openSync, readSync } from 'node:fs';
import { castagnoli, masked } from '../../lists/checksum.ts';
import { Fields, type Version } from './fields.ts';

const BLOCK_BYTES = 32 << 10;
const HEADER_BYTES = 7;
const [WHOLE, FIRST, LAST] = [1, 2, 4];

export interface LogShape {
  /** Where the last record begins. */
  readonly lastAt: number;
  /** Where something unreadable begins that has a later record behind it. Each record is synced, so no crash does that. */
  readonly gaps: number[];
  /** Where the file stops making sense for good. */
  readonly tail: number | undefined;
}

export function readLogFile(bytes: Buffer): LogShape & { records: Buffer[] } {
  const records: Buffer[] = [];
  return { records, ...readLog([bytes], (record) => records.push(record)) };
}

/** For a manifest, which grows for as long as LevelDB stays open. */
export function* blocksOfFile(path: string): Iterable<Buffer> {
  const file = openSync(path, 'r');
  try {
    for (let length = BLOCK_BYTES; length === BLOCK_BYTES; ) {
      const block = Buffer.allocUnsafe(BLOCK_BYTES);
      length = 0;
      for (let got = -1; got !== 0 && length < BLOCK_BYTES; length += got) {
        got = readSync(file, block, length, BLOCK_BYTES - length, null);
      }
      yield block.subarray(0, length);
    }
  } finally {
    closeSync(file);
  }
}

/** Each piece but the last is of whole blocks. */
export function readLog(pieces: Iterable<Buffer>, onRecord: (record: Buffer) => void): LogShape {
  const gaps: number[] = [];
  let fragments: Buffer[] = [];
  let lastAt = 0;
  /** Just behind the last whole record, and whether all since then has made sense. */
  let [soundEnd, isSound] = [0, true];
  let base = 0;
  for (const bytes of pieces) {
    for (let at = 0; at < bytes.length; ) {
      const room = BLOCK_BYTES - (at % BLOCK_BYTES);
      if (room < HEADER_BYTES) {
        at += room;
        continue;
      }
      const end = fragmentEnd(bytes, at, Math.min(at + room, bytes.length));
      if (end === undefined) {
        [fragments, isSound] = [[], false];
        at++;
        continue;
      }
      const kind = bytes[at + HEADER_BYTES - 1];
      const begins = kind === WHOLE || kind === FIRST;
      if (begins) {
        if (!isSound || fragments.length > 0) gaps.push(soundEnd);
        [fragments, soundEnd, isSound] = [[], base + at, true];
      } else if (fragments.length === 0) isSound = false;
      if (isSound) fragments.push(bytes.subarray(at + HEADER_BYTES, end));
      at = end;
      if (!isSound || (kind !== WHOLE && kind !== LAST)) continue;
      onRecord(Buffer.concat(fragments));
      [fragments, lastAt, soundEnd] = [[], soundEnd, base + end];
    }
    base += bytes.length;
  }
  return { lastAt, gaps, tail: soundEnd < base ? soundEnd : undefined };
}

function fragmentEnd(bytes: Buffer, at: number, limit: number): number | undefined {
  const kind = bytes[at + HEADER_BYTES - 1] ?? 0;
  if (kind < WHOLE || kind > LAST) return undefined;
  const end = at + HEADER_BYTES + bytes.readUInt16LE(at + 4);
  return end <= limit && bytes.readUInt32LE(at) === masked(castagnoli(bytes, at + 6, end)) ? end : undefined;
}

export function sequencesOf(batch: Buffer): { first: number; next: number } {
  const first = Number(batch.readBigUInt64LE(0));
  return { first, next: first + batch.readUInt32LE(8) };
}

export function* versionsIn(batch: Buffer): Iterable<Version> {
  const fields = new Fields(batch, 12);
  for (let sequence = sequencesOf(batch).first; !fields.done; sequence++) {
    const isPut = fields.byte() === 1;
    yield { key: fields.text(), sequence, value: isPut ? fields.text() : undefined };
  }
}
