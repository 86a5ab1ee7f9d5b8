import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/integration/**'],
    // The default leaves one core idle, and tests spend much of their time waiting for the disk.
    maxWorkers: '100%',
    // Tests start brokers and sync to disk, often on a small, busy machine.
    testTimeout: 30_000,
    hookTimeout: 30_000,
  },
});
