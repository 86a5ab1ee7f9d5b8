/*
 * Makes small changes durable ahead of their commit, with one sync of blocks that exist already. A commit takes two
 * syncs of growing files, which wait behind every compaction, and fills LevelDB with counters that are stale at once.
 *
 * The file has two halves, which commits use in turn, so that one fills while the commit of the other is written.
 *
 *   record = commit (8), serial (4), length (4), payload, CRC-32 of all that (4)
 *
 * The sum starts from a random number that the index keeps, so that neither a body nor another store's file passes for a record.
 *
 * Records of a commit that is in the index are stale, and are simply written over.
 */
import { createReadStream, existsSync } from 'node:fs';
import { type FileHandle, open, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { ByteReader, ByteWriter } from '../../core/bytes.ts';
import { Corrupt } from '../lists/medium.ts';
import { checksum } from './checksum.ts';
import { syncDirectory, writeAll } from './files.ts';

const HALF_BYTES = 256 << 10;
const FRAME_BYTES = 20;
/** Beyond this, a commit of its own costs little more, and the bytes are not written twice. */
export const PAYLOAD_BYTES_MAX = 24 << 10;

interface Position {
  readonly commit: number;
  readonly salt: number;
}

interface JournalRecord {
  readonly serial: number;
  readonly payload: ByteReader;
}

export class Journal {
  readonly #file: FileHandle;
  readonly #salt: number;
  #commit = 0;
  #used = 0;
  #serial = 0;

  private constructor(file: FileHandle, salt: number) {
    this.#file = file;
    this.#salt = salt;
  }

  /** A start that was killed may have left zeros. Anything else is a lost store's last changes, or not ours at all. */
  static async refuseWritten(path: string): Promise<void> {
    if (!existsSync(path)) return;
    for await (const chunk of createReadStream(path, { end: 2 * HALF_BYTES })) {
      if ((chunk as Buffer).some((byte) => byte !== 0))
        throw new Corrupt('there is a journal, but its index is missing');
    }
  }

  static async create(path: string): Promise<void> {
    const file = await open(path, 'w', 0o600);
    try {
      // Page by page, because Linux would otherwise keep large pages, and write a whole one for each record.
      for (let at = 0; at < 2 * HALF_BYTES; at += PAGE.length) await writeAll(file, [PAGE], at);
      await file.sync();
    } finally {
      await file.close();
    }
    await syncDirectory(dirname(path));
  }

  /** Also gives the payloads of the commits after `last`, in order. */
  static async open(path: string, last: Position): Promise<{ journal: Journal; payloads: ByteReader[] }> {
    const bytes = existsSync(path) ? await readFile(path) : undefined;
    if (bytes?.length !== 2 * HALF_BYTES) throw new Corrupt('the journal is missing, or has been cut short');
    const payloads = payloadsAfter(bytes, last);
    return { journal: new Journal(await open(path, 'r+'), last.salt), payloads };
  }

  /** What is left of the commit's half, from 1 to 0. */
  shareLeft(commit: number): number {
    return commit === this.#commit ? 1 - this.#used / HALF_BYTES : 1;
  }

  fits(commit: number, payloadBytes: number): boolean {
    return payloadBytes + FRAME_BYTES <= this.shareLeft(commit) * HALF_BYTES;
  }

  /** One at a time. The commit before the last must be in the index. */
  async append(commit: number, payload: Buffer): Promise<void> {
    if (commit !== this.#commit) [this.#commit, this.#used] = [commit, 0];
    const record = new ByteWriter(payload.length + FRAME_BYTES).u64(commit);
    record
      .u32(this.#serial++ >>> 0)
      .u32(payload.length)
      .raw(payload);
    record.u32(checksum(record.bytes, 0, record.length, this.#salt));
    const position = startOf(commit) + this.#used;
    this.#used += record.length;
    await writeAll(this.#file, [record.finish()], position);
    await this.#file.datasync();
  }

  /** A commit has changes that are in no record. If the index loses it, a replay must not go on past the gap. */
  skip(): void {
    this.#serial++;
  }

  close(): Promise<void> {
    return this.#file.close();
  }
}

const PAGE = Buffer.alloc(4096);
const startOf = (commit: number): number => (commit % 2) * HALF_BYTES;

/** Only the very last record can be torn, so any other gap is damage. */
function payloadsAfter(bytes: Buffer, { commit, salt }: Position): ByteReader[] {
  const [first, second] = [recordsOf(bytes, commit + 1, salt), recordsOf(bytes, commit + 2, salt)];
  const records = [...first, ...second];
  const follows = ({ serial }: JournalRecord, index: number): boolean =>
    index === 0 || serial === ((records[index - 1] as JournalRecord).serial + 1) >>> 0;
  if ((first.length === 0 && second.length > 0) || !records.every(follows)) throw lost();
  return records.map(({ payload }) => payload);
}

function recordsOf(bytes: Buffer, commit: number, salt: number): JournalRecord[] {
  const half = bytes.subarray(startOf(commit), startOf(commit) + HALF_BYTES);
  const tag = new ByteWriter(8).u64(commit).finish();
  const recordAt = (at: number): JournalRecord | undefined => {
    if (at + FRAME_BYTES > half.length || tag.compare(half, at, at + tag.length) !== 0) return undefined;
    const end = at + 16 + half.readUInt32BE(at + 12);
    if (end + 4 > half.length || half.readUInt32BE(end) !== checksum(half, at, end, salt)) return undefined;
    return { serial: half.readUInt32BE(at + 8), payload: new ByteReader(half, at + 16, end) };
  };
  const records: JournalRecord[] = [];
  let at = 0;
  for (let record = recordAt(at); record; record = recordAt(at)) {
    records.push(record);
    at = record.payload.end + 4;
  }
  for (at = half.indexOf(tag, at); at >= 0; at = half.indexOf(tag, at + 1)) if (recordAt(at)) throw lost();
  return records;
}

const lost = (): Corrupt => new Corrupt('the journal has lost a record');
