import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { type Launch, Server } from './server.ts';
import { ServerProcess, type SpawnOptions } from './server-process.ts';

/** Found by the package's name, because this file runs both from its source and from build/. */
export const PROJECT_ROOT: string = dirname(createRequire(import.meta.url).resolve('tarrymq/package.json'));
export const TARRY_MAIN: string = join(PROJECT_ROOT, 'dist/cli/main.js');

export interface TarryOptions extends SpawnOptions {
  readonly data?: string | undefined;
  /** A PostgreSQL URL, in place of `data`. */
  readonly store?: string | undefined;
  /** More flags for `tarry serve`. They come last, so they can name fixed ports. */
  readonly args?: readonly string[] | undefined;
  /** A command that runs the broker, such as `['prlimit', '--fsize=1000000']`. */
  readonly wrap?: readonly string[] | undefined;
  /** The entry point of another build. */
  readonly main?: string | undefined;
}

export interface LogLine {
  readonly msg?: string;
  readonly [field: string]: unknown;
}

export interface TarryAddress {
  readonly url: string;
  readonly amqpPort: number;
  readonly httpPort: number;
  readonly pid: number;
}

/** Starts the built broker on free loopback ports. `env` is added to the environment. */
export function spawnTarry(options: TarryOptions): ServerProcess {
  const { data, store, args = [], wrap = [], main = TARRY_MAIN, env, detached } = options;
  const where = store ? ['--store', store] : data ? ['--data', data] : undefined;
  if (!where) throw new Error('give the broker `data` or a `store`');
  const serve = ['serve', ...where, '--amqp-port', '0', '--http-port', '0', ...args];
  const [command, ...rest] = [...wrap, process.execPath, main, ...serve];
  // The caller's own settings could point a throwaway broker at a real store or a public address.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('TARRY_'));
  return new ServerProcess(command as string, rest, { env: { ...Object.fromEntries(inherited), ...env }, detached });
}

export async function tarryReady(server: ServerProcess, signal?: AbortSignal): Promise<TarryAddress> {
  const ready = await server.ready((text) => {
    const line = parseLogLine(text);
    return line.msg === 'ready' ? line : undefined;
  }, signal);
  if (typeof ready.pid === 'number') server.pid = ready.pid;
  const amqpPort = Number(ready.amqpPort);
  return {
    url: `amqp://guest:guest@127.0.0.1:${amqpPort}`,
    amqpPort,
    httpPort: Number(ready.httpPort),
    pid: server.pid as number,
  };
}

/** Lends `use` a Tarry on the embedded store. Its ports change at each restart. */
export function withTarryServer<T>(
  signal: AbortSignal,
  use: (server: Server<TarryAddress>) => Promise<T>,
  options: Pick<TarryOptions, 'args' | 'env' | 'wrap'> = {},
): Promise<T> {
  const launch: Launch<TarryAddress> = ({ directory, own }) =>
    tarryReady(own(spawnTarry({ ...options, data: directory, detached: true })), signal);
  return Server.with(launch, use);
}

/** Output that is not a log record, such as a stack trace, becomes the message of one. */
export function parseLogLine(text: string): LogLine {
  try {
    return text.startsWith('{') ? (JSON.parse(text) as LogLine) : { msg: text };
  } catch {
    return { msg: text };
  }
}
