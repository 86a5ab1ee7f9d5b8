import type { Socket } from 'node:net';
import pg from 'pg';
import { messageOf } from '../../core/errors.ts';
import type { Address } from './address.ts';

const CONNECT_TIMEOUT_MS = 3000;
/** A backstop for one connection that goes silent. The heartbeat notices a whole link that does. */
const QUERY_TIMEOUT_MS = 30_000;
/** SQLSTATE classes that say that the statement or the data is wrong, so that trying again cannot help. */
const PERMANENT = /^(22|23|42|54|XX)/;

/** The database did not answer, or cannot serve for now. A write may or may not have happened. */
export class LinkError extends Error {
  override readonly name = 'LinkError';
}

export type Statement = readonly [text: string, values?: unknown[]];

/** One connection. Its queries run one after another. */
export class Connection {
  readonly client: pg.Client;
  readonly #onDestroy: () => void;
  #last: Promise<unknown> = Promise.resolve();
  /** Queries that have been asked for and not answered. */
  load = 0;

  private constructor(client: pg.Client, onDestroy: () => void) {
    this.client = client;
    this.#onDestroy = onDestroy;
  }

  /** `signal` cuts it, also while it is being opened. */
  static async open(
    url: string,
    name: string,
    onLost: (error: Error) => void,
    signal?: AbortSignal,
  ): Promise<Connection> {
    signal?.throwIfAborted();
    const client = new pg.Client({
      connectionString: url,
      application_name: name,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      query_timeout: QUERY_TIMEOUT_MS,
      pipeline: true,
      keepAlive: true,
      keepAliveInitialDelayMillis: 30_000,
    });
    client.on('error', onLost);
    const cut = (): void => void (client.connection.stream as Socket).destroy();
    signal?.addEventListener('abort', cut);
    const connection = new Connection(client, () => signal?.removeEventListener('abort', cut));
    try {
      await client.connect();
    } catch (error) {
      connection.destroy();
      throw new LinkError(reasonOf(error), { cause: error });
    }
    return connection;
  }

  /** The first host that takes writes. */
  static async openPrimary(
    address: Address,
    name: string,
    onLost: (error: Error) => void,
    signal?: AbortSignal,
  ): Promise<{ connection: Connection; url: string }> {
    const reasons = new Set<string>();
    for (const url of address.urls) {
      let chosen = false;
      let connection: Connection | undefined;
      try {
        connection = await Connection.open(url, name, (error) => chosen && onLost(error), signal);
        const [[readOnly]] = (await connection.query('show transaction_read_only', [], CONNECT_TIMEOUT_MS)) as [
          [string],
        ];
        chosen = readOnly === 'off';
        if (chosen) return { connection, url };
        reasons.add('it is a standby, or read-only');
      } catch (error) {
        reasons.add(messageOf(error));
      }
      connection?.destroy();
    }
    throw new LinkError([...reasons].join('; '));
  }

  /** The rows of the last statement, each as an array. */
  query<Row = unknown[]>(text: string, values?: unknown[], timeoutMs = QUERY_TIMEOUT_MS): Promise<Row[]> {
    return this.#inTurn(() => this.#send<Row>([text, values], timeoutMs));
  }

  /** Sends them all in one round trip. In a transaction, none takes effect if one fails. */
  async pipeline(statements: readonly Statement[]): Promise<void> {
    const outcomes = await this.#inTurn(() => {
      const { stream } = this.client.connection;
      stream.cork();
      const answers = statements.map((statement) => this.#send(statement, QUERY_TIMEOUT_MS));
      stream.uncork();
      return Promise.allSettled(answers);
    });
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }

  #inTurn<T>(send: () => Promise<T>): Promise<T> {
    this.load++;
    const answer = this.#last.then(send).finally(() => this.load--);
    this.#last = answer.catch(() => {});
    return answer;
  }

  async #send<Row>([text, values]: Statement, timeoutMs: number): Promise<Row[]> {
    try {
      const config = { text, values, rowMode: 'array', query_timeout: timeoutMs } as const;
      const result = await this.client.query(config);
      return (Array.isArray(result) ? result.at(-1) : result).rows as Row[];
    } catch (error) {
      if (error instanceof pg.DatabaseError && PERMANENT.test(error.code ?? '')) throw error;
      throw new LinkError(reasonOf(error), { cause: error });
    }
  }

  /** Does not wait for the other side, which may never answer. */
  destroy(): void {
    this.#onDestroy();
    void this.client.end().catch(() => {});
    (this.client.connection.stream as Socket).destroy();
  }
}

function reasonOf(error: unknown): string {
  const message = messageOf(error);
  if (message === 'timeout expired') return `no answer within ${CONNECT_TIMEOUT_MS} ms`;
  if (message.includes('client password must be')) return 'it asks for a password: give one in the URL or PGPASSWORD';
  // Connecting to a name with several addresses fails with an error that has no message.
  return message || (error as NodeJS.ErrnoException).code || 'no reason given';
}

/** A node's connections. They are opened together, and if one fails all are given up. */
export class Link {
  /** Holds the lock, and writes. */
  readonly writer: Connection;
  /** Listens, and beats. */
  readonly watcher: Connection;
  readonly #readers: readonly Connection[];

  private constructor(watcher: Connection, writer: Connection, readers: readonly Connection[]) {
    this.watcher = watcher;
    this.writer = writer;
    this.#readers = readers;
  }

  static async open(
    address: Address,
    name: string,
    onLost: (error: Error) => void,
    signal?: AbortSignal,
  ): Promise<Link> {
    const { connection: watcher, url } = await Connection.openPrimary(address, name, onLost, signal);
    const opened = [watcher];
    try {
      // A connection of ours that was cut off may still hold the lock.
      await endConnections(watcher, name);
      while (opened.length < 4) opened.push(await Connection.open(url, name, onLost, signal));
    } catch (error) {
      for (const connection of opened) connection.destroy();
      throw error;
    }
    return new Link(watcher, opened[1] as Connection, opened.slice(2));
  }

  /** The less busy one, so that a long page does not hold up a step. */
  get reader(): Connection {
    return this.#readers.reduce((best, reader) => (reader.load < best.load ? reader : best));
  }

  destroy(): void {
    for (const connection of [this.watcher, this.writer, ...this.#readers]) connection.destroy();
  }
}

/** Ends the other connections that have this name, as far as our role may. */
export async function endConnections(connection: Connection, name: string): Promise<void> {
  await connection.query(
    `select pg_terminate_backend(pid) from pg_stat_activity
      where application_name = $1 and datname = current_database() and usename = current_user and pid <> pg_backend_pid()`,
    [name],
    CONNECT_TIMEOUT_MS,
  );
}
