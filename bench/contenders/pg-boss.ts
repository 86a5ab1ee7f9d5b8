import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import PgBoss from 'pg-boss';
import { requireEqual } from '../control/subject.ts';
import type { Context } from '../measure.ts';
import { findPostgres, type Postgres, withQueueDatabase } from '../servers/postgres.ts';
import { type BatchClient, QUEUE } from './batch-client.ts';
import type { Contender, Entrant } from './contender.ts';
import { batchDriver } from './traffic.ts';

const { version } = createRequire(import.meta.url)('pg-boss/package.json') as { version: string };
/** Its own `work` polls every 2 s, and refuses less than 500 ms, so the loop is ours. */
const POLL_MS = 50;
/** Each fetch sorts all the jobs that are due, so a burst goes faster in large batches. A steady flow is prompter in small. */
const FETCH_SIZES = { burst: 10_000, steady: 250 };

export const pgBoss: Entrant = {
  find: findPostgres,
  enter: (context, use) => withQueueDatabase((postgres) => withPgBoss(postgres, context, use)),
};

/** Lends `use` pg-boss, which runs in this process. Its tables are gone afterwards. */
export async function withPgBoss(
  postgres: Postgres,
  context: Context,
  use: (contender: Contender) => Promise<void>,
): Promise<void> {
  const patienceMs = context.settings.patience * 1000;
  // Maintenance and cron would only take time from it. The options that it does not know go to its pool.
  const options = { connectionString: postgres.url, supervise: false, schedule: false, query_timeout: patienceMs };
  const boss = new PgBoss(options);
  // An idle connection's error. The next call fails too.
  boss.on('error', () => {});
  try {
    await boss.start();
    await boss.createQueue(QUEUE);
    const client = clientOf(boss);
    await use({
      ...batchDriver(
        (run) => run(client),
        () => ({ database: postgres.pid }),
        context,
      ),
      name: `pg-boss ${version}`,
      syncs: true,
      can: {},
      directory: postgres.directory,
      async settle() {
        await postgres.query(`delete from pgboss.job where state = 'completed'`);
        // Autovacuum would get to it within a minute. Until then the plans are those for the table as it was.
        await postgres.query('vacuum analyze pgboss.job');
      },
    });
  } finally {
    await boss.stop({ graceful: false, wait: true });
  }
  await postgres.query('drop schema pgboss cascade');
}

function clientOf(boss: PgBoss): BatchClient {
  let nextPollMs = 0;
  return {
    sending: { batch: 1000, calls: 4 },
    receivers: 2,
    async schedule(messages) {
      await boss.insert(
        messages.map(({ body, atMs }) => ({ name: QUEUE, data: { body }, startAfter: new Date(atMs).toISOString() })),
      );
    },
    async receive(flow) {
      if (nextPollMs > performance.now()) await sleep(nextPollMs - performance.now());
      const startMs = performance.now();
      const batchSize = FETCH_SIZES[flow];
      const jobs = await boss.fetch<{ body: string }>(QUEUE, { batchSize, priority: false });
      nextPollMs = jobs.length < batchSize ? startMs + POLL_MS : 0;
      return {
        bodies: jobs.map(({ data }) => data.body),
        async ack() {
          const ids = jobs.map(({ id }) => id);
          // Its types leave the answer out.
          const { affected } = (await boss.complete(QUEUE, ids)) as unknown as { affected: number };
          requireEqual('the number of jobs completed', affected, ids.length);
        },
      };
    },
    countPending: () => boss.getQueueSize(QUEUE, { before: 'completed' }),
  };
}
