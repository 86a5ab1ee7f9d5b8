import { closeSync, existsSync, openSync, readdirSync, readFileSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as turn } from 'node:timers/promises';
import { ByteWriter } from '../core/bytes.ts';
import type { Content } from '../core/message/content.ts';
import { inUse } from '../maintenance/errors.ts';
import { sumChanges } from '../store/level/body-log.ts';
import { type Head, readHead } from '../store/level/committer.ts';
import { checkFormat, FORMAT_FILE, refuseHalfRestored, segmentFilesIn } from '../store/level/directory.ts';
import { IndexDb, rowsOf, sealed, textOf } from '../store/level/index-db.ts';
import { JOURNAL_BYTES, JOURNAL_GAP, JOURNAL_SHORT, readJournal } from '../store/level/journal.ts';
import { keys, wholeSpace } from '../store/level/keys.ts';
import { IndexFiles } from '../store/level/leveldb/index-files.ts';
import { type NotedContents, readNotes } from '../store/level/notes.ts';
import { spanOf } from '../store/level/preflight.ts';
import { type FileId, fileNameOf, type Segment } from '../store/level/segment.ts';
import type { Range } from '../store/lists/keys.ts';
import type { ListRecord } from '../store/lists/list.ts';
import { Corrupt, type Records, readJson } from '../store/lists/medium.ts';
import { contentAt, type FoundRow, type Problems, type Remains, type StoredContent } from './remains.ts';
import { appendedRecords, rewrittenRecords } from './segment-remains.ts';

const PAGE_ROWS = 2048;
const TAIL = ', as a crash can leave it';

const readIfThere = (path: string): Buffer => (existsSync(path) ? readFileSync(path) : Buffer.alloc(0));

/** Any start or write of a broker changes it. The lock alone tells nothing through a read-only mount. */
function stampOf(path: string): Buffer {
  const index = join(path, 'index');
  const names = existsSync(index) ? readdirSync(index).filter((name) => !name.startsWith('LO')) : [];
  const sizes = names.sort().map((name) => [name, statSync(join(index, name), { throwIfNoEntry: false })?.size]);
  return Buffer.concat([Buffer.from(JSON.stringify(sizes)), readIfThere(join(path, 'journal'))]);
}

export interface LevelRemainsOptions {
  readonly path: string;
  readonly problems: Problems;
  readonly signal: AbortSignal;
  /** Whether, once changes have been lost, contents count that no surviving commit knows of. */
  readonly takesStrays: boolean;
}

/** A data directory, with its journal replayed in memory. */
export class LevelRemains implements Remains {
  head: Head | undefined;
  readonly lists = new Map<number, ListRecord>();
  readonly #options: LevelRemainsOptions;
  readonly #files: IndexFiles;
  readonly #stamp: Buffer;
  readonly #noted: NotedContents[] = [];
  /** By address. A stray has no summary. */
  readonly #segments: (FileId & Partial<Segment>)[] = [];
  /** By base: the files that the journal adds to. */
  readonly #completed = new Map<number, Buffer>();

  private constructor(options: LevelRemainsOptions) {
    const { path, problems } = options;
    this.#options = options;
    this.#stamp = stampOf(path);
    this.#files = new IndexFiles(join(path, 'index'), ({ what, isTail }) => problems.add(isTail ? what + TAIL : what));
  }

