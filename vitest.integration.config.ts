import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const CONSOLE = 'test/integration/console/**/*.test.ts';
const BENCH = 'test/integration/bench/*.test.ts';
// One more than the cores, since some test is always waiting for a real delay or a server.
const common = { maxWorkers: availableParallelism() + 1, testTimeout: 120_000, hookTimeout: 120_000, isolate: false };
const POSTGRES = 'test/support/postgres-setup.ts';
const RABBITMQ = 'test/support/rabbitmq-setup.ts';
const KAFKA = 'test/support/kafka-setup.ts';
const ROCKETMQ = 'test/support/rocketmq-setup.ts';

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...common,
          name: 'integration',
          globalSetup: [POSTGRES, RABBITMQ, KAFKA, ROCKETMQ],
          include: ['test/integration/**/*.test.ts'],
          exclude: [CONSOLE, BENCH],
        },
      },
      {
        test: {
          ...common,
          name: 'console',
          globalSetup: RABBITMQ,
          include: [CONSOLE],
          setupFiles: 'test/integration/console/setup.ts',
          expect: { poll: { timeout: 15_000 } },
        },
      },
      {
        // The broker's behaviour once more, on PostgreSQL with two nodes running.
        test: {
          ...common,
          name: 'cluster',
          globalSetup: POSTGRES,
          include: [
            'test/amqp/behaviour/*.test.ts',
            'test/control/*.test.ts',
            'test/rocketmq/aliyun/sdk.test.ts',
            'test/bridges/{sink,source,front-door}.test.ts',
          ],
          provide: { cluster: true },
        },
      },
      { test: { ...common, name: 'clients', include: ['test/clients/*.test.ts'], testTimeout: 300_000 } },
      { test: { ...common, name: 'bench', include: [BENCH] } },
    ],
  },
});
