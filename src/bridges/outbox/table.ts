/*
 * The statements that take rows out of the outbox. A vhost has at most one open batch:
 *
 *   look ─► stamp ─► (the core applies it, and remembers its number) ─► finish
 *
 * Any node may carry on with an open batch. Each statement is a transaction of its own, so a frozen node holds no lock.
 */
import type { Address } from '../../store/postgres/address.ts';
import { Connection } from '../../store/postgres/link.ts';
import { migrate } from '../../store/postgres/migrations.ts';
import type { Row } from './rows.ts';
import { channelOf, OUTBOX_MIGRATIONS } from './schema.ts';

const BATCH_ROWS_MAX = 1000;
/** The row that crosses it is still taken. */
const BATCH_BYTES_MAX = 8 << 20;
/** An open batch is left to the node that took it for this long, which only saves work. */
const TAKEN_MS = 1000;
const COLUMNS = 'id, vhost, action, key, due_at, fields, body, created_at';
/** If a stamp were lost after the core had applied its batch, the rows would be taken again. */
const SYNCHRONOUS = `set_config('synchronous_commit',
  case current_setting('synchronous_commit') when 'remote_apply' then 'remote_apply' else 'on' end, true)`;

/** The ids are in order. Without the range, the planner may read the whole vhost, deleted rows and all. */
const among = (ids: string): string =>
  `id between (${ids}::bigint[])[1] and (${ids}::bigint[])[cardinality(${ids}::bigint[])] and id = any (${ids}::bigint[])`;

export interface Batch {
  readonly vhost: string;
  /** New whenever the outbox is made again. */
  readonly identity: string;
  readonly number: number;
  readonly token: string;
  readonly ids: readonly string[];
}

/** What waits in a vhost. */
export interface Backlog {
  readonly firstId: number;
  readonly lastId: number;
  /** Undefined if another node is at work on it. */
  readonly batch: Batch | undefined;
}

/**
 * Every row that `snapshot` could see has been stamped, except those from `nextId` on. So a look starts there, or at
 * the first row that has committed since. It misses no late commit, and does not cross the deleted rows at the head,
 * which a long transaction keeps from being vacuumed.
 */
interface Cursor {
  readonly snapshot: string | null;
  readonly nextId: string | null;
}

type Look = [
  identity: string,
  number: string,
  openIds: string[] | null,
  snapshot: string,
  ids: string[] | null,
  nextId: string | null,
  lastId: string | null,
];

export class OutboxTable {
  readonly #connection: Connection;
  readonly #schema: string;
  readonly #cursors = new Map<string, Cursor>();
  #isUtf8 = true;

  private constructor(connection: Connection, schema: string) {
    this.#connection = connection;
    this.#schema = schema;
  }

  static async connect(address: Address, lost: (error: Error) => void): Promise<OutboxTable> {
    const { connection } = await Connection.openPrimary(address, 'tarry outbox', lost);
    return new OutboxTable(connection, address.schema);
  }

  /** Makes what is missing, and listens. */
  async prepare(vhosts: readonly string[], written: (vhost: string) => void): Promise<void> {
    const connection = this.#connection;
    await migrate(connection, this.#schema, OUTBOX_MIGRATIONS);
    connection.client.on('notification', ({ payload }) => written(payload ?? ''));
    // The statistics of a table that fills and empties are always wrong.
    const [[encoding]] = (await connection.query(
      `set default_transaction_isolation = 'read committed'; set enable_seqscan = off; set enable_bitmapscan = off;
       set jit = off; listen "${channelOf(this.#schema)}"; show server_encoding`,
    )) as [[string]];
    this.#isUtf8 = encoding === 'UTF8';
    await this.enrol(vhosts);
  }

  /** Each vhost needs this before its first `take`. */
  async enrol(vhosts: readonly string[]): Promise<void> {
    await this.#connection.query(
      `insert into "${this.#schema}".outbox_batches (vhost) select unnest($1::text[]) order by 1 on conflict do nothing`,
      [vhosts],
    );
  }

  /** Undefined if nothing waits, and then it has written nothing. */
  async take(vhost: string): Promise<Backlog | undefined> {
    const [identity, number, openIds, snapshot, ids, nextId, lastId] = await this.#look(vhost);
    const waiting = openIds ?? ids;
    const token = openIds
      ? await this.#takeOver(vhost, identity, number)
      : ids && (await this.#stamp(vhost, identity, number, ids));
    if (!openIds && (!ids || token)) this.#cursors.set(vhost, { snapshot, nextId });
    if (!waiting) return undefined;
    const firstId = Math.min(...[...waiting, ...(ids ?? [])].map(Number));
    const batch = token
      ? { vhost, identity, number: Number(number) + (openIds ? 0 : 1), token, ids: waiting }
      : undefined;
    return { firstId, lastId: Number(lastId ?? firstId), batch };
  }

  rowsOf({ vhost, ids, number }: Batch): Promise<Row[]> {
    return this.#connection.query<Row>(
      `select id, action, key, ceil(extract(epoch from due_at) * 1000)::double precision, fields, body
       from "${this.#schema}".outbox where vhost = $1 and ${among('$2')} and batch = $3 order by id`,
      [vhost, ids, number],
    );
  }

