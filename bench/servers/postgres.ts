import { type ChildProcess, execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { appendFile, chown, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import pg from 'pg';
import { findProgram, freePorts } from './host.ts';

const DEBIAN = '/usr/lib/postgresql';
const START_MS_MAX = 60_000;

/** What one would set on a small server that is there for a queue. */
const DATABASE_SETTINGS = {
  fsync: 'on',
  synchronous_commit: 'on',
  shared_buffers: '2GB',
  work_mem: '64MB',
  maintenance_work_mem: '512MB',
  max_wal_size: '8GB',
  checkpoint_timeout: '15min',
  random_page_cost: '1.1',
  jit: 'off',
};

/** `POSTGRES_BIN` names the folder of the server's programs. Otherwise they are Debian's newest, or those on `PATH`. */
function program(name: string): string {
  const [newest] = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  return join(process.env.POSTGRES_BIN ?? (newest ? join(DEBIAN, newest, 'bin') : ''), name);
}

/** PostgreSQL will not run as root. */
function account(): { uid?: number; gid?: number } {
  const idOf = (flag: string): number => Number(execFileSync('id', [flag, 'nobody']));
  return process.getuid?.() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : {};
}

export function findPostgres(): string {
  return findProgram(program('initdb'), 'apt-get install postgresql, or set POSTGRES_BIN');
}

/** Lends `use` a temporary server that is set up for a queue. */
export async function withQueueDatabase(use: (postgres: Postgres) => Promise<void>): Promise<void> {
  const postgres = await Postgres.start({ settings: DATABASE_SETTINGS });
  await use(postgres).finally(() => postgres.remove());
}

export interface PostgresOptions {
  readonly settings?: Record<string, string>;
  /** It starts as a copy of that server and follows it, under the name `standby`. */
  readonly standbyOf?: Postgres;
  /** A free one by default. */
  readonly port?: number;
}

/** A PostgreSQL server of our own, on a free loopback port, with its data in a temporary directory. */
export class Postgres {
  readonly port: number;
  readonly directory: string;
  #child: ChildProcess | undefined;

  private constructor(port: number, directory: string) {
    this.port = port;
    this.directory = directory;
  }

  static async start(options: PostgresOptions = {}): Promise<Postgres> {
    const [port] = options.port ? [options.port] : await freePorts(1);
    const postgres = new Postgres(port as number, await mkdtemp(join(tmpdir(), 'tarry-postgres-')));
    const { directory } = postgres;
    const owner = account();
    try {
      if (owner.uid !== undefined) await chown(directory, owner.uid, owner.gid as number);
      const [name, ...args] = options.standbyOf
        ? ['pg_basebackup', '-R', '-c', 'fast', '-d', `${options.standbyOf.url}?application_name=standby`]
        : ['initdb', '-U', 'tarry', '-A', 'trust', '-E', 'UTF8', '--no-locale'];
      await promisify(execFile)(program(name as string), [...args, '--no-sync', '-D', directory], {
        ...owner,
        cwd: directory,
      });
      const settings = {
        port: postgres.port,
        listen_addresses: '127.0.0.1',
        unix_socket_directories: '',
        ...options.settings,
      };
      const lines = Object.entries(settings).map(([key, value]) => `${key} = '${value}'\n`);
      await appendFile(join(directory, 'postgresql.conf'), lines.join(''));
      await postgres.resume();
    } catch (error) {
      await postgres.remove();
      throw error;
    }
    return postgres;
  }

  get url(): string {
    return `postgres://tarry@127.0.0.1:${this.port}/postgres`;
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  /** On a connection of its own. */
  async query<Row extends pg.QueryResultRow>(text: string, values?: unknown[]): Promise<Row[]> {
    const client = new pg.Client(this.url);
    client.on('error', () => {});
    try {
      await client.connect();
      return (await client.query<Row>(text, values)).rows;
    } finally {
      await client.end();
    }
  }

  /** `env` is added to the environment. */
  async resume(env?: NodeJS.ProcessEnv): Promise<void> {
    const child = spawn(program('postgres'), ['-D', this.directory], {
      ...account(),
      cwd: this.directory,
      env: { ...process.env, ...env },
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.#child = child;
    let output = '';
    child.stderr.on('data', (chunk) => {
      output = (output + chunk).slice(-2000);
    });
    for (const end = Date.now() + START_MS_MAX; !(await this.query('select').catch(() => undefined)); await sleep(50)) {
      if (child.exitCode !== null || Date.now() > end) throw new Error(`PostgreSQL did not start: ${output}`);
    }
  }

  /** `immediate` is as a crash: the next start has to recover. */
  async stop(mode: 'fast' | 'immediate' = 'fast'): Promise<void> {
    const child = this.#child;
    this.#child = undefined;
    if (child?.exitCode === null && child.kill(mode === 'fast' ? 'SIGINT' : 'SIGQUIT')) await once(child, 'exit');
  }

  async remove(): Promise<void> {
    await this.stop('immediate');
    await rm(this.directory, { recursive: true, force: true });
  }
}
