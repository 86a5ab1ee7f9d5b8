import type { ByteReader, ByteWriter } from '../../core/bytes.ts';
import { keys, namesFrom, type Space } from './keys.ts';
import { type Commits, pagesOf, type Records } from './medium.ts';
import { NameFilter } from './name-filter.ts';

export interface RecordCodec<T> {
  write(value: ByteWriter, record: T): void;
  read(value: ByteReader): T | undefined;
}

/** Records of one key space, by name. A change can be read as soon as it is accepted. */
export class NamedRecords<T> {
  /** Only where no other node writes. */
  readonly #filter: NameFilter | undefined;
  readonly #space: Space;
  readonly #codec: RecordCodec<T>;
  readonly #records: Records;
  readonly #commits: Commits;
  /** Changes that reads may not see yet, by commit. There are two at most: one being written, one gathering. */
  readonly #recent = new Map<number, Map<string, T | undefined>>();

  constructor(space: Space, codec: RecordCodec<T>, records: Records, commits: Commits) {
    this.#space = space;
    this.#codec = codec;
    this.#records = records;
    this.#commits = commits;
    this.#filter = records.shared ? undefined : new NameFilter(() => this.#names());
  }

  async read(names: Iterable<string>, into: Map<string, T | undefined>): Promise<void> {
    const newestFirst = [...this.#recent.values()].reverse();
    const stored: string[] = [];
    for (const name of names) {
      if (this.#filter?.rulesOut(name)) {
        into.set(name, undefined);
        continue;
      }
      const recent = newestFirst.find((changes) => changes.has(name));
      if (recent) into.set(name, recent.get(name));
      else stored.push(name);
    }
    if (stored.length === 0) return;
    const values = await this.#records.getMany(stored.map((name) => keys.named(this.#space, name)));
    for (const [index, value] of values.entries()) {
      into.set(stored[index] as string, value && this.#codec.read(value));
      if (!value) this.#filter?.noteMiss();
    }
  }

  /** In the order of the names' UTF-8. */
  async page(prefix: string, after: string | undefined, limit: number): Promise<T[]> {
    await this.#commits.flushed();
    const records: T[] = [];
    for await (const rows of pagesOf(this.#records, namesFrom(this.#space, prefix, after), limit)) {
      records.push(...rows.flatMap(({ value }) => this.#codec.read(value) ?? []));
      if (records.length >= limit) break;
    }
    return records.slice(0, limit);
  }

  set(name: string, record: T | undefined): void {
    const { batch, next } = this.#commits;
    const key = keys.named(this.#space, name);
    if (record === undefined) batch.delete(key);
    else batch.put(key, (value) => this.#codec.write(value, record));
    if (record !== undefined) this.#filter?.add(name);
    this.#recent.set(next, (this.#recent.get(next) ?? new Map<string, T | undefined>()).set(name, record));
  }

  committed(): void {
    this.#recent.delete(this.#commits.readable);
  }

  async *#names(): AsyncIterable<string[]> {
    await this.#commits.flushed();
    for await (const rows of pagesOf(this.#records, namesFrom(this.#space, '', undefined), 512)) {
      yield rows.map(({ key }) => key.toString('utf8', 1));
    }
  }
}
