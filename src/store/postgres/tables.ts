/* The lists' medium in PostgreSQL. A step's changes gather here, and go out in one statement. */
import { crc32 } from 'node:zlib';
import { ByteReader, ByteWriter } from '../../core/bytes.ts';
import { type Content, type ContentRef, readContent, writeContent } from '../../core/message/content.ts';
import { isItemKey, type Range } from '../lists/keys.ts';
import type { Bodies, Contents, Records, Row, Writes } from '../lists/medium.ts';
import { ContentCache } from './content-cache.ts';
import type { Link } from './link.ts';

const BYTEA_OID = 17;

/** A `bytea[]` in PostgreSQL's binary form. As text it would be twice the size, and parsed a character at a time. */
class ByteaArray {
  readonly #writer = new ByteWriter(1024).u32(1).u32(0).u32(BYTEA_OID).u32(0).u32(1);
  #count = 0;

  add(write: (writer: ByteWriter) => void): void {
    this.#writer.sized(() => write(this.#writer));
    this.#count++;
  }

  addBytes(bytes: Buffer): void {
    this.#writer.u32(bytes.length).raw(bytes);
    this.#count++;
  }

  finish(): Buffer {
    this.#writer.bytes.writeUInt32BE(this.#count, 12);
    return this.#writer.finish();
  }
}

const newRows = (): Record<'keys' | 'values', ByteaArray> => ({ keys: new ByteaArray(), values: new ByteaArray() });
const numbers = (values: Iterable<number>): string => `{${[...values].join()}}`;

export class RecordsTable implements Records, Writes {
  readonly #link: Link;
  readonly #table: string;
  #deleted = new ByteaArray();
  /** A step removes items before it adds any, as `write_step` does, so these need no look for a conflict. */
  #inserted = newRows();
  /** The last change to each named record, by its key in Latin-1. */
  readonly #named = new Map<string, Buffer | undefined>();

  constructor(link: Link, schema: string) {
    this.#link = link;
    this.#table = `"${schema}".records`;
  }

  async read({ gte, lt }: Range, limit?: number): Promise<Row[]> {
    const rows = await this.#link.reader.query<[Buffer, Buffer]>(
      `select key, value from ${this.#table} where key >= $1 and key < $2 order by key limit $3`,
      [gte, lt, limit],
    );
    return rows.map(([key, value]) => ({ key, value: new ByteReader(value) }));
  }

  async getMany(keys: Buffer[]): Promise<(ByteReader | undefined)[]> {
    const wanted = new ByteaArray();
    for (const key of keys) wanted.addBytes(key);
    // As a subquery it is a probe of the index for each key, whatever the statistics say.
    const rows = await this.#link.reader.query<[Buffer | null]>(
      `select (select value from ${this.#table} r where r.key = w.key) from unnest($1::bytea[]) with ordinality w (key, n) order by n`,
      [wanted.finish()],
    );
    return rows.map(([value]) => (value ? new ByteReader(value) : undefined));
  }

  put(key: Buffer, write: (value: ByteWriter) => void): void {
    if (isItemKey(key)) {
      this.#inserted.keys.addBytes(key);
      this.#inserted.values.add(write);
      return;
    }
    const value = new ByteWriter(128);
    write(value);
    this.#named.set(key.toString('latin1'), value.finish());
  }

  delete(key: Buffer): void {
    if (isItemKey(key)) this.#deleted.addBytes(key);
    else this.#named.set(key.toString('latin1'), undefined);
  }

  /** The first five arguments of `write_step`. */
  take(): Buffer[] {
    const [deleted, inserted, put] = [this.#deleted, this.#inserted, newRows()];
    for (const [name, value] of this.#named) {
      (value ? put.keys : deleted).addBytes(Buffer.from(name, 'latin1'));
      if (value) put.values.addBytes(value);
    }
    this.#named.clear();
    this.#deleted = new ByteaArray();
    this.#inserted = newRows();
    return [deleted, inserted.keys, inserted.values, put.keys, put.values].map((array) => array.finish());
  }
}

/** Each content is followed by its CRC-32, since PostgreSQL's own checksums may be off. */
export class ContentsTable implements Bodies {
  readonly #link: Link;
  readonly #table: string;
  readonly #head: { nextAddress: number };
  readonly #cache = new ContentCache();
  #added: Content[] = [];
  /** By address. */
  readonly #changes = new Map<number, number>();

  constructor(link: Link, schema: string, head: { nextAddress: number }) {
    this.#link = link;
    this.#table = `"${schema}".contents`;
    this.#head = head;
  }

  append(contents: readonly Content[]): void {
    for (const content of contents) {
      content.ref.address = this.#head.nextAddress++;
      this.#added.push(content);
    }
  }

  reference({ address }: ContentRef, change: number): void {
    const sum = (this.#changes.get(address) ?? 0) + change;
    if (sum === 0) this.#changes.delete(address);
    else this.#changes.set(address, sum);
  }

  async read(wanted: ContentRef[], into: Contents): Promise<void> {
    const refs: ContentRef[] = [];
    for (const ref of wanted) {
      const content = this.#cache.get(ref.address);
      if (content) into.set(ref.address, content);
      else refs.push(ref);
    }
    if (refs.length === 0) return;
    const rows = await this.#link.reader.query<[Buffer | null]>(
      `select (select bytes from ${this.#table} c where c.address = w.address)
        from unnest($1::bigint[]) with ordinality w (address, n) order by n`,
      [numbers(refs.map(({ address }) => address))],
    );
    for (const [index, ref] of refs.entries()) {
      const bytes = rows[index]?.[0];
      const intact =
        bytes?.length === ref.bytes + 4 && bytes.readUInt32BE(ref.bytes) === crc32(bytes.subarray(0, ref.bytes));
      const content = intact ? readContent(ref, bytes, 0) : undefined;
      into.set(ref.address, content);
      if (content) this.#cache.add(content);
    }
  }

  /** The next five arguments of `write_step`. */
  take(): (Buffer | string)[] {
    const references = new Map<number, number>();
    const bytes = new ByteaArray();
    for (const content of this.#added) {
      const { address } = content.ref;
      const count = 1 + (this.#changes.get(address) ?? 0);
      this.#changes.delete(address);
      if (count === 0) continue;
      references.set(address, count);
      bytes.add((writer) => {
        writeContent(writer, content);
        writer.u32(crc32(writer.bytes.subarray(writer.length - content.ref.bytes, writer.length)));
      });
    }
    const taken = [
      numbers(references.keys()),
      numbers(references.values()),
      bytes.finish(),
      numbers(this.#changes.keys()),
      numbers(this.#changes.values()),
    ];
    this.#added = [];
    this.#changes.clear();
    return taken;
  }
}
