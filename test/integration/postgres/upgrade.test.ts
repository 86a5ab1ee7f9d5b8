import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { expect, inject, onTestFinished, test } from 'vitest';
import { startCli } from '../../cli/run.ts';
import { expectToCarryOn, serve } from '../../store/every-record.ts';
import { newSchema } from '../../support/postgres.ts';
import { temporaryDirectory } from '../../support/process.ts';
import { FIXTURES, leftIn, SCHEMA, versions } from '../../upgrade/fixtures.ts';

const run = (...args) => startCli(args).ended;

/** In a database of its own, since the schema's name is part of its functions. */
async function load(version) {
  const { schema: name, sql } = await newSchema();
  await sql(`create database ${name}`);
  onTestFinished(() => sql(`drop database ${name} with (force)`));
  const url = inject('postgres').replace(/\w+$/, name);
  const client = new pg.Client(url);
  await client.connect();
  onTestFinished(() => client.end());
  await client.query(`set check_function_bodies = off; ${readFileSync(join(FIXTURES, version, 'postgres.sql'))}`);
  return { client, store: `${url}?schema=${SCHEMA}` };
}

test.for(versions())('what %s wrote is a sound store, on which a broker carries on', async (version) => {
  const { store } = await load(version);
  expect(await run('verify', store)).toMatchObject({ code: 0 });
  await expectToCarryOn({ settings: { store } }, leftIn(version, 'postgres'));
});

test('a newer schema is refused by all that opens one, and no row of it changes', async () => {
  const { client, store } = await load(versions()[0]);
  await client.query(`insert into ${SCHEMA}.migrations values (1000)`);
  const tables = ['records', 'contents', 'commits', 'nodes', 'migrations'];
  const all = tables.map((table) => `select t::text from ${SCHEMA}.${table} t`).join(' union all ');
  const rows = async () => (await client.query(`${all} order by 1`)).rows;
  const before = await rows();
  const tooNew = { code: 1, stderr: expect.stringContaining('upgrade Tarry') };
  await expect(serve({ settings: { store } })).rejects.toThrow(/upgrade Tarry/);
  expect(await run('verify', store)).toMatchObject(tooNew);
  expect(await run('migrate', '--from', store, '--to', await temporaryDirectory())).toMatchObject(tooNew);
  expect(await rows()).toEqual(before);
});
