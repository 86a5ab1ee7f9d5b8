/*
 * LevelDB, with a checksum on every value, because it hands back a flipped byte as data.
 *
 *   value = payload, CRC-32 of key and payload (4)
 *
 * Keys and values are stored as septets.
 */

import { existsSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { ClassicLevel } from 'classic-level';
import { ByteReader, ByteWriter } from '../../core/bytes.ts';
import { invariant } from '../../core/errors.ts';
import { seal, soundEnd } from '../lists/checksum.ts';
import type { Range } from '../lists/keys.ts';
import { Corrupt, type Records, type Row, type Writes } from '../lists/medium.ts';
import { syncDirectory } from './files.ts';
import { PAYLOAD_BYTES_MAX } from './journal.ts';
import { writeNote } from './notes.ts';
import { pack, unpack } from './septets.ts';

/** Small files keep compactions short: syncing or deleting a large one holds up every other sync on the disk. */
const OPTIONS = {
  keyEncoding: 'utf8',
  valueEncoding: 'utf8',
  compression: false,
  writeBufferSize: 4 << 20,
  maxFileSize: 2 << 20,
  cacheSize: 8 << 20,
} as const;

/** A page of a scan is decoded in about a millisecond, which is all that it can delay a step. */
const SCAN_ROWS = 1024;
const SCAN_BYTES = 128 << 10;

export interface Scan {
  /** Empty at the end. */
  next(): Promise<Row[]>;
  close(): Promise<void>;
}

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

/** A writer that is used again and again, which spares making a Buffer for each record. */
class Scratch {
  readonly #writer = new ByteWriter(1 << 16);
  readonly #bytes = this.#writer.bytes;
  readonly #views = Array.from({ length: 256 }, (_, length) => this.#bytes.subarray(0, length));

  begin(): ByteWriter {
    this.#writer.bytes = this.#bytes;
    this.#writer.length = 0;
    return this.#writer;
  }

  /** Good until the next call. */
  packed(bytes: Buffer, length: number): Buffer {
    const writer = this.begin();
    pack(bytes, length, writer);
    return this.#views[writer.length] ?? writer.finish();
  }
}

const plainValue = new Scratch();
const packedValue = new Scratch();
const packedKey = new Scratch();

export const textOf = (key: Buffer): string => packedKey.packed(key, key.length).toString('latin1');

/** The value as it is stored. Good until the next call. */
export function sealed(key: Buffer, value: ByteWriter): Buffer {
  seal(key, value);
  return packedValue.packed(value.bytes, value.length);
}

export class Batch implements Writes {
  readonly native: NativeBatch;
  operations = 0;
  deletions = 0;
  /** The operations since `takeNotes`, until they are too many for the journal. */
  #notes: ByteWriter | undefined = new ByteWriter();

  constructor(native: NativeBatch) {
    this.native = native;
  }

  get noteBytes(): number {
    return this.#notes?.length ?? Number.POSITIVE_INFINITY;
  }

  put(key: Buffer, write: (value: ByteWriter) => void): void {
    const value = plainValue.begin();
    write(value);
    this.#note(key, value);
    this.native._put(packedKey.packed(key, key.length), sealed(key, value));
    this.operations++;
  }

  delete(key: Buffer): void {
    this.#note(key, undefined);
    this.native._del(packedKey.packed(key, key.length));
    this.operations++;
    this.deletions++;
  }

  takeNotes(): ByteWriter {
    const notes = this.#notes;
    invariant(notes, 'notes are taken only while they are complete');
    this.#notes = new ByteWriter(2048);
    return notes;
  }

  #note(key: Buffer, value: ByteWriter | undefined): void {
    if (this.noteBytes + (value?.length ?? 0) > PAYLOAD_BYTES_MAX) this.#notes = undefined;
    if (this.#notes) writeNote(this.#notes, key, value);
  }
}

export class IndexInUse extends Error {}

/** LevelDB refuses these too, but closes the lock's file as it does, which frees the lock for other processes. */
const openHere = new Set<string>();

/** Only for comparing: a path into another mount namespace, through /proc, has no real path in ours. */
function identityOf(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}

export class IndexDb implements Records {
  readonly shared = false;
  readonly #path: string;
  readonly #db: ClassicLevel<string, string>;
  readonly #spareBatches: Batch[] = [];
  #log: { path: string; bytes: number } | undefined;

  private constructor(path: string, db: ClassicLevel<string, string>) {
    this.#path = path;
    this.#db = db;
  }

  static async open(path: string, { create }: { create: boolean }): Promise<IndexDb> {
    if (create) mkdirSync(path, { recursive: true });
    const identity = identityOf(path);
    if (openHere.has(identity)) throw new IndexInUse();
    const db = new ClassicLevel<string, string>(path, { ...OPTIONS, createIfMissing: create });
    openHere.add(identity);
    db.once('closed', () => openHere.delete(identity));
    await db.open().catch((error) => {
      openHere.delete(identity);
      throw isLockedError(error) ? new IndexInUse() : error;
    });
    return new IndexDb(path, db);
  }

  /** LevelDB takes its lock first, and with these options then gives up before it has read or mended anything. */
  static async isLocked(path: string): Promise<boolean> {
    if (!existsSync(join(path, 'LOCK'))) return false;
    if (openHere.has(identityOf(path))) return true;
    const db = new ClassicLevel(path, { createIfMissing: false, errorIfExists: true });
    return db.open().then(() => db.close().then(() => false), isLockedError);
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
    await this.#syncNewLog();
    batch.native._clear();
    this.#spareBatches.push(new Batch(batch.native));
  }

  async getMany(keys: Buffer[]): Promise<(ByteReader | undefined)[]> {
    const values = await this.#db.getMany(keys.map(textOf));
    const slab = new ByteWriter(values.reduce((sum, value) => sum + (value?.length ?? 0), 0));
    return values.map((value, index) => (value === undefined ? value : verified(keys[index] as Buffer, value, slab)));
  }

  async read({ gte, lt }: Range, limit = Number.POSITIVE_INFINITY): Promise<Row[]> {
    const rows: Row[] = [];
    const iterator = this.#db.iterator({
      gte: textOf(gte),
      lt: textOf(lt),
      highWaterMarkBytes: 1 << 20,
      fillCache: false,
    });
    try {
      while (rows.length < limit) {
        const page = await iterator.nextv(Math.min(limit - rows.length, 4096));
        if (page.length === 0) break;
        rowsOf(page, rows);
      }
    } finally {
      // Closing the database waits for this, and nothing else need.
      iterator.close().catch(() => {});
    }
    return rows;
  }

  /** Every record as of the last commit before this call, however long the reading takes. */
  scan(): Scan {
    const iterator = this.#db.iterator({ highWaterMarkBytes: SCAN_BYTES, fillCache: false });
    return { next: async () => rowsOf(await iterator.nextv(SCAN_ROWS)), close: () => iterator.close() };
  }

  /** Moves LevelDB's own log into a table. */
  flush(): Promise<void> {
    return this.#db.compactRange('\0', '\0');
  }

  /** Rewrites a table of the deepest level only if something newer overlaps it. */
  compact(): Promise<void> {
    return this.#db.compactRange('\0', '\x7f');
  }

  close(): Promise<void> {
    return this.#db.close();
  }

  /** LevelDB does not sync the name of a new log. If the one we know has not grown, it has started another. */
  async #syncNewLog(): Promise<void> {
    const known = this.#log;
    const bytes = known && statSync(known.path, { throwIfNoEntry: false })?.size;
    if (known && bytes !== undefined && bytes > known.bytes) {
      known.bytes = bytes;
      return;
    }
    const numberOf = (name: string): number => Number.parseInt(name, 10);
    const logs = (await readdir(this.#path)).filter((name) => /^\d+\.log$/.test(name));
    const path = join(this.#path, logs.sort((a, b) => numberOf(b) - numberOf(a))[0] ?? '');
    await syncDirectory(this.#path);
    this.#log = { path, bytes: statSync(path, { throwIfNoEntry: false })?.size ?? 0 };
  }
}

/** classic-level wraps the reason why it could not open. */
function isLockedError(error: unknown): boolean {
  return ((error as Error).cause as { code?: string } | undefined)?.code === 'LEVEL_LOCKED';
}

export function rowsOf(page: readonly [string, string][], rows: Row[] = []): Row[] {
  const slab = new ByteWriter(page.reduce((sum, [key, value]) => sum + key.length + value.length, 0));
  for (const [text, value] of page) {
    const start = slab.length;
    if (!unpack(text, slab)) throw new Corrupt('a key in the index is damaged');
    const key = slab.bytes.subarray(start, slab.length);
    rows.push({ key, value: verified(key, value, slab) });
  }
  return rows;
}

/** Unpacks a value into `slab`, which must have room for it. */
function verified(key: Buffer, text: string, slab: ByteWriter): ByteReader {
  const { bytes, length: start } = slab;
  const end = unpack(text, slab) ? soundEnd(key, bytes, start, slab.length) : undefined;
  if (end === undefined) throw new Corrupt(`the index record ${key.toString('hex', 0, 32)} fails its checksum`);
  return new ByteReader(bytes, start, end);
}
