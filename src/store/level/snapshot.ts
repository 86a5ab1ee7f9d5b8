/*
 * The store as of one commit: the index as LevelDB's iterator saw it, and then the files that this index names. A file
 * is only ever appended to, or replaced by one of another name, so it is enough that none is deleted meanwhile.
 */
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { ByteReader } from '../../core/bytes.ts';
import { Catalog } from '../lists/catalog.ts';
import type { ListRecord } from '../lists/list.ts';
import { type Commits, Corrupt, type Row, readJson } from '../lists/medium.ts';
import type { Counts } from '../store.ts';
import type { BodyLog } from './body-log.ts';
import { readAt } from './files.ts';
import type { IndexDb, Scan } from './index-db.ts';
import { spaceOf } from './keys.ts';
import { type FileId, fileNameOf, type Segment } from './segment.ts';

const PIECE_BYTES = 256 << 10;

export type Piece =
  | { readonly kind: 'records'; readonly rows: readonly Row[] }
  | { readonly kind: 'bodies'; readonly file: FileId; readonly offset: number; readonly bytes: Buffer };

export class Snapshot {
  readonly #path: string;
  readonly #scan: Scan;
  readonly #releaseFiles: () => Promise<void>;
  /** Only counts, and so reads and writes nothing. */
  readonly #catalog: Catalog;
  readonly #segments: Segment[] = [];
  #closed: Promise<void> | undefined;

  constructor(index: IndexDb, commits: Commits, bodies: BodyLog) {
    this.#path = bodies.path;
    this.#catalog = new Catalog(index, commits, 'snapshot');
    // In one turn, so that no file goes between the two.
    this.#scan = index.scan();
    this.#releaseFiles = bodies.keepFiles();
  }

  /** Can be read once. */
  async *pieces(): AsyncIterable<Piece> {
    for (let rows = await this.#scan.next(); rows.length > 0; rows = await this.#scan.next()) {
      for (const row of rows) this.#note(row);
      yield { kind: 'records', rows };
    }
    // It keeps LevelDB from deleting the tables that it has compacted since.
    await this.#scan.close();
    for (const segment of this.#segments) yield* this.#piecesOf(segment, segment.fileBytes);
  }

  /** Complete once the pieces have been read. */
  counts(): Counts {
    return this.#catalog.counts();
  }

  close(): Promise<void> {
    this.#closed ??= Promise.all([this.#scan.close(), this.#releaseFiles()]).then(() => {});
    return this.#closed;
  }

  #note({ key, value: { bytes, at, end } }: Row): void {
    const space = spaceOf(key);
    if (space === 's') this.#segments.push(readJson<Segment>(new ByteReader(bytes, at, end)));
    else if (space === 'l') this.#catalog.adopt(readJson<ListRecord>(new ByteReader(bytes, at, end)));
  }

  async *#piecesOf(file: FileId, fileBytes: number): AsyncIterable<Piece> {
    const handle = await open(join(this.#path, fileNameOf(file)), 'r');
    try {
      for (let offset = 0; offset < fileBytes; ) {
        const bytes = await readAt(handle, offset, Math.min(PIECE_BYTES, fileBytes - offset));
        if (bytes.length === 0) throw new Corrupt(`bodies/${fileNameOf(file)} has been cut short`);
        yield { kind: 'bodies', file, offset, bytes };
        offset += bytes.length;
      }
    } finally {
      await handle.close();
    }
  }
}
