import { Redis } from 'ioredis';
import { onTestFinished } from 'vitest';
import { freePorts, LOOPBACK } from '../../bench/servers/host.ts';
import { launchRedis } from '../../bench/servers/redis.ts';
import { keep } from './kept-server.ts';

/** A Redis for this test alone, since one starts in a few milliseconds. It keeps its port and data over a restart. */
export async function startRedis(more = []) {
  const [port] = await freePorts(1);
  const { kill, start, remove } = await keep(launchRedis({ port, more }));
  const client = new Redis({ host: LOOPBACK, port, retryStrategy: () => 10, maxRetriesPerRequest: null });
  client.on('error', () => {});
  onTestFinished(() => {
    client.disconnect();
    return remove();
  });
  return { port, url: `redis://${LOOPBACK}:${port}`, client, kill, start };
}
