/*
 * One file of the body log. A content's address is its place in the whole log, and never changes, so the index is
 * never rewritten when a segment is.
 *
 *   record = CRC-32 (4) of what follows, seeded with the address; content length (4); content
 *
 * Generation 0 is the records as they were appended. A later generation holds only those that were still in use:
 *
 *   table length (4), { offset in generation 0 (4), place in this file (4), references (4) }, CRC-32 (4), records
 */

import { type FileHandle, open } from 'node:fs/promises';
import { ByteWriter } from '../../core/bytes.ts';
import { type Content, type ContentRef, readContent, writeContent } from '../../core/message/content.ts';
import { checksum } from '../lists/checksum.ts';
import { Corrupt } from '../lists/medium.ts';
import { readAt } from './files.ts';

export const RECORD_HEADER_BYTES = 8;
export const ROW_BYTES = 12;

/** A segment's summary, as it is stored in the index. */
export interface Segment {
  /** The address of its first record. */
  readonly base: number;
  generation: number;
  fileBytes: number;
  /** Entries that refer to its records, and the bytes of the record summed over those entries. */
  references: number;
  liveBytes: number;
  /** The file's table includes the changes of all commits up to this one. */
  foldedThrough: number;
}

/** A record that is kept when its segment is rewritten. */
export interface Survivor {
  readonly offset: number;
  readonly references: number;
  readonly bytes: Buffer;
}

export type FileId = Pick<Segment, 'base' | 'generation'>;

export function fileNameOf({ base, generation }: FileId): string {
  return `${base.toString(16).padStart(14, '0')}.${generation}.log`;
}

export const recordBytesOf = (ref: ContentRef): number => RECORD_HEADER_BYTES + ref.bytes;

export function writeRecord(writer: ByteWriter, content: Content): void {
  const start = writer.reserve(4);
  writeContent(writer.u32(content.ref.bytes), content);
  writer.bytes.writeUInt32BE(sumOf(writer.bytes, start, writer.length, content.ref.address), start);
}

/** Undefined if the record is damaged or cut short. */
export function readRecord(ref: ContentRef, bytes: Buffer, at: number): Content | undefined {
  const end = at + recordBytesOf(ref);
  if (end > bytes.length || bytes.readUInt32BE(at) !== sumOf(bytes, at, end, ref.address)) return undefined;
  return readContent(ref, bytes, at + RECORD_HEADER_BYTES);
}

export function sumOf(bytes: Buffer, start: number, end: number, address: number): number {
  return checksum(bytes, start + 4, end, address >>> 0);
}

/** The records of a whole file that still have references after `changes`, which are by offset. */
export function survivorsOf(segment: Segment, file: Buffer, changes: ReadonlyMap<number, number>): Survivor[] {
  const survivors: Survivor[] = [];
  const consider = (offset: number, at: number, stored: number): number => {
    const end = at + RECORD_HEADER_BYTES + (at + RECORD_HEADER_BYTES <= file.length ? file.readUInt32BE(at + 4) : 0);
    // A damaged length would throw off everything behind it, so dead records are checked too.
    if (end > file.length || file.readUInt32BE(at) !== sumOf(file, at, end, segment.base + offset)) {
      throw new Corrupt(`a record in ${fileNameOf(segment)} fails its checksum`);
    }
    const references = stored + (changes.get(offset) ?? 0);
    if (references > 0) survivors.push({ offset, references, bytes: file.subarray(at, end) });
    return end;
  };
  if (segment.generation === 0) {
    for (let at = 0; at < segment.fileBytes; ) at = consider(at, at, 1);
    return survivors;
  }
  const table = tableIn(file);
  if (!table) throw new Corrupt(`the table of ${fileNameOf(segment)} fails its checksum`);
  for (let row = 0; row < table.length; row += ROW_BYTES) {
    consider(table.readUInt32BE(row), table.readUInt32BE(row + 4), table.readUInt32BE(row + 8));
  }
  return survivors;
}

export function packFile(survivors: readonly Survivor[]): Buffer {
  const tableBytes = survivors.length * ROW_BYTES;
  const writer = new ByteWriter(survivors.reduce((sum, { bytes }) => sum + bytes.length, tableBytes + 8));
  writer.u32(tableBytes);
  let place = tableBytes + 8;
  for (const { offset, references, bytes } of survivors) {
    writer.u32(offset).u32(place).u32(references);
    place += bytes.length;
  }
  writer.u32(checksum(writer.bytes, 0, writer.length));
  for (const { bytes } of survivors) writer.raw(bytes);
  return writer.finish();
}

export function tableIn(start: Buffer): Buffer | undefined {
  const end = start.length < 8 ? start.length : 4 + start.readUInt32BE(0);
  if (end + 4 > start.length || start.readUInt32BE(end) !== checksum(start, 0, end)) return undefined;
  return start.subarray(4, end);
}

/** One generation of a segment, open for reading. */
export class SegmentFile {
  readonly handle: FileHandle;
  readonly #table: Buffer | undefined;

  private constructor(handle: FileHandle, table: Buffer | undefined) {
    this.handle = handle;
    this.#table = table;
  }

  static async open(path: string, { generation, fileBytes }: Segment): Promise<SegmentFile> {
    const handle = await open(path, 'r');
    if (generation === 0) return new SegmentFile(handle, undefined);
    const length = await readAt(handle, 0, 4);
    const start = await readAt(handle, 0, length.length < 4 ? 0 : Math.min(length.readUInt32BE(0) + 8, fileBytes));
    // With a damaged table no record can be found, and each is reported as damaged.
    return new SegmentFile(handle, tableIn(start) ?? Buffer.alloc(0));
  }

  /** Where in the file the record lies that was appended at `offset`. */
  placeOf(offset: number): number | undefined {
    const table = this.#table;
    if (!table) return offset;
    for (let low = 0, high = table.length / ROW_BYTES; low < high; ) {
      const middle = (low + high) >>> 1;
      const found = table.readUInt32BE(middle * ROW_BYTES);
      if (found === offset) return table.readUInt32BE(middle * ROW_BYTES + 4);
      if (found < offset) low = middle + 1;
      else high = middle;
    }
    return undefined;
  }
}