  /** Deletes the rows, and keeps the refused ones. Returns how many it kept, which is none if another node was first. */
  async finish({ vhost, number, token, ids }: Batch, refused: readonly [string, string][]): Promise<number> {
    const kept = await this.#connection.query(
      `with closed as (
         update "${this.#schema}".outbox_batches set ids = null
         where vhost = $1 and number = $2 and token = $3 and ids is not null returning 1
       ), gone as (
         delete from "${this.#schema}".outbox
         where vhost = $1 and ${among('$4')} and batch = $2 and exists (select from closed) returning ${COLUMNS}
       )
       insert into "${this.#schema}".outbox_unusable
       select ${COLUMNS}, reason from gone join unnest($5::bigint[], $6::text[]) r (id, reason) using (id) returning id`,
      [vhost, number, token, ids, refused.map(([id]) => id), refused.map(([, reason]) => this.#storable(reason))],
    );
    return kept.length;
  }

  /** Says whether the batch was still open. */
  async renumber({ vhost, number, token, ids }: Batch, to: number): Promise<boolean> {
    const moved = await this.#connection.query(
      `with moved as (
         update "${this.#schema}".outbox_batches set number = $5, taken_at = null
         where vhost = $1 and number = $2 and token = $3 and ids is not null returning 1
       ), stamped as (
         update "${this.#schema}".outbox set batch = $5
         where vhost = $1 and ${among('$4')} and batch = $2 and exists (select from moved)
       )
       select from moved`,
      [vhost, number, token, ids, to],
    );
    return moved.length > 0;
  }

  /** Sets aside some rows of vhosts that do not exist, and counts them. It reads only the gaps between the known ones. */
  async setAsideStrays(known: readonly string[], reason: string): Promise<number> {
    const kept = await this.#connection.query(
      `with known as (select unnest($1::text[]) collate "C" as name), strays as (
         select s.* from (select name, lag(name, 1, '') over (order by name) as before from known) gap, lateral (
           select ctid as place from "${this.#schema}".outbox
           where vhost > gap.before and vhost < gap.name and batch is null limit ${BATCH_ROWS_MAX}
         ) s
         union all select ctid as place from "${this.#schema}".outbox where vhost > (select max(name) from known) and batch is null
         limit ${BATCH_ROWS_MAX}
       ), gone as (
         delete from "${this.#schema}".outbox where ctid = any (array(select place from strays)) and batch is null returning *
       )
       insert into "${this.#schema}".outbox_unusable select ${COLUMNS}, $2 from gone returning id`,
      [known, reason],
    );
    return kept.length;
  }

  /** Whatever is under way fails at once. */
  destroy(): void {
    this.#connection.destroy();
  }

  async #look(vhost: string): Promise<Look> {
    const { snapshot, nextId } = this.#cursors.get(vhost) ?? { snapshot: null, nextId: '0' };
    const outbox = `"${this.#schema}".outbox`;
    // `offset 0` keeps the search for new commits on the index of `xid`.
    const [look] = await this.#connection.query<Look>(
      `with since as (
         (select vhost, id from ${outbox} where xid >= pg_snapshot_xmax($2) offset 0) union all
         (select vhost, id from ${outbox} where xid = any (array(select pg_snapshot_xip($2))) offset 0)
       ), head as (
         select id, octet_length(body) + octet_length(fields::text) as bytes from ${outbox}
         where vhost = $1 and id >= (select least($3::bigint, min(id)) from since where vhost = $1)
         order by id limit ${BATCH_ROWS_MAX + 1}
       ), sized as (
         select id, count(*) over w <= ${BATCH_ROWS_MAX} and sum(bytes) over w - bytes < ${BATCH_BYTES_MAX} as fits
         from head window w as (order by id)
       )
       select identity, number, ids, pg_current_snapshot()::text,
         (select array_agg(id order by id) from sized where fits), (select min(id) from sized where not fits),
         (select max(id) from ${outbox} where vhost = $1 and id >= (select max(id) from head))
       from "${this.#schema}".outbox_batches where vhost = $1`,
      [vhost, snapshot, nextId],
    );
    if (!look) throw new Error('a row of outbox_batches has been deleted');
    return look;
  }

  /** Returns the new batch's token, unless another node has made one since the look. */
  async #stamp(vhost: string, identity: string, after: string, ids: readonly string[]): Promise<string | undefined> {
    const [opened] = await this.#connection.query<[string]>(
      `with opened as (
         update "${this.#schema}".outbox_batches set number = number + 1, token = gen_random_uuid(), ids = $4, taken_at = now()
         where vhost = $1 and identity = $2 and number = $3 and ids is null returning number, token
       ), stamped as (
         update "${this.#schema}".outbox set batch = opened.number from opened where vhost = $1 and ${among('$4')}
       )
       select token, ${SYNCHRONOUS} from opened`,
      [vhost, identity, after, ids],
    );
    return opened?.[0];
  }

  /** Being a synchronous write, it also shows that a standby has the stamp. */
  async #takeOver(vhost: string, identity: string, number: string): Promise<string | undefined> {
    const [taken] = await this.#connection.query<[string]>(
      `update "${this.#schema}".outbox_batches set taken_at = now()
       where vhost = $1 and identity = $2 and number = $3 and ids is not null
         and (taken_at is null or abs(extract(epoch from now() - taken_at)) * 1000 > ${TAKEN_MS})
       returning token, ${SYNCHRONOUS}`,
      [vhost, identity, number],
    );
    return taken?.[0];
  }

  /** A reason that the database refused would stop the outbox, and it may quote anything. */
  #storable(reason: string): string {
    return reason.replace(this.#isUtf8 ? /\p{Cc}/gu : /[^ -~]/gu, '?');
  }
}
