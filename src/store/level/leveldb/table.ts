/*
 *   table  = { data block }, filter block, meta block, index block, footer (48)
 *   block  = { shared key bytes, other key bytes, value bytes (varints), key, value }, { restart (4) }, restarts (4),
 *            0 for "not compressed", masked CRC-32C (4)
 *   footer = place of the meta block, place of the index block, padding, magic (8)
 *   place  = offset, length (varints)
 *
 * The index has the place of each data block, under a key that none in the block exceeds. The meta block has the filter's.
 */
import { closeSync, openSync, readSync } from 'node:fs';
import { castagnoli, masked } from '../../lists/checksum.ts';
import { Fields, overlap, type Span, TAG_BYTES, type Version } from './fields.ts';

const FOOTER_BYTES = 48;
const TRAILER_BYTES = 5;
const MAGIC = 0xdb4775248b80fb57n;
const READ_BYTES = 64 << 10;

/** Shorter than `length` if the file ends first. */
export type Read = (offset: number, length: number) => Buffer;

interface Place {
  readonly offset: number;
  readonly length: number;
}

export type Block = Place & Span;

export interface TableCheck {
  /** The data blocks that can be read. */
  readonly blocks: Block[];
  /** Where the others lay. A table can be damaged and have lost none. */
  readonly lost: Span[];
  readonly isSound: boolean;
}

const readerOfBytes =
  (bytes: Buffer): Read =>
  (offset, length) =>
    bytes.subarray(offset, offset + length);

/** It keeps no descriptor, since a scan may have thousands of tables under way. */
export function readerOfFile(path: string): Read {
  let [start, held] = [0, Buffer.alloc(0)];
  return (offset, length) => {
    if (offset < start || offset + length > start + held.length) {
      const buffer = Buffer.allocUnsafe(Math.max(length, READ_BYTES));
      const file = openSync(path, 'r');
      try {
        [start, held] = [offset, buffer.subarray(0, readSync(file, buffer, 0, buffer.length, offset))];
      } finally {
        closeSync(file);
      }
    }
    return held.subarray(offset - start, offset - start + length);
  };
}

/** Undefined if the footer or the index is damaged. */
export function blocksOf(read: Read, table: Span & { bytes: number }): Block[] | undefined {
  const places = footerOf(read, table.bytes);
  const index = places && blockAt(read, places.index);
  if (!index) return undefined;
  let { first } = table;
  return Array.from(entriesOf(index), ([key, value]) => {
    const block = { ...placeIn(new Fields(Buffer.from(value, 'latin1'))), first, last: key.slice(0, -TAG_BYTES) };
    first = block.last;
    return block;
  });
}

export function checkTable(bytes: Buffer, table: Span & { bytes: number }): TableCheck {
  const read = readerOfBytes(bytes);
  const all = blocksOf(read, table);
  if (!all) return walk(bytes, table);
  const lost = all.filter((block) => !blockAt(read, block));
  const meta = blockAt(read, footerOf(read, table.bytes)?.meta as Place);
  // A damaged filter would hide keys that are there.
  const hasFilters =
    meta !== undefined &&
    [...entriesOf(meta)].every(([, value]) => blockAt(read, placeIn(new Fields(Buffer.from(value, 'latin1')))));
  return { blocks: all.filter((block) => !lost.includes(block)), lost, isSound: hasFilters && lost.length === 0 };
}

/** By key, and the newest first. `onDamage` may throw. */
export function* versionsOf(read: Read, blocks: readonly Block[], span: Span, onDamage: () => void): Iterable<Version> {
  for (const place of blocks) {
    if (!overlap(place, span)) continue;
    const block = blockAt(read, place);
    if (!block) onDamage();
    for (const [tagged, value] of block ? entriesOf(block) : []) {
      const end = tagged.length - TAG_BYTES;
      const key = tagged.slice(0, end);
      if (key < span.first) continue;
      if (key > span.last) return;
      let sequence = 0;
      for (let at = tagged.length - 1; at > end; at--) sequence = sequence * 256 + tagged.charCodeAt(at);
      yield { key, sequence, value: tagged.charCodeAt(end) === 1 ? value : undefined };
    }
  }
}

/** With no index, a block ends where the sum of the bytes so far stands behind them. */
function walk(bytes: Buffer, { first, last }: Span): TableCheck {
  const blocks: Block[] = [];
  for (let offset = 0, at = 0, sum = 0; at + TRAILER_BYTES <= bytes.length; at++) {
    sum = castagnoli(bytes, at, at + 1, sum);
    if (bytes[at] !== 0 || at - offset < 8 || bytes.readUInt32LE(at + 1) !== masked(sum)) continue;
    const block = bytes.subarray(offset, at);
    // The filter block ends in a byte that no count of restarts does, and comes behind the last of the data.
    if (block.at(-1) !== 0) return { blocks, lost: [], isSound: false };
    const [tagged = ''] = [...entriesOf(block)].at(-1) ?? [];
    const found = { offset, length: block.length, first, last: tagged.slice(0, -TAG_BYTES) };
    blocks.push(found);
    [first, offset, sum] = [found.last, at + TRAILER_BYTES, 0];
    at = offset - 1;
  }
  return { blocks, lost: [{ first, last }], isSound: false };
}

function footerOf(read: Read, tableBytes: number): { meta: Place; index: Place } | undefined {
  const footer = read(Math.max(0, tableBytes - FOOTER_BYTES), FOOTER_BYTES);
  if (footer.length < FOOTER_BYTES || footer.readBigUInt64LE(FOOTER_BYTES - 8) !== MAGIC) return undefined;
  try {
    const fields = new Fields(footer);
    const [meta, index] = [placeIn(fields), placeIn(fields)];
    return [meta, index].every(({ offset, length }) => offset + length < tableBytes) ? { meta, index } : undefined;
  } catch {
    // It has no checksum of its own.
    return undefined;
  }
}

const placeIn = (fields: Fields): Place => ({ offset: fields.varint(), length: fields.varint() });

function blockAt(read: Read, { offset, length }: Place): Buffer | undefined {
  const bytes = read(offset, length + TRAILER_BYTES);
  if (bytes.length < length + TRAILER_BYTES) return undefined;
  if (bytes.readUInt32LE(length + 1) !== masked(castagnoli(bytes, 0, length + 1))) return undefined;
  return bytes.subarray(0, length);
}

function* entriesOf(block: Buffer): Iterable<[key: string, value: string]> {
  const fields = new Fields(block, 0, block.length - 4 * (block.readUInt32LE(block.length - 4) + 1));
  for (let key = ''; !fields.done; ) {
    const [shared, other, valueBytes] = [fields.varint(), fields.varint(), fields.varint()];
    key = key.slice(0, shared) + fields.text(other);
    yield [key, fields.text(valueBytes)];
  }
}
