import { loadZstd } from '../../src/codecs/zstd.ts';
import { STORED } from './stored.ts';
import { TYPED } from './typed.ts';
import { WIRE } from './wire.ts';
import { work } from './worker.ts';

await loadZstd();
await work([...WIRE, ...TYPED, ...STORED], JSON.parse(process.argv.at(-1) as string));
