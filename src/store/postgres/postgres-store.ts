import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Clock } from '../../core/clock.ts';
import { messageOf, SetupError, Unavailable } from '../../core/errors.ts';
import type { Log } from '../../core/log.ts';
import type { NodeId } from '../../core/message/entry.ts';
import { Corrupt } from '../lists/medium.ts';
import { ListQueries, type Query } from '../lists/queries.ts';
import type { Accepted, Changes, Needs, Store, StoreWatcher, View } from '../store.ts';
import { type Address, parseAddress } from './address.ts';
import { DatabaseClock } from './database-clock.ts';
import { type Beat, SILENT_MS_MAX, startHeartbeat } from './heartbeat.ts';
import { type Connection, endConnections, type Link, LinkError } from './link.ts';
import { MIGRATIONS, migrate } from './migrations.ts';
import type { Gains, Replica } from './replica.ts';
import { connectionNameOf, Transactor, type Worked } from './transactor.ts';

const NO_GAINS: Gains = { stocked: [], offered: [] };
const NO_RIGHT = '42501';
const DURABLE: Accepted = { durable: Promise.resolve() };
/** How often a node that is stopping looks whether the database is away. */
const LEAVE_CHECK_MS = 300;

/** How long the other nodes may take to notice that the database is back. */
const RETURN_MS = 2000;

export interface PostgresStoreOptions {
  readonly url: string;
  readonly log: Log;
  /** For tests. Otherwise the database's clock is the authority. */
  readonly clock?: Clock | undefined;
  /** While the store is opening, it does what `hurry` does later. */
  readonly stopping?: AbortSignal | undefined;
}

/**
 * A store that nodes share. They take turns: a step holds one advisory lock from its first read to its commit, so
 * steps are as serial as in the embedded store, and no two can deadlock or claim the same message.
 */
export class PostgresStore extends ListQueries implements Store {
  readonly node: NodeId = `n${randomBytes(6).toString('hex')}`;
  readonly stepSize = 1536;
  readonly #address: Address;
  readonly #clock: Clock;
  readonly #log: Log;
  readonly #transactor: Transactor;
  #watcher: StoreWatcher | undefined;
  #replica: Replica | undefined;
  #stopHeartbeat: (() => void) | undefined;
  #away = false;
  #leaving: NodeJS.Timeout | undefined;
  /** What is being done in the background, so that each chore is under way once at most. */
  readonly #chores = new Map<string, Promise<void>>();
  #announced = 0;

  private constructor({ url, log, clock = new DatabaseClock() }: PostgresStoreOptions) {
    super();
    this.#address = parseAddress(url);
    this.#clock = clock;
    this.#log = log;
    this.#transactor = new Transactor({
      address: this.#address,
      node: this.node,
      clock,
      log,
      connected: (link) => this.#connected(link),
      disconnected: () => {
        this.#stopHeartbeat?.();
        if (this.#transactor.joined && !this.#leaving) this.#catchUp();
      },
      caughtUp: (replica, gains) => this.#caughtUp(replica, gains),
      away: (away) => {
        if (away !== this.#away) this.#watcher?.pressure(away ? 'store-away' : undefined);
        this.#away = away;
      },
      fenced: (error) => this.#fail(error),
    });
  }

