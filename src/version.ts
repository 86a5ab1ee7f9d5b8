import { createRequire } from 'node:module';

/** Found by the package's name, because the benchmark builds this file into another folder. */
export const VERSION: string = createRequire(import.meta.url)('tarrymq/package.json').version;
