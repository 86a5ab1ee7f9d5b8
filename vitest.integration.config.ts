import { defineConfig } from 'vitest/config';

const CONSOLE = 'test/integration/console/**/*.test.ts';
const common = { maxWorkers: '100%', testTimeout: 120_000, hookTimeout: 120_000 };
const shared = { ...common, globalSetup: 'test/support/postgres-setup.ts' };

export default defineConfig({
  test: {
    projects: [
      { test: { ...shared, name: 'integration', include: ['test/integration/**/*.test.ts'], exclude: [CONSOLE] } },
      { test: { ...common, name: 'console', include: [CONSOLE], expect: { poll: { timeout: 15_000 } } } },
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
