import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['test/upgrade/make.ts'], globalSetup: 'test/support/postgres-setup.ts', testTimeout: 120_000 },
});
