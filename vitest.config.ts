import { defineConfig } from 'vitest/config';

/** They replace modules, which the files after them must not see. */
const ISOLATED = ['test/access/logins.test.ts'];

const common = {
  // The default leaves one core idle, and tests spend much of their time waiting for the disk.
  maxWorkers: '100%',
  // Tests start brokers and sync to disk, often on a small, busy machine.
  testTimeout: 30_000,
  hookTimeout: 30_000,
};

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...common,
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/integration/**', 'test/clients/**', ...ISOLATED],
          // Loading and warming the broker again for each file would take longer than most files do.
          isolate: false,
        },
      },
      { test: { ...common, name: 'isolated', include: ISOLATED } },
    ],
  },
});
