import { Redis } from 'ioredis';
import type { Context } from '../measure.ts';
import { findProgram, freePorts, LOOPBACK } from './host.ts';
import { type Launch, Server } from './server.ts';
import { ServerProcess } from './server-process.ts';

export interface RedisAddress {
  readonly port: number;
  readonly pid: number | undefined;
  readonly version: string;
}

export function findRedis(): string {
  return findProgram('redis-server', 'apt-get install redis-server');
}

export interface RedisOptions {
  readonly signal?: AbortSignal;
  /** Otherwise each start takes a free one. */
  readonly port?: number;
  /** Further arguments, which win. */
  readonly more?: readonly string[];
}

/** A Redis that syncs each write before it answers. */
export function launchRedis({ signal, port: fixedPort, more = [] }: RedisOptions): Launch<RedisAddress> {
  return async ({ directory, own }) => {
    const [port = 0] = fixedPort ? [fixedPort] : await freePorts(1);
    const settings = { bind: LOOPBACK, port, dir: directory, save: '', appendonly: 'yes', appendfsync: 'always' };
    const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
    const server = own(new ServerProcess(findRedis(), [...args, ...more], { detached: true }));
    let version = '';
    await server.ready((line) => {
      version = /Redis version=([\d.]+)/.exec(line)?.[1] ?? version;
      return line.includes('Ready to accept connections') || undefined;
    }, signal);
    return { port, pid: server.pid, version };
  };
}

export function withRedis(signal: AbortSignal, use: (server: Server<RedisAddress>) => Promise<void>): Promise<void> {
  return Server.with(launchRedis({ signal }), use);
}

/** Lends `use` a connection that is not made again, so that no command is sent twice. */
export async function withRedisConnection<T>(
  { port }: RedisAddress,
  { settings }: Context,
  use: (redis: Redis) => Promise<T>,
): Promise<T> {
  const commandTimeout = settings.patience * 1000;
  const redis = new Redis({ host: LOOPBACK, port, commandTimeout, retryStrategy: null, maxRetriesPerRequest: null });
  // The commands fail too.
  redis.on('error', () => {});
  return use(redis).finally(() => redis.disconnect());
}
