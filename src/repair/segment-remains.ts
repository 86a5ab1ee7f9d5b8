import { RECORD_HEADER_BYTES, ROW_BYTES, sumOf, tableIn } from '../store/level/segment.ts';
import type { StoredContent } from './remains.ts';

export interface SegmentRemains {
  /** With the references that the file gives them, to which the index adds its changes. */
  readonly records: StoredContent[];
  readonly damagedFrom: number | undefined;
}

/** The sound records of a file of generation 0. Behind damage, every byte may be where the next begins. */
export function appendedRecords(file: Buffer, base: number): SegmentRemains {
  const records: StoredContent[] = [];
  let damagedFrom: number | undefined;
  for (let at = 0; at < file.length; ) {
    const record = recordAt(file, at, base + at, 1);
    if (record) records.push(record);
    else damagedFrom ??= at;
    at += record ? RECORD_HEADER_BYTES + record.bytes : 1;
  }
  return { records, damagedFrom };
}

/** Those of a later generation. A row of a damaged table still counts if its record agrees with it. */
export function rewrittenRecords(file: Buffer, base: number): SegmentRemains {
  const table = tableIn(file);
  const records: StoredContent[] = [];
  let damagedFrom = table ? undefined : 0;
  let end = table ? 4 + table.length : file.length;
  for (let row = 4; row + ROW_BYTES <= end; row += ROW_BYTES) {
    const place = file.readUInt32BE(row + 4);
    const references = file.readUInt32BE(row + 8);
    const record = recordAt(file, place, base + file.readUInt32BE(row), table ? references : references || 1);
    if (record) {
      records.push(record);
      end = Math.min(end, place);
    } else damagedFrom ??= place;
  }
  return { records, damagedFrom };
}

function recordAt(file: Buffer, place: number, address: number, references: number): StoredContent | undefined {
  const start = place + RECORD_HEADER_BYTES;
  if (start > file.length) return undefined;
  const bytes = file.readUInt32BE(place + 4);
  const end = start + bytes;
  if (end > file.length) return undefined;
  // Its own lengths rule out most places that are not a record's, and spare summing megabytes for each.
  const keyAt = start + 1 + (file[start] ?? 0);
  const propertiesAt = keyAt + 1 + (file[keyAt] ?? 0);
  if (propertiesAt + 4 > end || propertiesAt + 4 + file.readUInt32BE(propertiesAt) > end) return undefined;
  if (file.readUInt32BE(place) !== sumOf(file, place, end, address)) return undefined;
  return { address, place: start, bytes, references };
}
