/* As much of PostgreSQL as the store uses: sessions, one lock, transactions, notifications, and its very statements. */
import type { Cancel } from '../../src/core/clock.ts';
import { Tables } from './tables.ts';
import type { Wall } from './wall.ts';
import type { World } from './world.ts';

const IDLE_IN_TRANSACTION_MS = 8000;

type Rows = unknown[][];
type Handler = (session: Backend, values: unknown[], match: RegExpExecArray) => Rows | undefined;

export interface Query {
  readonly text: string;
  readonly values: unknown[];
}

export interface Peer {
  answered(rows: Rows): void;
  notified(payload: string): void;
  ended(): void;
  /** The moment on either side of a commit that writes, for a fault to strike in. */
  committing(): void;
}

/** The database's end of a connection. */
export class Backend {
  readonly name: string;
  readonly peer: Peer;
  readonly queries: Query[] = [];
  /** What its transaction does if it commits. */
  writes: (() => void)[] = [];
  listens = false;
  stopWaiting: Cancel | undefined;

  constructor(name: string, peer: Peer) {
    this.name = name;
    this.peer = peer;
  }
}

export class Database {
  readonly tables = new Tables();
  readonly backends = new Set<Backend>();
  /** When each node was taken out of the live ones. */
  readonly retiredAt = new Map<string, number>();
  lastCommitAt = 0;
  readonly #world: World;
  readonly #wall: Wall;
  /** The first holds the lock. */
  #line: Backend[] = [];
  readonly #known = new Map<string, [RegExp, Handler]>();

  constructor(world: World, wall: Wall) {
    this.#world = world;
    this.#wall = wall;
  }

  receive(backend: Backend, query: Query): void {
    if (this.backends.has(backend) && backend.queries.push(query) === 1) this.#serve(backend);
  }

  end(backend: Backend): void {
    if (!this.backends.delete(backend)) return;
    backend.peer.ended();
    this.#finish(backend);
  }

  #serve(backend: Backend): void {
    for (let query = backend.queries[0]; query && this.backends.has(backend); query = backend.queries[0]) {
      backend.stopWaiting?.();
      const [pattern, handler] = this.#statementOf(query.text);
      const rows = handler(backend, query.values, pattern.exec(query.text) as RegExpExecArray);
      if (!rows || !this.backends.has(backend)) return;
      backend.queries.shift();
      backend.peer.answered(rows);
      if (this.#line[0] === backend)
        backend.stopWaiting = this.#world.after(IDLE_IN_TRANSACTION_MS, this.#world.outside, () => this.end(backend));
    }
  }

  #statementOf(text: string): [RegExp, Handler] {
    const statement = this.#known.get(text) ?? this.#statements.find(([pattern]) => pattern.test(text));
    if (!statement) throw new Error(`faults/simulation/database.ts does not know this statement: ${text}`);
    this.#known.set(text, statement);
    return statement;
  }

  #finish(backend: Backend): Rows {
    const [holder] = this.#line;
    backend.stopWaiting?.();
    backend.writes = [];
    this.#line = this.#line.filter((other) => other !== backend);
    const [next] = this.#line;
    if (next && next !== holder) this.#world.after(0, this.#world.outside, () => this.#serve(next));
    return [];
  }

  #commit(backend: Backend): Rows {
    const { writes } = backend;
    if (writes.length === 0) return this.#finish(backend);
    backend.peer.committing();
    if (!this.backends.has(backend)) return [];
    for (const write of writes) write();
    this.lastCommitAt = this.#world.now;
    backend.peer.committing();
    return this.#finish(backend);
  }

  #begin(backend: Backend, known: number): Rows | undefined {
    if (!this.#line.includes(backend)) this.#line.push(backend);
    if (this.#line[0] !== backend) return undefined;
    const commits = this.tables.commitsAfter(known);
    return (commits.length > 0 ? commits : [[null, null, null, null]]).map((row) => [this.#wall.now, ...row]);
  }

  #writeStep(values: unknown[]): void {
    this.tables.write(values);
    if (!values.at(-1)) return;
    for (const { listens, peer } of this.backends) if (listens) peer.notified(String(values.at(-5)));
  }

  #beat(id: string): Rows {
    const { nodes, commits } = this.tables;
    const beats = Object.fromEntries(Array.from(nodes, ([other, node]) => [other, String(node.beats)]));
    const node = nodes.get(id);
    if (node) nodes.set(id, { beats: node.beats + 1, seenAt: this.#wall.now });
    return [['off', this.#wall.now, commits.at(-1)?.[0] ?? null, beats]];
  }

  #retire(ids: string[]): void {
    for (const id of ids) if (this.tables.nodes.delete(id)) this.retiredAt.set(id, this.#world.now);
  }

  #terminate(asker: Backend, name: unknown): Rows {
    for (const other of this.backends) if (other !== asker && other.name === name) this.end(other);
    return [];
  }

  #atCommit(write: (values: unknown[]) => void): Handler {
    return (backend, values) => {
      backend.writes.push(() => write(values));
      return [];
    };
  }

  readonly #statements: [RegExp, Handler][] = [
    [/begin_step\((\d+)\)/, (backend, _, [, known]) => this.#begin(backend, Number(known))],
    [/\.write_step\(/, this.#atCommit((values) => this.#writeStep(values))],
    [/^commit$/, (backend) => this.#commit(backend)],
    [/^rollback$/, (backend) => this.#finish(backend)],
    [/\.records\s+where key >=/, (_, values) => this.tables.readRange(values)],
    [/\.records r where r\.key =/, (_, values) => this.tables.readKeys(values)],
    [/\.read_contents\(/, (_, values) => this.tables.readContents(values)],
    [/\.commits where number > \$1/, (_, [number]) => this.tables.commitsAfter(Number(number))],
    [
      /where number >= \(select since/,
      () => this.tables.commitsAfter(Number(this.tables.commits.at(-1)?.[2] ?? 0) - 1),
    ],
    [
      /\.commits where number = \$1 and token/,
      (_, [number, token]) => this.tables.commits.filter((row) => row[0] === String(number) && row[1] === token),
    ],
    [
      /^delete from \S+\.commits/,
      this.#atCommit(([, below]) => {
        this.tables.commits = this.tables.commitsAfter(Number(below) - 1);
      }),
    ],
    [/^with beat as/, (_, [id]) => this.#beat(String(id))],
    [
      /\.nodes where seen_at </,
      (_, [ms]) =>
        [...this.tables.nodes].flatMap(([id, { seenAt }]) => (seenAt < this.#wall.now - Number(ms) ? [[id]] : [])),
    ],
    [
      /^insert into \S+\.nodes/,
      this.#atCommit(([id]) => this.tables.nodes.set(String(id), { beats: 0, seenAt: this.#wall.now })),
    ],
    [/^delete from \S+\.nodes/, this.#atCommit(([ids]) => this.#retire(ids as string[]))],
    [/pg_terminate_backend/, (backend, [name]) => this.#terminate(backend, name)],
    [
      /^listen /,
      (backend) => {
        backend.listens = true;
        return [];
      },
    ],
    [/^show transaction_read_only$/, () => [['off']]],
    [/^show fsync$/, () => [['on']]],
    // The schema is there from the start.
    [/from pg_namespace/, () => [[true, true]]],
    [/max\(version\)/, () => [[1]]],
    [/^select$|pg_logical_emit_message|select pg_advisory_xact_lock/, () => []],
  ];
}
