import { defineConfig } from 'vite';

export default defineConfig({
  // Relative, so that the console works under a proxy's path prefix.
  base: './',
  build: {
    outDir: '../dist/console',
    // A running broker may be serving it. `npm run build` clears away what is stale.
    emptyOutDir: false,
    license: { fileName: 'licenses.txt' },
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    // "use client" in the libraries is for servers that render React.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  server: { proxy: { '/v1': 'http://127.0.0.1:15672' } },
});
