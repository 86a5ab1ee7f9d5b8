import { Redis } from 'ioredis';
import { LOOPBACK } from '../../bench/servers/host.ts';
import { launchRedis } from '../../bench/servers/redis.ts';
import { Server } from '../../bench/servers/server.ts';
import { FaultProxy } from '../network/proxy.ts';
import { INTAKE, TARGET, type WithFarSide } from './far-side.ts';

export const withRedis: WithFarSide = (signal, use) =>
  Server.with(launchRedis({ signal }), async ({ address: { port } }) => {
    const proxy = await FaultProxy.start({ port });
    const url = `redis://${LOOPBACK}:${proxy.port}`;
    // The commands fail too.
    const connect = (): Redis => new Redis({ host: LOOPBACK, port, retryStrategy: null }).on('error', () => {});
    const [writer, reader] = [connect(), connect()];
    try {
      return await use({
        proxy,
        source: { url, zset: INTAKE },
        sink: { url, stream: TARGET },
        schedule: (body, dueAt) => writer.zadd(INTAKE, dueAt, body),
        async read(arrived) {
          for (let last = '0'; ; ) {
            const streams = await reader.xread('BLOCK', 0, 'STREAMS', TARGET, last);
            for (const [entry, [, id = '', , body = '']] of streams?.[0]?.[1] ?? []) {
              last = entry;
              arrived(body, id);
            }
          }
        },
      });
    } finally {
      for (const client of [writer, reader]) client.disconnect();
      proxy.close();
    }
  });
