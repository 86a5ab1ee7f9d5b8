import { EventEmitter } from 'node:events';
import { createRequire } from 'node:module';
import { Queue, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import { nowMs } from '../clock.ts';
import { findRedis, withRedis, withRedisConnection } from '../servers/redis.ts';
import { type BatchClient, QUEUE, type Received, type WithClient } from './batch-client.ts';
import type { Entrant } from './contender.ts';
import { batchDriver } from './traffic.ts';

const { version } = createRequire(import.meta.url)('bullmq/package.json') as { version: string };
/** Enough that many jobs share each of Redis's syncs. A burst went as fast with 50 or 200, and slower with 1,000. */
const CONCURRENCY = 100;
const WAIT_MS = 250;

export const bullMq: Entrant = {
  find: findRedis,
  enter: (context, use) =>
    withRedis(context.signal, (server) => {
      const withClient: WithClient = (run) =>
        withRedisConnection(server.address, context, async (redis) => {
          const client = new BullMqClient(redis, context.settings.patience * 1000);
          return run(client).finally(() => client.close());
        });
      return use({
        ...batchDriver(withClient, () => ({ server: server.address.pid }), context),
        name: `BullMQ ${version}`,
        syncs: true,
        can: { keyed: true },
        server,
        directory: server.directory,
      });
    }),
};

/** The worker takes and completes jobs at its own pace. `receive` and `ack` only report what it has done. */
class BullMqClient implements BatchClient {
  readonly sending = { batch: 500, calls: 4 };
  readonly receivers = 1;
  readonly #redis: Redis;
  readonly #patienceMs: number;
  readonly #queue: Queue<string>;
  readonly #events = new EventEmitter();
  #worker: Worker<string> | undefined;
  readonly #bodies: string[] = [];
  readonly #arrivalsMs: number[] = [];
  #taken = 0;
  #completed = 0;
  #failure: Error | undefined;

  constructor(redis: Redis, patienceMs: number) {
    this.#redis = redis;
    this.#patienceMs = patienceMs;
    // Its calls fail too.
    this.#queue = new Queue<string>(QUEUE, { connection: redis }).on('error', () => {});
  }

  async schedule(messages: Parameters<BatchClient['schedule']>[0]): Promise<void> {
    const timestamp = Date.now();
    await this.#queue.addBulk(
      messages.map(({ body, atMs, key }) => ({
        name: '',
        data: body,
        opts: { timestamp, delay: Math.max(0, atMs - timestamp), ...(key && { jobId: key }) },
      })),
    );
  }

  async receive(): Promise<Received> {
    this.#worker ??= this.#startWorker();
    if (this.#bodies.length === 0) await this.#next('taken', WAIT_MS);
    if (this.#failure) throw this.#failure;
    const bodies = this.#bodies.splice(0);
    this.#taken += bodies.length;
    const taken = this.#taken;
    const ack = async (): Promise<void> => {
      while (this.#completed < taken) {
        if (!(await this.#next('completed', this.#patienceMs))) throw new Error('BullMQ did not complete a job');
      }
    };
    return { bodies, arrivalsMs: this.#arrivalsMs.splice(0), ack };
  }

  countPending(): Promise<number> {
    return this.#queue.getJobCountByTypes('delayed', 'waiting', 'active');
  }

  async close(): Promise<void> {
    await this.#worker?.close(true);
    await this.#queue.close();
  }

  #startWorker(): Worker<string> {
    const take = async ({ data }: { data: string }): Promise<void> => {
      this.#bodies.push(data);
      this.#arrivalsMs.push(nowMs());
      this.#events.emit('taken');
    };
    const options = { connection: this.#redis, concurrency: CONCURRENCY, removeOnComplete: { count: 0 } };
    return new Worker<string>(QUEUE, take, options)
      .on('completed', () => {
        this.#completed++;
        this.#events.emit('completed');
      })
      .on('error', (error) => {
        this.#failure ??= error;
      });
  }

  /** Whether the event came in time. */
  #next(event: string, waitMs: number): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.#events.emit(event, false), waitMs);
      this.#events.once(event, (came = true) => {
        clearTimeout(timer);
        resolve(came);
      });
    });
  }
}
