import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/integration/**'],
    // Tests start brokers and sync to disk, often on a small, busy machine.
    testTimeout: 30_000,
    hookTimeout: 30_000,
  },
});
