/*
 * Runs one node's transactions, one at a time and each under the store's lock, through whatever befalls the link.
 *
 *   lock and catch up ─► work ─► write and commit
 *          ▲               │            │ no answer: the outcome is in doubt
 *          └── reconnect, and load afresh
 *
 * A commit in doubt is looked up by its id. If it is not there, the work is done again. If it is, it still counts only
 * after another synchronous write, because PostgreSQL can show a commit that its standby never got.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Clock } from '../../core/clock.ts';
import { Fenced, messageOf } from '../../core/errors.ts';
import type { Log } from '../../core/log.ts';
import type { NodeId } from '../../core/message/entry.ts';
import type { Changes } from '../store.ts';
import type { Address } from './address.ts';
import { DatabaseClock } from './database-clock.ts';
import { Link, LinkError, type Statement } from './link.ts';
import { COMMITS_KEPT, type CommitId, type CommitRow, type Gains, Replica } from './replica.ts';

const RECONNECT_MS = 250;
/** A transaction that takes this long is waiting for a standby or a frozen node, and publishers are told. */
const STALLED_MS = 3000;

const EMPTY_WRITE: Statement = [`select pg_current_xact_id(), pg_logical_emit_message(true, 'tarry', '')`];

export const connectionNameOf = (node: NodeId): string => `tarry ${node}`;

/** What a piece of work has gathered in the replica. */
export interface Worked {
  readonly changed: boolean;
  readonly topology?: Changes['topology'];
  /** Somebody will be told what it saw, so that must be as safe as if it had been written. */
  readonly answering?: boolean;
}

export interface TransactorOptions {
  readonly address: Address;
  readonly node: NodeId;
  readonly clock: Clock;
  readonly log: Log;
  /** A new link is about to be used. */
  connected(link: Link): Promise<void>;
  disconnected(): void;
  /** The replica has taken in what other nodes did, or is new. */
  caughtUp(replica: Replica, gains: Gains): void;
  away(away: boolean): void;
  /** Every transaction fails from now on. */
  fenced(error: Fenced): void;
}

export class Transactor {
  /** Until then the node is not among the live ones, and a lost link is an error. */
  joined = false;
  readonly #options: TransactorOptions;
  #link: Link | undefined;
  #replica: Replica | undefined;
  /** The last commit that this node knew of before its link was lost. */
  #known: CommitId | undefined;
  /** It has seen commits, and no write of its own has shown since that the standby has them. */
  #unvouched = false;
  #standbyMissed = false;
  /** Why the link is lost, as last logged. */
  #lost: string | undefined;
  #ended: Error | undefined;
  readonly #ending = new AbortController();
  #turn: Promise<unknown> = Promise.resolve();

  constructor(options: TransactorOptions) {
    this.#options = options;
  }

  get lastCommit(): number {
    return this.#replica?.last.number ?? 0;
  }

  /** `work` may run more than once. Resolves when what it did last is durable. */
  transact(work: (replica: Replica) => Promise<Worked>): Promise<void> {
    return this.#inTurn(() => this.#transact(work));
  }

  /** The replica with all commits up to `number`, or all that there are. It takes no lock unless it must load. */
  catchUp(number = Number.POSITIVE_INFINITY): Promise<Replica> {
    return this.#inTurn(async () => {
      const replica = this.#replica;
      if (replica && replica.last.number >= number) return replica;
      try {
        const rows = await replica?.link.reader.query<CommitRow>(
          `select number, token, since, summary from "${this.#options.address.schema}".commits where number > $1 order by number`,
          [replica.last.number],
        );
        if (replica && rows && replica === this.#replica) this.#replay(replica, rows);
      } catch (error) {
        if (!(error instanceof LinkError)) throw error;
        this.lose(error);
      }
      while (!this.#replica) await this.#transact(async () => ({ changed: false }));
      return this.#replica;
    });
  }

  /** Gives the link up. Whatever is waiting on it fails at once, and the next transaction opens another. */
  lose(error: unknown): void {
    const { log, address, away } = this.#options;
    // A later reason may be one that somebody has to mend, such as a changed password.
    if (this.joined && !this.#ended && this.#lost !== messageOf(error)) {
      this.#lost = messageOf(error);
      log.warn({ store: address.shown }, `the database is away, and nothing is confirmed: ${this.#lost}`);
      away(true);
    }
    this.#drop();
  }

