import { execFile } from 'node:child_process';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, inject, onTestFinished, test } from 'vitest';
import { findPostgres } from '../../../bench/servers/postgres.ts';
import { tarry } from '../../cli/run.ts';
import { bodiesOf, expectToCarryOn, populate, serve } from '../../store/every-record.ts';
import { startBroker } from '../../support/broker.ts';
import { newSchema } from '../../support/postgres.ts';
import { temporaryDirectory } from '../../support/process.ts';

const run = (program, ...args) => promisify(execFile)(join(dirname(findPostgres()), program), args);

/** The commands of docs/backup.md. The result is a place in a new database. */
async function dumpAndRestore({ schema, sql }, afterDump = () => {}) {
  const file = join(await temporaryDirectory(), 'tarry.dump');
  await run('pg_dump', '--format=custom', `--schema=${schema}`, `--file=${file}`, inject('postgres'));
  await afterDump();
  await sql(`create database ${schema}`);
  onTestFinished(() => sql(`drop database ${schema} with (force)`));
  const url = inject('postgres').replace(/\w+$/, schema);
  await run('pg_restore', '--single-transaction', '--no-owner', `--dbname=${url}`, file);
  return { settings: { store: `${url}?schema=${schema}` } };
}

test('pg_dump keeps every sort of record, and a broker carries on', async () => {
  const database = await newSchema();
  const made = await populate({ settings: { store: database.url } });
  await expectToCarryOn(await dumpAndRestore(database), made);
});

test('a dump under load holds all that was confirmed before it, and gives back what its nodes had out', async () => {
  const database = await newSchema();
  const { broker, client } = await serve({ settings: { store: database.url } });
  const channel = await broker.channel();
  for (const queue of ['q', 'out']) await channel.assertQueue(queue);
  await client.schedule({ queue: 'out', body: 'unacked' });
  await channel.get('out');
  let confirmed = 0;
  const send = async () => {
    await client.scheduleBatch(Array.from({ length: 10 }, (_, n) => ({ queue: 'q', body: `${confirmed + n}` })));
    confirmed += 10;
  };
  while (confirmed < 100) await send();
  let dumping = true;
  const load = (async () => {
    while (dumping && confirmed < 10_000) await send();
  })();
  const place = await dumpAndRestore(database, () => {
    dumping = false;
    return load;
  });

  const after = (await serve(place)).client;
  const numbers = [];
  for (let some; some?.length !== 0; numbers.push(...bodiesOf(some).map(Number))) {
    some = await after.receive('q', { max: 100 });
  }
  expect(numbers.length).toBeGreaterThanOrEqual(100);
  expect(numbers.length % 10).toBe(0);
  expect(numbers).toEqual([...numbers.keys()]);
  // The node that was dumped has to be missed first.
  expect(await after.receive('out', { wait: '30s' })).toMatchObject([{ body: 'unacked', attempt: 2 }]);
});

test('tarry backup names what it cannot copy', async () => {
  const file = join(await temporaryDirectory(), 'b.tarry');
  const shared = await startBroker({ store: (await newSchema()).url });
  expect(await tarry(shared, ['backup', file])).toMatchObject({ code: 1, stderr: expect.stringContaining('pg_dump') });
  const mixed = await startBroker({ vhostStores: new Map([['shop', (await newSchema()).url]]) });
  const { stdout, stderr } = await tarry(mixed, ['backup', file, '--json']);
  expect(JSON.parse(stdout)).toMatchObject({ vhosts: ['/'], vhostsLeftOut: ['shop'] });
  expect(stderr).toContain('lacks the vhosts that live in PostgreSQL: shop');
});