  static async open(options: PostgresStoreOptions): Promise<PostgresStore> {
    const store = new PostgresStore(options);
    const hurry = (): void => store.hurry();
    options.stopping?.addEventListener('abort', hurry);
    if (options.stopping?.aborted) hurry();
    try {
      await store.#transactor.transact((replica) => store.#join(replica));
    } catch (error) {
      store.#transactor.end(new Unavailable('the store did not open'));
      clearInterval(store.#leaving);
      if (error instanceof SetupError) throw error;
      const { shown, schema } = store.#address;
      const remedy =
        (error as { code?: string }).code === NO_RIGHT
          ? `: let the role create the schema ${schema}, or make it the owner of that schema`
          : '';
      throw new SetupError(`cannot use ${shown}: ${messageOf(error)}${remedy}`, { cause: error });
    } finally {
      options.stopping?.removeEventListener('abort', hurry);
    }
    store.#transactor.joined = true;
    return store;
  }

  watch(watcher: StoreWatcher): void {
    this.#watcher = watcher;
    if (this.#away) watcher.pressure('store-away');
    if (this.#replica) this.#caughtUp(this.#replica, NO_GAINS);
  }

  async step(needs: Needs, decide: (view: View) => Changes | undefined): Promise<Accepted> {
    await this.#transactor.transact(async (replica) => {
      const decided = await replica.lists.decide(needs, decide);
      const changed = replica.lists.apply(decided);
      if (changed && needs.due) replica.readAhead(decided.claim, needs.due);
      return { changed, topology: decided.changes.topology, answering: needs.answering };
    });
    this.#clearPurged();
    return DURABLE;
  }

  hurry(): void {
    const giveUp = (): void =>
      this.#transactor.end(new Unavailable('the broker is stopping, and the database is away'));
    this.#leaving ??= setInterval(() => this.#away && giveUp(), LEAVE_CHECK_MS);
  }

  /** Leaving hands this node's work over at once. If that fails, the others notice by themselves. */
  async close(): Promise<void> {
    this.hurry();
    this.#watcher = undefined;
    await this.#transactor.transact((replica) => this.#retire(replica, [this.node])).catch(() => {});
    this.#transactor.end(new Unavailable('the store is closed'));
    await Promise.all(this.#chores.values());
    this.#replica?.lists.watch(undefined);
    clearInterval(this.#leaving);
  }

  protected async read<T>(query: Query<T>): Promise<T> {
    try {
      return await query((await this.#transactor.catchUp()).lists);
    } catch (error) {
      if (error instanceof Corrupt) throw error;
      throw new Unavailable(`the store cannot be read: ${messageOf(error)}`, { cause: error });
    }
  }

  protected override readAlone<T>(query: Query<T>): Promise<T> {
    return this.read(async () => {
      let answer: T | undefined;
      await this.#transactor.transact(async ({ lists }) => {
        answer = await query(lists);
        return { changed: false };
      });
      return answer as T;
    });
  }

  async #connected({ watcher: connection, writer }: Link): Promise<void> {
    const { schema } = this.#address;
    if (!this.#transactor.joined) {
      await migrate(writer, schema);
      // After an outage every node looks silent. Those that live get a moment to beat before this one takes over.
      if ((await this.#silentNodes(writer)).length > 0) await sleep(RETURN_MS);
      const [[fsync]] = (await writer.query('show fsync')) as [[string]];
      if (fsync !== 'on')
        this.#log.warn(
          { store: this.#address.shown },
          'the database has fsync off: a power cut can lose confirmed messages',
        );
    }
    connection.client.on('notification', ({ payload }) => this.#catchUp(Number(payload)));
    // The heartbeat starts meanwhile, so that it notices if this gets no answer.
    const listening = connection.query(`listen "${schema}"`);
    this.#stopHeartbeat = startHeartbeat({
      connection,
      schema,
      node: this.node,
      beaten: async (beat) => {
        // A frozen node may be holding the lock.
        for (const node of beat.silent) await endConnections(connection, connectionNameOf(node));
        this.#beaten(beat);
      },
      failed: (error) => (error instanceof LinkError ? this.#transactor.lose(error) : this.#fail(error)),
    });
    await listening;
  }

  #beaten({ nowMs, askedAt, lastCommit, silent }: Beat): void {
    if (!this.#transactor.joined) return;
    // A step sets it too. This is for a clock that is stepped while nothing happens.
    if (this.#clock instanceof DatabaseClock) this.#clock.check(nowMs, askedAt);
    this.#catchUp(lastCommit);
    if (silent.length > 0)
      this.#chore('retire', () => this.#transactor.transact((replica) => this.#retire(replica, silent)));
  }

  #caughtUp(replica: Replica, gains: Gains): void {
    if (replica !== this.#replica) this.#replica?.lists.watch(undefined);
    this.#replica = replica;
    const watcher = this.#watcher;
    if (!watcher) return;
    const { lists, head } = replica;
    lists.watch(() => watcher.due());
    watcher.changed({ ...gains, topologyVersion: head.topologyVersion, nodes: lists.catalog.nodes });
    this.#clearPurged();
  }

  /** With no number, it only makes sure that there is a link. */
  #catchUp(number = 0): void {
    this.#announced = Math.max(this.#announced, number);
    if (!this.#transactor.joined) return;
    this.#chore('catch up', async () => {
      do {
        const wanted = this.#announced;
        this.#announced = 0;
        await this.#transactor.catchUp(wanted);
      } while (this.#announced > this.#transactor.lastCommit);
    });
  }

  /** Any node clears any purged list, a piece at a time. */
  #clearPurged(): void {
    const next = (replica: Replica | undefined) =>
      [...(replica?.lists.catalog.discarded ?? [])].find(({ count }) => count > 0);
    if (this.#leaving || !next(this.#replica)) return;
    this.#chore('clear', async () => {
      while (!this.#leaving && next(this.#replica)) {
        await this.#transactor.transact(async (replica) => {
          const list = next(replica);
          if (list) await replica.lists.clearSome(list);
          return { changed: list !== undefined };
        });
      }
    });
  }

  async #silentNodes(connection: Connection): Promise<NodeId[]> {
    const sql = `select id from "${this.#address.schema}".nodes where seen_at < now() - $1 * interval '1 ms'`;
    return (await connection.query<[NodeId]>(sql, [SILENT_MS_MAX])).flat();
  }

  async #join(replica: Replica): Promise<Worked> {
    const { link, lists } = replica;
    const nodes = `"${this.#address.schema}".nodes`;
    await this.#retire(replica, await this.#silentNodes(link.writer));
    await link.writer.query(
      `insert into ${nodes} (id, version, host, seen_at) values ($1, $2, $3, clock_timestamp())`,
      [this.node, MIGRATIONS.length, hostname()],
    );
    lists.catalog.setNodes([...lists.catalog.nodes, this.node]);
    return { changed: true };
  }

  /** From this commit on, the nodes' leases are due, and any step of theirs is refused. */
  async #retire(replica: Replica, ended: readonly NodeId[]): Promise<Worked> {
    const { catalog } = replica.lists;
    const live = [...catalog.nodes].filter((node) => !ended.includes(node));
    if (live.length === catalog.nodes.size) return { changed: false };
    await replica.link.writer.query(`delete from "${this.#address.schema}".nodes where id = any ($1)`, [ended]);
    if (!ended.includes(this.node)) this.#log.warn({ nodes: ended }, 'taking over from nodes that have gone silent');
    catalog.setNodes(live);
    this.#caughtUp(replica, NO_GAINS);
    return { changed: true };
  }

  #chore(name: string, work: () => Promise<void>): void {
    if (this.#chores.has(name)) return;
    const done = Promise.resolve()
      .then(work)
      .catch((error) => this.#fail(error));
    this.#chores.set(
      name,
      done.finally(() => this.#chores.delete(name)),
    );
  }

  #fail(error: unknown): void {
    const cause = error instanceof Error ? error : new Error(String(error));
    this.#transactor.joined = false;
    this.#transactor.end(cause);
    const watcher = this.#watcher;
    this.#watcher = undefined;
    watcher?.failed(cause);
  }
}
