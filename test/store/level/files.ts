import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { expect } from 'vitest';

/** Each name under `path`, with the checksum of a file. LevelDB's diary is left out, which a try of its lock starts anew. */
export function filesOf(path, except = /^$/) {
  return readdirSync(path, { recursive: true })
    .filter((name) => !except.test(name) && !/LOG(\.old)?$/.test(name))
    .map((name) => [name, statSync(join(path, name)).isFile() && crc32(readFileSync(join(path, name)))]);
}

/** The first whose name has this ending, or matches. */
export function fileIn(path, folder, wanted) {
  const matches = (name) => (typeof wanted === 'string' ? name.endsWith(wanted) : wanted.test(name));
  return join(path, folder, readdirSync(join(path, folder)).find(matches));
}

/** At a place, or where these bytes first stand. */
export function flip(file, text) {
  const bytes = readFileSync(file);
  const at = typeof text === 'number' ? text : bytes.indexOf(text);
  expect(at).toBeGreaterThan(0);
  bytes[at] ^= 1;
  writeFileSync(file, bytes);
}
