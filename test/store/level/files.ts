import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';

/** Each name under `path`, with the checksum of a file. */
export function filesOf(path, except = /^$/) {
  return readdirSync(path, { recursive: true })
    .filter((name) => !except.test(name))
    .map((name) => [name, statSync(join(path, name)).isFile() && crc32(readFileSync(join(path, name)))]);
}