  static async open(options: LevelRemainsOptions): Promise<LevelRemains> {
    const { path, problems, signal } = options;
    refuseHalfRestored(path);
    const hasFormat = await checkFormat(path).catch((error) => {
      if (error instanceof Corrupt) return false;
      throw error;
    });
    if (!hasFormat) problems.add(`${FORMAT_FILE} is missing, or does not name a format`);
    if (await IndexDb.isLocked(join(path, 'index'))) throw inUse(path);
    const remains = new LevelRemains(options);
    for (const table of remains.#files.tables) {
      await turn(undefined, { signal });
      remains.#files.check(table);
    }
    await remains.#readHead();
    remains.#replayJournal();
    for (const list of remains.#json<ListRecord>(wholeSpace('l'))) remains.lists.set(list.id, list);
    await remains.#findSegments();
    return remains;
  }

  get hasLostChanges(): boolean {
    return this.#files.hasLosses;
  }

  async *rows(range: Range): AsyncIterable<FoundRow[]> {
    let page: FoundRow[] = [];
    for (const row of this.#rows(range)) {
      if (page.push(row) < PAGE_ROWS) continue;
      yield page;
      page = [];
      await turn(undefined, { signal: this.#options.signal });
    }
    yield page;
  }

  async *contents(): AsyncIterable<StoredContent[]> {
    const { problems, signal } = this.#options;
    for (const segment of this.#segments) {
      await turn(undefined, { signal });
      const { base, generation, fileBytes = 0, foldedThrough = 0 } = segment;
      const name = `bodies/${fileNameOf(segment)}`;
      const whole = this.#readSegment(segment);
      if (!existsSync(this.#pathOf(segment))) problems.add(`${name} is missing`);
      else if (whole.length < fileBytes) problems.add(`${name} has been cut short`);
      const file = this.#takesStrays ? whole : whole.subarray(0, fileBytes);
      const { records, damagedFrom = fileBytes } = (generation === 0 ? appendedRecords : rewrittenRecords)(file, base);
      if (damagedFrom < fileBytes && whole.length >= fileBytes)
        problems.add(`${name} is damaged at byte ${damagedFrom}`);
      const changes = new Map<number, number>();
      const range = { gte: keys.references(base, foldedThrough + 1), lt: keys.references(base + 1, 0) };
      for (const { value } of this.#rows(range)) sumChanges(value, changes);
      yield records.map((record) => {
        // A dead segment's changes are deleted before it is, so a crash can leave it without them.
        if (segment.references === 0 && record.place < fileBytes) return { ...record, references: 0 };
        return { ...record, references: record.references + (changes.get(record.address - base) ?? 0) };
      });
    }
  }

  async read(contents: readonly StoredContent[]): Promise<Content[]> {
    return contents.map((stored) => {
      const segment = this.#segments.findLast(({ base }) => base <= stored.address) as FileId;
      const completed = this.#completed.get(segment.base);
      if (completed) return contentAt(stored, completed, stored.place);
      const bytes = Buffer.allocUnsafe(stored.bytes);
      const file = openSync(this.#pathOf(segment), 'r');
      try {
        if (readSync(file, bytes, 0, bytes.length, stored.place) < bytes.length) throw inUse(this.#options.path);
      } finally {
        closeSync(file);
      }
      return contentAt(stored, bytes, 0);
    });
  }

  async confirm(): Promise<void> {
    const { path } = this.#options;
    if (!stampOf(path).equals(this.#stamp)) throw inUse(path);
  }

  close(): void {}

  get #takesStrays(): boolean {
    return this.#options.takesStrays && this.hasLostChanges;
  }

  *#rows(range: Range): Iterable<FoundRow> {
    const span = spanOf(range);
    for (const version of this.#files.scan(span)) {
      if (version.key === span.last) return;
      try {
        for (const row of rowsOf([[version.key, version.value]])) {
          yield { ...row, isDoubtful: this.#files.isDoubtful(version) };
        }
      } catch (error) {
        // A compaction has copied the damage into a table whose own checksums hold.
        if (!(error instanceof Corrupt)) throw error;
        this.#options.problems.add(error.what);
      }
    }
  }

  #json<T>(range: Range): T[] {
    return Array.from(this.#rows(range), ({ value }) => readJson<T>(value));
  }

  async #readHead(): Promise<void> {
    [this.head] = this.#json<Head>(wholeSpace('h'));
    const records: Pick<Records, 'read' | 'getMany'> = {
      read: async (range) => [...this.#rows(range)],
      getMany: async () => Array.from(this.#rows(wholeSpace('h')), ({ value }) => value),
    };
    const fault = await readHead(records).then(
      (head) => (head ? undefined : 'the index is empty'),
      (error: Corrupt) => error.what,
    );
    if (fault === undefined || (this.head && this.hasLostChanges)) return;
    this.#options.problems.add(fault);
    this.#files.loseChange();
  }

  /** With no head there is no salt, and no record can be told from stale bytes. */
  #replayJournal(): void {
    const { path, problems } = this.#options;
    const files = this.#files;
    const lose = (what: string): void => {
      problems.add(what);
      files.loseChange();
    };
    if (!this.head) return;
    const bytes = readIfThere(join(path, 'journal'));
    const { records, tail } = readJournal(bytes, this.head);
    for (const { payload, followsGap } of records) {
      if (followsGap) lose(JOURNAL_GAP);
      if (payload.done) continue;
      const contents = readNotes([payload], {
        put(key, write) {
          const value = new ByteWriter();
          write(value);
          files.apply(textOf(key), sealed(key, value).toString('latin1'));
        },
        delete: (key) => files.apply(textOf(key), undefined),
      });
      this.#noted.push(...contents);
    }
    if (bytes.length !== JOURNAL_BYTES) lose(JOURNAL_SHORT);
    else if (tail) lose(tail + TAIL);
    [this.head] = this.#json<Head>(wholeSpace('h'));
  }

  async #findSegments(): Promise<void> {
    const byBase = new Map<number, FileId>(this.#json<Segment>(wholeSpace('s')).map((found) => [found.base, found]));
    const names = this.#takesStrays ? await segmentFilesIn(join(this.#options.path, 'bodies')) : [];
    const files = names.map((name) => ({
      base: Number.parseInt(name, 16),
      generation: Number(name.split('.')[1]),
    }));
    // Of two generations the older is whole, and the newer may not be.
    for (const file of files.sort((a, b) => a.generation - b.generation)) {
      const named = byBase.get(file.base);
      if (!named || !existsSync(this.#pathOf(named))) byBase.set(file.base, file);
    }
    this.#segments.push(...[...byBase.values()].sort((a, b) => a.base - b.base));
  }

  #pathOf(segment: FileId): string {
    return join(this.#options.path, 'bodies', fileNameOf(segment));
  }

  #readSegment(segment: FileId): Buffer {
    const file = readIfThere(this.#pathOf(segment));
    const noted = this.#noted.filter(({ base }) => base === segment.base && segment.generation === 0);
    if (noted.length === 0) return file;
    const whole = Buffer.concat(
      [file],
      Math.max(file.length, ...noted.map(({ offset, bytes }) => offset + bytes.length)),
    );
    for (const { offset, bytes } of noted) whole.set(bytes, offset);
    this.#completed.set(segment.base, whole);
    return whole;
  }
}
