/*
 * Stores and a backup as earlier versions wrote them, in a folder for each. They are never made again: a change that
 * cannot open them would fail on users' data too. To add a folder for the present version:
 *
 *   npx vitest run --config test/upgrade/make.config.ts
 */
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { temporaryDirectory } from '../support/process.ts';

export const FIXTURES = fileURLToPath(new URL('fixtures', import.meta.url));
export const SCHEMA = 'tarry';
export const LAST_MEMO = { name: 'last', value: 'only in the journal', dueAt: Date.UTC(2040, 0) };

export const versions = () => readdirSync(FIXTURES);

/** What `populate` returned. */
export const leftIn = (version, store) => JSON.parse(readFileSync(join(FIXTURES, version, `${store}.json`), 'utf8'));

export async function unpackEmbedded(version) {
  const data = await temporaryDirectory();
  execFileSync('tar', ['-xzf', join(FIXTURES, version, 'embedded.tar.gz'), '-C', data]);
  return data;
}
