import { crc32 } from 'node:zlib';
import { ByteReader } from '../core/bytes.ts';
import { SetupError } from '../core/errors.ts';
import type { Content } from '../core/message/content.ts';
import type { Range } from '../store/lists/keys.ts';
import type { ListRecord } from '../store/lists/list.ts';
import { Corrupt, type Counters } from '../store/lists/medium.ts';
import { parseAddress } from '../store/postgres/address.ts';
import { Connection } from '../store/postgres/link.ts';
import { MIGRATIONS } from '../store/postgres/migrations.ts';
import { unsealed } from '../store/postgres/records-table.ts';
import type { Summary } from '../store/postgres/replica.ts';
import { contentAt, type FoundRow, type Problems, type Remains, type StoredContent } from './remains.ts';

const PAGE_ROWS = 2048;
const PAGE_BYTES = 8 << 20;

/** A schema as of one moment, in a read-only transaction that holds up no node. */
export class PostgresRemains implements Remains {
  head: Counters | undefined;
  readonly lists = new Map<number, ListRecord>();
  /** PostgreSQL's own recovery leaves no older version of a row. */
  readonly hasLostChanges = false;
  readonly #connection: Connection;
  readonly #schema: string;
  readonly #problems: Problems;

  private constructor(connection: Connection, schema: string, problems: Problems) {
    this.#connection = connection;
    this.#schema = `"${schema}"`;
    this.#problems = problems;
  }

  /** Undefined if the schema holds no store. */
  static async open(url: string, problems: Problems, signal: AbortSignal): Promise<PostgresRemains | undefined> {
    const address = parseAddress(url);
    const { connection } = await Connection.openPrimary(address, 'tarry verify', () => {}, signal);
    try {
      await connection.query('begin isolation level repeatable read read only');
      const remains = new PostgresRemains(connection, address.schema, problems);
      if (await remains.#holdsStore()) return await remains.#readSummaries();
      connection.destroy();
      return undefined;
    } catch (error) {
      connection.destroy();
      throw error;
    }
  }

  async *rows({ gte, lt }: Range): AsyncIterable<FoundRow[]> {
    const sql = `select key, value from ${this.#schema}.records where key >= $1 and key < $2 order by key limit $3`;
    for (let from = gte; ; ) {
      const rows = await this.#connection.query<[Buffer, Buffer]>(sql, [from, lt, PAGE_ROWS]);
      yield rows.flatMap(([key, value]) => {
        try {
          return { key, value: unsealed(key, new ByteReader(value)), isDoubtful: false };
        } catch (error) {
          if (!(error instanceof Corrupt)) throw error;
          this.#problems.add(error.what);
          return [];
        }
      });
      const last = rows[PAGE_ROWS - 1];
      if (!last) return;
      from = Buffer.concat([last[0], Buffer.alloc(1)]);
    }
  }

  async *contents(): AsyncIterable<StoredContent[]> {
    const sql = `select address, refs, bytes from (
        select *, sum(length(bytes)) over (order by address) - length(bytes) as bytes_before
        from (select * from ${this.#schema}.contents where address > $1 order by address limit $2) page
      ) summed where bytes_before < $3 order by address`;
    for (let after = '0'; ; ) {
      const rows = await this.#connection.query<[string, number, Buffer]>(sql, [after, PAGE_ROWS, PAGE_BYTES]);
      const last = rows.at(-1);
      if (!last) return;
      [after] = last;
      yield rows.flatMap(([address, references, stored]) => {
        const bytes = stored.length - 4;
        if (bytes > 0 && stored.readUInt32BE(bytes) === crc32(stored.subarray(0, bytes))) {
          return { address: Number(address), place: 0, bytes, references };
        }
        this.#problems.add(`the content at address ${address} fails its checksum`);
        return [];
      });
    }
  }

  async read(contents: readonly StoredContent[]): Promise<Content[]> {
    const rows = await this.#connection.query<[Buffer]>(
      `select (select bytes from ${this.#schema}.contents c where c.address = w.address)
        from unnest($1::bigint[]) with ordinality w (address, n) order by n`,
      [contents.map(({ address }) => address)],
    );
    return rows.map(([bytes], index) => contentAt(contents[index] as StoredContent, bytes, 0));
  }

  async confirm(): Promise<void> {}

  close(): void {
    this.#connection.destroy();
  }

  async #holdsStore(): Promise<boolean> {
    const schema = this.#schema;
    const found = await this.#connection.query('select where to_regclass($1) is not null', [`${schema}.records`]);
    if (found.length === 0) return false;
    const [[version]] = (await this.#connection.query(`select max(version) from ${schema}.migrations`)) as [[number]];
    if (version <= MIGRATIONS.length) return true;
    throw new SetupError(
      `the schema ${schema} has version ${version}, and this Tarry knows up to ${MIGRATIONS.length}: upgrade Tarry`,
    );
  }

  /** From the whole summary before the last one on, so that damage to either leaves the names of the lists. */
  async #readSummaries(): Promise<this> {
    const commits = `${this.#schema}.commits`;
    const rows = await this.#connection.query<[string, string]>(
      `select number, summary from ${commits} where number >= (
        select min(since) from (select distinct since from ${commits} order by since desc limit 2) latest
      ) order by number`,
    );
    if (rows.length === 0) this.#problems.add('the table commits is empty');
    for (const [index, [number, text]] of rows.entries()) {
      const before = rows[index - 1]?.[0];
      if (before && Number(number) !== Number(before) + 1) this.#problems.add(`commits before ${number} are missing`);
      try {
        const { head, changed, dropped, unchanged }: Summary = JSON.parse(text);
        if (unchanged) this.lists.clear();
        for (const id of dropped) this.lists.delete(id);
        for (const list of [...(unchanged ?? []), ...changed]) this.lists.set(list.id, list);
        this.head = head;
      } catch {
        this.#problems.add(`the summary of commit ${number} cannot be decoded`);
      }
    }
    return this;
  }
}
