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
 * Behind a half's last record stands a sum of the commit and that place (4), which the next record covers. It tells an
 * end from a record that is torn or damaged. A record with no payload is a seal: the store was closed, after the commit before.
 *
 * Records of a commit that is in the index are stale, and are simply written over.
 */
import { createReadStream, existsSync } from 'node:fs';
import { type FileHandle, open, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { ByteReader, ByteWriter } from '../../core/bytes.ts';
import { checksum } from '../lists/checksum.ts';
import { Corrupt } from '../lists/medium.ts';
import { syncDirectory, writeAll } from './files.ts';

const HALF_BYTES = 256 << 10;
export const JOURNAL_BYTES = 2 * HALF_BYTES;
const FRAME_BYTES = 20;
const END_BYTES = 4;
/** Beyond this, a commit of its own costs little more, and the bytes are not written twice. */
export const PAYLOAD_BYTES_MAX = 24 << 10;

interface Position {
  readonly commit: number;
  readonly salt: number;
}

interface JournalRecord {
  readonly commit: number;
  readonly at: number;
  readonly serial: number;
  readonly payload: ByteReader;
}

export interface JournalReading {
  /** Of the commits that are not in the index, in order. */
  readonly records: readonly { readonly payload: ByteReader; readonly followsGap: boolean }[];
  readonly tail: string | undefined;
}

export const JOURNAL_SHORT = 'the journal is missing, or has been cut short';
export const JOURNAL_GAP = 'the journal has lost a record, or the index its last commit';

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
    for await (const chunk of createReadStream(path, { end: JOURNAL_BYTES })) {
      if ((chunk as Buffer).some((byte) => byte !== 0))
        throw new Corrupt('there is a journal, but its index is missing');
    }
  }

  static async create(path: string): Promise<void> {
    const file = await open(path, 'w', 0o600);
    try {
      // Page by page, because Linux would otherwise keep large pages, and write a whole one for each record.
      for (let at = 0; at < JOURNAL_BYTES; at += PAGE.length) await writeAll(file, [PAGE], at);
      await file.sync();
    } finally {
      await file.close();
    }
    await syncDirectory(dirname(path));
  }

  /** Gives the payloads of the commits after `last`, in order, and changes nothing. */
  static async read(path: string, last: Position): Promise<{ payloads: ByteReader[]; tail: string | undefined }> {
    const bytes = existsSync(path) ? await readFile(path) : undefined;
    if (bytes?.length !== JOURNAL_BYTES) throw new Corrupt(JOURNAL_SHORT);
    const { records, tail } = readJournal(bytes, last);
    if (records.some(({ followsGap }) => followsGap)) throw new Corrupt(JOURNAL_GAP);
    return { payloads: records.map(({ payload }) => payload).filter(({ done }) => !done), tail };
  }

  static async open(path: string, last: Position): Promise<{ journal: Journal; payloads: ByteReader[] }> {
    const { payloads } = await Journal.read(path, last);
    return { journal: new Journal(await open(path, 'r+'), last.salt), payloads };
  }

  /** What is left of the commit's half, from 1 to 0. */
  shareLeft(commit: number): number {
    return commit === this.#commit ? 1 - this.#used / HALF_BYTES : 1;
  }

  fits(commit: number, payloadBytes: number): boolean {
    return payloadBytes + FRAME_BYTES + END_BYTES <= this.shareLeft(commit) * HALF_BYTES;
  }

  /** One at a time. The commit before the last must be in the index. */
  async append(commit: number, payload: Buffer): Promise<void> {
    if (commit !== this.#commit) [this.#commit, this.#used] = [commit, 0];
    const record = new ByteWriter(payload.length + FRAME_BYTES + END_BYTES).u64(commit);
    record
      .u32(this.#serial++ >>> 0)
      .u32(payload.length)
      .raw(payload);
    record.u32(checksum(record.bytes, 0, record.length, this.#salt));
    const position = startOf(commit) + this.#used;
    this.#used += record.length;
    record.u32(endMark(commit, this.#used, this.#salt));
    await writeAll(this.#file, [record.finish()], position);
    await this.#file.datasync();
  }

  /** Without it, an index that has lost its last commit would look like one that crashed before it. */
  seal(nextCommit: number): Promise<void> {
    return this.append(nextCommit, Buffer.alloc(0));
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

const endMark = (commit: number, at: number, salt: number): number =>
  checksum(new ByteWriter(12).u64(commit).u32(at).finish(), 0, 12, salt);

function recordAt(half: Buffer, at: number, salt: number): JournalRecord | undefined {
  if (at + FRAME_BYTES > half.length) return undefined;
  const end = at + 16 + half.readUInt32BE(at + 12);
  if (end + 4 > half.length || half.readUInt32BE(end) !== checksum(half, at, end, salt)) return undefined;
  const commit = Number(half.readBigUInt64BE(at));
  return { commit, at, serial: half.readUInt32BE(at + 8), payload: new ByteReader(half, at + 16, end) };
}

/** The sound records of one commit, wherever they lie. */
function recordsOf(half: Buffer, commit: number, salt: number): JournalRecord[] {
  const tag = new ByteWriter(8).u64(commit).finish();
  const records: JournalRecord[] = [];
  for (let at = half.indexOf(tag); at >= 0; ) {
    const record = recordAt(half, at, salt);
    if (record) records.push(record);
    at = half.indexOf(tag, record ? endOf(record) : at + 1);
  }
  return records;
}

const endOf = ({ payload }: JournalRecord): number => payload.end + 4;

/** Only the very last record can be torn, so any other gap is damage. The bytes may have been cut short. */
export function readJournal(bytes: Buffer, { commit, salt }: Position): JournalReading {
  const halfOf = (number: number): Buffer => bytes.subarray(startOf(number), startOf(number) + HALF_BYTES);
  // A half that starts with a commit beyond the next two shows that the index has lost some.
  const commits = [commit + 1, commit + 2].map((next) => Math.max(next, recordAt(halfOf(next), 0, salt)?.commit ?? 0));
  const found = commits.sort((a, b) => a - b).flatMap((number) => recordsOf(halfOf(number), number, salt));
  const records = found.map((record, index) => {
    const before = found[index - 1];
    const isInPlace = record.at === (before?.commit === record.commit ? endOf(before) : 0);
    const isNext = before ? record.serial === (before.serial + 1) >>> 0 : record.commit === commit + 1;
    return { payload: record.payload, followsGap: !isInPlace || !isNext };
  });
  const endsWell = (number: number): boolean => {
    const half = halfOf(number);
    const last = found.findLast((record) => record.commit === number);
    if (!last) return recordAt(half, 0, salt) !== undefined || half.equals(Buffer.alloc(HALF_BYTES));
    const end = endOf(last);
    return end + END_BYTES <= half.length && half.readUInt32BE(end) === endMark(number, end, salt);
  };
  const isSealed = found.at(-1)?.payload.done === true;
  return { records, tail: isSealed || commits.every(endsWell) ? undefined : 'the end of the journal is unreadable' };
}
