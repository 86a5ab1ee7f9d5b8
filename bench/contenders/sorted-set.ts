import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import { nowMs } from '../clock.ts';
import { findRedis, withRedis, withRedisConnection } from '../servers/redis.ts';
import { type BatchClient, QUEUE, type WithClient } from './batch-client.ts';
import type { Entrant } from './contender.ts';
import { batchDriver } from './traffic.ts';

const BATCH = 1000;
const POLL_MS = 10;
/** Removal is the only record of a delivery, so a receiver that dies loses what it took. */
const TAKE_DUE = `
  local due = redis.call('zrangebyscore', KEYS[1], '-inf', ARGV[1], 'limit', 0, ${BATCH})
  if #due > 0 then redis.call('zremrangebyrank', KEYS[1], 0, #due - 1) end
  return due`;

export const sortedSet: Entrant = {
  find: findRedis,
  enter: (context, use) =>
    withRedis(context.signal, (server) => {
      const withClient: WithClient = (run) =>
        withRedisConnection(server.address, context, (redis) => run(clientOf(redis)));
      return use({
        ...batchDriver(withClient, () => ({ server: server.address.pid }), context),
        name: `Redis ${server.address.version} sorted set, no acks`,
        syncs: true,
        can: {},
        server,
        directory: server.directory,
      });
    }),
};

function clientOf(redis: Redis): BatchClient {
  let drained = false;
  return {
    sending: { batch: BATCH, calls: 2 },
    receivers: 2,
    async schedule(messages) {
      await redis.zadd(QUEUE, ...messages.flatMap(({ atMs, body }) => [atMs, body]));
    },
    async receive() {
      if (drained) await sleep(POLL_MS);
      const bodies = (await redis.eval(TAKE_DUE, 1, QUEUE, Math.floor(nowMs()))) as string[];
      drained = bodies.length < BATCH;
      return { bodies, ack: async () => {} };
    },
    countPending: () => redis.zcard(QUEUE),
  };
}
