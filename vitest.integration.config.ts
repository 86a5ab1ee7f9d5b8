import { defineConfig } from 'vitest/config';

const shared = {
  maxWorkers: '100%',
  globalSetup: 'test/support/postgres-setup.ts',
  testTimeout: 120_000,
  hookTimeout: 120_000,
};

export default defineConfig({
  test: {
    projects: [
      { test: { ...shared, name: 'integration', include: ['test/integration/**/*.test.ts'] } },
      {
        // The broker's behaviour once more, on PostgreSQL with two nodes running.
        test: {
          ...shared,
          name: 'cluster',
          include: ['test/amqp/behaviour/*.test.ts', 'test/control/*.test.ts'],
          provide: { cluster: true },
        },
      },
    ],
  },
});
