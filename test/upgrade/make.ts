/* Writes the fixtures of the present version. It is a test only because `populate` needs one around it. */
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { findPostgres } from '../../bench/servers/postgres.ts';
import { VERSION } from '../../src/version.ts';
import { tarry } from '../cli/run.ts';
import { open, populate, serve } from '../store/every-record.ts';
import { temporaryDirectory } from '../support/process.ts';
import { FIXTURES, LAST_MEMO, SCHEMA } from './fixtures.ts';

async function populated(folder, store, settings) {
  const left = await populate({ settings });
  writeFileSync(join(folder, `${store}.json`), `${JSON.stringify(left, null, 2)}\n`);
}

async function makeEmbedded(folder) {
  const [data, copy] = [await temporaryDirectory(), await temporaryDirectory()];
  await populated(folder, 'embedded', { data });
  // As a crash leaves it, so that the journal's format is kept too.
  const driver = await open({ settings: { data } });
  await driver.commit({ memos: new Map([[LAST_MEMO.name, LAST_MEMO]]) }, { memos: [LAST_MEMO.name] });
  cpSync(data, copy, { recursive: true, filter: (path) => !/LOG(\.old)?$/.test(path) });
  await driver.close();
  execFileSync('tar', ['-czf', join(folder, 'embedded.tar.gz'), '--owner=0', '--group=0', '-C', copy, '.']);
  const { broker } = await serve({ settings: { data } });
  expect(await tarry(broker, ['backup', join(folder, 'backup.tarry')])).toMatchObject({ code: 0 });
}

async function makePostgres(folder) {
  await populated(folder, 'postgres', { store: `${inject('postgres')}?schema=${SCHEMA}` });
  const flags = ['--no-owner', '--no-privileges', '--inserts', `--schema=${SCHEMA}`, inject('postgres')];
  const dump = String(execFileSync(join(dirname(findPostgres()), 'pg_dump'), flags));
  // Without what only psql, or only this version of PostgreSQL, would understand.
  const sql = dump.replace(/^(--|\\|SET |SELECT pg_catalog).*\n/gm, '').replace(/\n{2,}/g, '\n');
  writeFileSync(join(folder, 'postgres.sql'), sql);
}

test(`the fixtures of ${VERSION} are made`, async () => {
  expect(existsSync(join(FIXTURES, VERSION)), 'they exist: raise the version first').toBe(false);
  const folder = await temporaryDirectory();
  await makeEmbedded(folder);
  await makePostgres(folder);
  cpSync(folder, join(FIXTURES, VERSION), { recursive: true });
});
