/*
 * The lists' records in PostgreSQL. A step's changes gather here, and go out in one statement.
 * Each value ends in a CRC-32 of its key and itself, since PostgreSQL's own checksums may be off.
 */
import { ByteReader, ByteWriter } from '../../core/bytes.ts';
import { seal, soundEnd } from '../lists/checksum.ts';
import { isItemKey, type Range } from '../lists/keys.ts';
import { Corrupt, type Records, type Row, type Writes } from '../lists/medium.ts';
import { ByteaArray, fromHex, KeyRuns } from './arrays.ts';
import type { Link } from './link.ts';

const newRows = (): Record<'keys' | 'values', ByteaArray> => ({ keys: new ByteaArray(), values: new ByteaArray() });

export function unsealed(key: Buffer, { bytes, at, end }: ByteReader): ByteReader {
  const valueEnd = soundEnd(key, bytes, at, end);
  if (valueEnd === undefined) throw new Corrupt(`the record ${key.toString('hex', 0, 32)} fails its checksum`);
  return new ByteReader(bytes, at, valueEnd);
}

export class RecordsTable implements Records, Writes {
  readonly shared = true;
  readonly #link: Link;
  readonly #table: string;
  #deleted = new KeyRuns();
  /** A step removes items before it adds any, as `write_step` does, so these need no look for a conflict. */
  #inserted = newRows();
  /** The last change to each named record, by its key in Latin-1. */
  readonly #named = new Map<string, Buffer | undefined>();

  constructor(link: Link, schema: string) {
    this.#link = link;
    this.#table = `"${schema}".records`;
  }

  async read({ gte, lt }: Range, limit?: number): Promise<Row[]> {
    const rows = await this.#link.reader.query<[string]>(
      `select encode(int4send(length(key)) || key || value, 'hex') from ${this.#table}
        where key >= $1 and key < $2 order by key limit $3`,
      [gte, lt, limit],
    );
    return fromHex(rows).map((row) => {
      const key = row.slice(row.u32());
      return { key, value: unsealed(key, row) };
    });
  }

  async getMany(keys: Buffer[]): Promise<(ByteReader | undefined)[]> {
    const wanted = new ByteaArray();
    for (const key of keys) wanted.addBytes(key);
    // As a subquery it is a probe of the index for each key, whatever the statistics say.
    const rows = await this.#link.reader.query<[Buffer | null]>(
      `select (select value from ${this.#table} r where r.key = w.key) from unnest($1::bytea[]) with ordinality w (key, n) order by n`,
      [wanted.finish()],
    );
    return rows.map(([value], n) => (value ? unsealed(keys[n] as Buffer, new ByteReader(value)) : undefined));
  }

  put(key: Buffer, write: (value: ByteWriter) => void): void {
    if (isItemKey(key)) {
      this.#inserted.keys.addBytes(key);
      this.#inserted.values.add((value) => {
        const start = value.length;
        write(value);
        seal(key, value, start);
      });
      return;
    }
    const value = new ByteWriter(128);
    write(value);
    seal(key, value);
    this.#named.set(key.toString('latin1'), value.finish());
  }

  delete(key: Buffer): void {
    if (isItemKey(key)) this.#deleted.add(key);
    else this.#named.set(key.toString('latin1'), undefined);
  }

  /** The first seven arguments of `write_step`. */
  take(): Buffer[] {
    const [deleted, inserted, put] = [this.#deleted, this.#inserted, newRows()];
    for (const [name, value] of this.#named) {
      (value ? put.keys : deleted.singles).addBytes(Buffer.from(name, 'latin1'));
      if (value) put.values.addBytes(value);
    }
    this.#named.clear();
    this.#deleted = new KeyRuns();
    this.#inserted = newRows();
    deleted.close();
    const arrays = [
      deleted.singles,
      deleted.firsts,
      deleted.lasts,
      inserted.keys,
      inserted.values,
      put.keys,
      put.values,
    ];
    return arrays.map((array) => array.finish());
  }
}
