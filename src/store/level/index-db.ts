/*
 * LevelDB, with a checksum on every value, because it hands back a flipped byte as data.
 *
 *   value = payload, CRC-32 of key and payload (4)
 */

import { statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { ClassicLevel } from 'classic-level';
import { ByteReader, ByteWriter } from '../../core/bytes.ts';
import type { Range } from '../lists/keys.ts';
import { Corrupt, type Records, type Row, type Writes } from '../lists/medium.ts';
import { syncDirectory } from './files.ts';

/** Small files keep compactions short: syncing or deleting a large one holds up every other sync on the disk. */
const OPTIONS = {
  keyEncoding: 'buffer',
  valueEncoding: 'buffer',
  compression: false,
  writeBufferSize: 8 << 20,
  maxFileSize: 2 << 20,
  cacheSize: 8 << 20,
} as const;

/**
 * The private methods of classic-level's chained batch, which is why its version is pinned. A public batch is good
 * for one write, and its memory is freed only by a garbage collection that does not know how large it is.
 */
interface NativeBatch {
  _put(key: Buffer, value: Buffer): void;
  _del(key: Buffer): void;
  _clear(): void;
  _write(options: { sync: boolean }): Promise<void>;
}

const SHORT_VALUE_BYTES = 256;
const scratch = new ByteWriter(1 << 16);
const scratchBytes = scratch.bytes;
const scratchViews = Array.from({ length: SHORT_VALUE_BYTES }, (_, length) => scratchBytes.subarray(0, length));
/** Spares making a new Buffer for each value. */
const written = (): Buffer => (scratch.bytes === scratchBytes && scratchViews[scratch.length]) || scratch.finish();

export class Batch implements Writes {
  readonly native: NativeBatch;
  operations = 0;
  deletions = 0;

  constructor(native: NativeBatch) {
    this.native = native;
  }

  put(key: Buffer, write: (value: ByteWriter) => void): void {
    scratch.bytes = scratchBytes;
    scratch.length = 0;
    write(scratch);
    scratch.u32(crc32(written(), crc32(key)));
    this.native._put(key, written());
    this.operations++;
  }

  delete(key: Buffer): void {
    this.native._del(key);
    this.operations++;
    this.deletions++;
  }
}

export class IndexDb implements Records {
  readonly #path: string;
  readonly #db: ClassicLevel<Buffer, Buffer>;
  readonly #spareBatches: Batch[] = [];
  #journal: { path: string; bytes: number } | undefined;

  private constructor(path: string, db: ClassicLevel<Buffer, Buffer>) {
    this.#path = path;
    this.#db = db;
  }

  static async open(path: string, { create }: { create: boolean }): Promise<IndexDb> {
    const db = new ClassicLevel<Buffer, Buffer>(path, { ...OPTIONS, createIfMissing: create });
    await db.open();
    return new IndexDb(path, db);
  }

  /** LevelDB slows every write at 8 of these and stops them at 12. */
  get level0Files(): number {
    return Number(this.#db.getProperty('leveldb.num-files-at-level0'));
  }

  newBatch(): Batch {
    return this.#spareBatches.pop() ?? new Batch(this.#db.batch() as unknown as NativeBatch);
  }

  /** Atomic and durable. The batch must not be empty, and must not be used again. */
  async write(batch: Batch): Promise<void> {
    await batch.native._write({ sync: true });
    await this.#syncNewJournal();
    batch.native._clear();
    this.#spareBatches.push(new Batch(batch.native));
  }

  async getMany(keys: Buffer[]): Promise<(ByteReader | undefined)[]> {
    const values = await this.#db.getMany(keys);
    return values.map((value, index) => value && verified(keys[index] as Buffer, value));
  }

  async read(range: Range, limit = Number.POSITIVE_INFINITY): Promise<Row[]> {
    const rows: Row[] = [];
    const iterator = this.#db.iterator({ ...range, highWaterMarkBytes: 1 << 20, fillCache: false });
    try {
      while (rows.length < limit) {
        const page = await iterator.nextv(Math.min(limit - rows.length, 4096));
        if (page.length === 0) break;
        for (const [key, value] of page) rows.push({ key, value: verified(key, value) });
      }
    } finally {
      await iterator.close();
    }
    return rows;
  }

  /** Moves the journal into a table. */
  flush(): Promise<void> {
    return this.#db.compactRange(Buffer.from([0]), Buffer.from([0]));
  }

  /** Rewrites a table of the deepest level only if something newer overlaps it. */
  compact(): Promise<void> {
    return this.#db.compactRange(Buffer.from([0]), Buffer.from([0xff]));
  }

  close(): Promise<void> {
    return this.#db.close();
  }

  /** LevelDB does not sync the name of a new journal file. If the one we know has not grown, it has started another. */
  async #syncNewJournal(): Promise<void> {
    const known = this.#journal;
    const bytes = known && statSync(known.path, { throwIfNoEntry: false })?.size;
    if (known && bytes !== undefined && bytes > known.bytes) {
      known.bytes = bytes;
      return;
    }
    const numberOf = (name: string): number => Number.parseInt(name, 10);
    const journals = (await readdir(this.#path)).filter((name) => /^\d+\.log$/.test(name));
    const path = join(this.#path, journals.sort((a, b) => numberOf(b) - numberOf(a))[0] ?? '');
    await syncDirectory(this.#path);
    this.#journal = { path, bytes: statSync(path, { throwIfNoEntry: false })?.size ?? 0 };
  }
}

function verified(key: Buffer, value: Buffer): ByteReader {
  const end = value.length - 4;
  if (end < 0 || value.readUInt32BE(end) !== crc32(value.subarray(0, end), crc32(key))) {
    throw new Corrupt(`the index record ${key.toString('hex', 0, 32)} fails its checksum`);
  }
  return new ByteReader(value, 0, end);
}