  #drop(): void {
    this.#known = this.#replica?.last ?? this.#known;
    this.#replica?.lists.watch(undefined);
    this.#replica = undefined;
    this.#link?.destroy();
    this.#link = undefined;
    this.#options.disconnected();
  }

  /** Every transaction from now on fails with `error`. */
  end(error: Error): void {
    this.#ended ??= error;
    this.#drop();
    this.#ending.abort();
  }

  #inTurn<T>(action: () => Promise<T>): Promise<T> {
    const done = this.#turn.then(action).catch((error) => {
      if (this.#ended) throw this.#ended;
      if (error instanceof Fenced) {
        // The news is replayed only once, so the next transaction would not meet it.
        this.end(error);
        this.#options.fenced(error);
      } else {
        // The lock may be held, and the replica half changed.
        this.#drop();
      }
      throw error;
    });
    this.#turn = done.catch(() => {});
    return done;
  }

  async #transact(work: (replica: Replica) => Promise<Worked>): Promise<void> {
    const { away, log, address } = this.#options;
    const stalled = setTimeout(() => away(true), STALLED_MS);
    const attempt: { inDoubt?: CommitId } = {};
    try {
      for (;;) {
        if (this.#ended) throw this.#ended;
        const linked = this.#link !== undefined;
        try {
          await this.#attempt(work, attempt);
          break;
        } catch (error) {
          if (!this.joined || !(await this.#isDueToLink(error))) throw error;
          // If the link has gone already, this error is only an echo of that.
          if (this.#link || !linked) this.lose(error);
          await sleep(RECONNECT_MS);
        }
      }
    } finally {
      clearTimeout(stalled);
    }
    if (!this.#link) return;
    if (this.#lost !== undefined) log.info({ store: address.shown }, 'the database is back');
    this.#lost = undefined;
    away(false);
  }

  async #attempt(
    work: (replica: Replica) => Promise<Worked>,
    attempt: { inDoubt?: CommitId | undefined },
  ): Promise<void> {
    const replica = await this.#begin();
    const { writer } = replica.link;
    const happened = attempt.inDoubt && (await this.#exists(replica, attempt.inDoubt));
    const { changed, topology, answering } = happened ? { changed: false, answering: true } : await work(replica);
    if (!changed && !(answering && this.#unvouched)) {
      await writer.query('rollback');
      return;
    }
    const { id, statements } = changed ? replica.take(topology) : { id: undefined, statements: [EMPTY_WRITE] };
    if (id) attempt.inDoubt = id;
    this.#standbyMissed = false;
    await writer.pipeline([...statements, ['commit']]);
    if (this.#standbyMissed) throw new LinkError('a commit was not waited for by the standby');
    if (id) replica.committed(id);
    if (id && this.#replica !== replica) this.#known = id;
    this.#unvouched = false;
  }

  /** Takes the lock, with the replica up to date. */
  async #begin(): Promise<Replica> {
    const { address, node, clock } = this.#options;
    const link = this.#link ?? (await this.#connect());
    const known = this.#replica?.last.number ?? Number.MAX_SAFE_INTEGER;
    const rows = await link.writer.query<[number, ...CommitRow]>(
      `begin isolation level read committed; select * from "${address.schema}".begin_step(${known})`,
    );
    if (clock instanceof DatabaseClock) clock.set(rows[0]?.[0] as number);
    if (this.#link !== link) throw new LinkError('the connection was lost');
    if (this.#replica) {
      this.#replay(
        this.#replica,
        rows.filter((row) => row[1] !== null).map(([, ...row]) => row),
      );
      return this.#replica;
    }
    const replica = new Replica(link, address.schema, node, clock, this.#options.log);
    const gains = await replica.load();
    if (this.#known && !(await this.#exists(replica, this.#known))) {
      throw new Fenced(
        'the database has lost commits that this node had seen, as after a failover to a standby that was behind',
      );
    }
    if (this.#link !== link) throw new LinkError('the connection was lost');
    this.#replica = replica;
    this.#took(replica, gains);
    return replica;
  }

  async #connect(): Promise<Link> {
    const { address, node } = this.#options;
    let link: Link | undefined;
    const onLost = (error: Error): void => {
      if (link && this.#link === link) this.lose(error);
    };
    link = await Link.open(address, connectionNameOf(node), onLost, this.#ending.signal);
    this.#link = link;
    if (this.#ended) this.#drop();
    // Someone cancelled the wait for the standby. PostgreSQL then reports success, with only this warning in its log's language.
    link.writer.client.on('notice', ({ routine }) => {
      if (routine === 'SyncRepWaitForLSN') this.#standbyMissed = true;
    });
    await this.#options.connected(link);
    return link;
  }

  #replay(replica: Replica, rows: readonly CommitRow[]): void {
    if (!rows[0]) return;
    if (Number(rows[0][0]) !== replica.next) throw new Fenced('this node fell too far behind the others');
    this.#took(replica, replica.replay(rows));
  }

  #took(replica: Replica, gains: Gains): void {
    if (this.joined && !replica.lists.catalog.nodes.has(this.#options.node)) {
      throw new Fenced('this node was silent for too long, and the others have taken over its work');
    }
    this.#unvouched = true;
    this.#options.caughtUp(replica, gains);
  }

  async #exists({ link, last }: Replica, { number, token }: CommitId): Promise<boolean> {
    if (number < last.number - COMMITS_KEPT) throw new Fenced('this node fell too far behind the others');
    const rows = await link.writer.query(
      `select from "${this.#options.address.schema}".commits where number = $1 and token = $2`,
      [number, token],
    );
    return rows.length > 0;
  }

  /** If the lock was lost unnoticed, others have changed what was being read, and that can look like any fault. */
  async #isDueToLink(error: unknown): Promise<boolean> {
    if (error instanceof Fenced) return false;
    if (error instanceof LinkError || !this.#link) return true;
    return this.#link.writer.query('select').then(
      () => false,
      (probeError) => probeError instanceof LinkError,
    );
  }
}
