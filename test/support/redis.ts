import { Redis } from 'ioredis';
import { onTestFinished } from 'vitest';
import { freePorts, LOOPBACK } from '../../bench/servers/host.ts';
import { withRedis } from '../../bench/servers/redis.ts';
import { deferred } from '../../src/core/deferred.ts';

/** A Redis for this test alone, since one starts in a few milliseconds. It keeps its port and data over a restart. */
export async function startRedis(more = []) {
  const [port] = await freePorts(1);
  const [started, done] = [deferred(), deferred()];
  const ended = withRedis({ port, more }, (server) => {
    started.resolve(server);
    return done.promise;
  });
  const server = await Promise.race([started.promise, ended]);
  const client = new Redis({ host: LOOPBACK, port, retryStrategy: () => 10, maxRetriesPerRequest: null });
  client.on('error', () => {});
  onTestFinished(() => {
    client.disconnect();
    done.resolve();
    return ended;
  });
  return { port, url: `redis://${LOOPBACK}:${port}`, client, kill: () => server.kill(), start: () => server.start() };
}
