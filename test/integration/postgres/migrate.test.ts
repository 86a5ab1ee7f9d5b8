import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chown, mkdir, readdir, readFile, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { TARRY_MAIN } from '../../../bench/servers/tarry.ts';
import { NEVER } from '../../../src/core/message/entry.ts';
import { laneFor } from '../../../src/core/topology/lane.ts';
import { CODECS } from '../../../src/store/lists/items.ts';
import { SPACES } from '../../../src/store/lists/keys.ts';
import { startCli } from '../../cli/run.ts';
import { bodiesOf, change, expectToCarryOn, open, populate, serve } from '../../store/every-record.ts';
import { ALL, content, NOW, ready, scheduled } from '../../store/harness.ts';
import { HOUR } from '../../support/broker.ts';
import { range } from '../../support/client.ts';
import { newSchema } from '../../support/postgres.ts';
import { temporaryDirectory } from '../../support/process.ts';

const PLACES = {
  directory: async () => {
    const data = join(await temporaryDirectory(), 'data');
    return { text: data, settings: { data } };
  },
  postgres: async () => {
    const { url, ...database } = await newSchema();
    return { text: url, settings: { store: url }, ...database };
  },
};
const { directory, postgres } = PLACES;

const argsOf = (from, to) => ['migrate', '--from', from.text, '--to', to.text];
const start = (from, to, ...more) => startCli([...argsOf(from, to), ...more]);
const run = (...args) => start(...args).ended;
const json = async (from, to) => JSON.parse((await run(from, to, '--json')).stdout);

/** Several pages of everything, unless `count` is small. */
async function filled(place, count = 5000) {
  const contents = range(count).map((n) => content(`body ${n}.`));
  const added = contents.map((c, n) => ({ ...scheduled(c, laneFor('/', '', 'q'), NOW + n), key: `k${n}` }));
  const memos = range(count / 25).map((name) => [name, { value: name, dueAt: NEVER }]);
  const topology = new Map(range(count / 2).map((name) => [name, name]));
  await change(place, { contents, added, topology, memos: new Map(memos) }, { memos: memos.map(([name]) => name) });
  return place;
}

/** All that a store holds, but for addresses and marks. */
async function dump(place) {
  const driver = await open(place);
  const { entries } = await driver.store.pageEntries(undefined, { ...ALL, count: 10_000 });
  const memos = await driver.store.pageMemos({ prefix: '', limit: 10_000 });
  const held = await driver.look({ contents: entries }, ({ contents, topology }) => ({
    entries: entries
      .map(({ ref, ...entry }) => ({ ...entry, content: JSON.stringify({ ...contents.get(ref.address), ref: 0 }) }))
      .sort((a, b) => a.seq - b.seq),
    definitions: new Map(topology.definitions),
    memos: memos.filter(({ name }) => !name.startsWith('migration:')).map(({ seq, ...memo }) => memo),
  }));
  await driver.close();
  return held;
}

/** Makes the second page of entries wait, by holding an address that it needs. */
async function obstruct(to) {
  await (await open(to)).close();
  await to.sql(`begin; insert into contents values (3000, 1, '')`);
  const waiting = () =>
    to.sql('select from pg_locks where not granted and pg_backend_pid() = any (pg_blocking_pids(pid))');
  return {
    reached: () => expect.poll(waiting, { timeout: 60_000 }).toHaveLength(1),
    /** The waiting page has sent its commit already, which would go through even though its sender is dead. */
    endWaiter: () =>
      to.sql(`select pg_terminate_backend(pid, 10000) from pg_locks
               where not granted and pg_backend_pid() = any (pg_blocking_pids(pid))`),
    release: () => to.sql('rollback'),
  };
}

async function halfMigrated() {
  const [from, to] = [await filled(await directory()), await postgres()];
  const obstacle = await obstruct(to);
  const command = start(from, to);
  await obstacle.reached();
  command.interrupt();
  await obstacle.release();
  expect(await command.ended).toMatchObject({ code: 130, stderr: expect.stringContaining('again to resume') });
  return { from, to };
}

test.each(['directory postgres', 'postgres directory', 'directory postgres directory'])(
  'every sort of record moves, and a broker carries on: %s',
  async (route) => {
    const places = await Promise.all(route.split(' ').map((kind) => PLACES[kind]()));
    const made = await populate(places[0]);
    const before = await dump(places[0]);
    for (const [index, to] of places.slice(1).entries()) {
      const { code, stdout, stderr } = await run(places[index], to);
      expect(code, stderr).toBe(0);
      expect(stdout).toMatch(/The counts agree.*\nNo broker will start on [^\n]* again[^\n]*\n$/s);
      expect([await dump(places[index]), await dump(to)]).toEqual([before, before]);
    }
    const counters = [];
    for (const place of [places[0], places.at(-1)]) {
      const driver = await open(place);
      counters.push(await driver.look({}, (view) => [view.topology.version, view.nextSeq]));
      await driver.close();
    }
    expect(counters[1].map((counter, index) => counter > counters[0][index])).toEqual([true, true]);
    await expectToCarryOn(places.at(-1), made);
  },
);

test('every kind of list and of record arrives, so a new kind must be added to these tests', async () => {
  const [from, to] = [await directory(), await postgres()];
  await populate(from);
  await run(from, to);
  const spaces = await to.sql('select distinct chr(get_byte(key, 0)) as space from records order by 1');
  expect(spaces.map(({ space }) => space)).toEqual([...SPACES].sort());
  const lists = (await to.sql('select summary from commits')).flatMap(({ summary }) => JSON.parse(summary).changed);
  expect(new Set(lists.map(({ kind }) => kind))).toEqual(new Set(Object.keys(CODECS)));
  expect(await to.sql('select refs from contents where refs > 1')).toEqual([{ refs: 2 }]);
});

test('a second run changes nothing and says so, also after the new store has been used', async () => {
  const [from, to] = [await filled(await directory(), 50), await postgres()];
  const first = await json(from, to);
  const counts = {
    scheduled: 50,
    held: 0,
    parked: 0,
    ready: 0,
    leased: 0,
    retained: 0,
    keys: 50,
    memos: 2,
    definitions: 25,
  };
  expect(first).toMatchObject({ outcome: 'migrated', from: from.text, counts, damaged: 0 });
  await change(to, { topology: new Map([['0', undefined]]) });
  const used = await dump(to);
  expect(await json(from, to)).toEqual({ ...first, outcome: 'already-migrated' });
  expect((await run(from, to)).stdout).toContain('Nothing was changed');
  expect(await dump(to)).toEqual(used);
});

test('a corrupt message is reported, and the new broker parks it', async () => {
  const [from, to] = [await directory(), await postgres()];
  const old = await serve(from);
  await old.client.queues.declare('q');
  const [{ id }] = await old.client.scheduleBatch(['spoilt', 'sound'].map((body) => ({ queue: 'q', delay: 5, body })));
  await old.stop();
  const file = join(from.text, 'bodies', (await readdir(join(from.text, 'bodies')))[0]);
  await writeFile(file, (await readFile(file, 'latin1')).replace('spoilt', 'sp0ilt'), 'latin1');

  const { stdout, stderr } = await run(from, to, '--json');
  expect(JSON.parse(stdout)).toMatchObject({ damaged: 1, counts: { scheduled: 2 } });
  expect(stderr).toContain(`${id} are corrupt`);
  const { broker, client } = await serve(to);
  await broker.advance(5);
  expect(bodiesOf(await client.receive('q', { max: 2 }))).toEqual(['sound']);
  expect(await client.get({ id })).toMatchObject({ state: 'parked', reason: 'corrupt' });
  expect(broker.log.takeErrors()).toMatchObject([{ reason: 'corrupt', count: 1 }]);
});

test('a record that fails its checksum is named as that, and not as an outage', async () => {
  const from = await filled(await postgres(), 50);
  await from.sql(
    `update records set value = set_bit(value, 0, 1 - get_bit(value, 0)) where get_byte(key, 0) = ascii('m')`,
  );
  expect((await json(from, await directory())).error).toMatchObject({
    code: 'corrupt',
    message: expect.stringContaining('tarry repair'),
  });
});

describe('an interruption', () => {
  test('by SIGKILL is resumed, and no broker starts until then', async () => {
    const [from, to] = [await filled(await directory()), await postgres()];
    const obstacle = await obstruct(to);
    const child = spawn(process.execPath, [TARRY_MAIN, ...argsOf(from, to)], { stdio: 'ignore' });
    onTestFinished(() => void child.kill('SIGKILL'));
    await obstacle.reached();
    child.kill('SIGKILL');
    await once(child, 'exit');
    await obstacle.endWaiter();
    await obstacle.release();

    await expect(serve(to)).rejects.toMatchObject({
      name: 'SetupError',
      message: expect.stringMatching(/^postgres:\S+ holds an unfinished migration from .*"tarry migrate".*$/),
    });
    expect((await json(to, await directory())).error.code).toBe('source-unfinished');
    const { stdout, stderr } = await run(from, to);
    expect([stderr.split('\n')[0], stdout]).toEqual([
      'Moved 2,048 of 5,000 messages',
      expect.stringContaining('resuming'),
    ]);
    expect(await dump(to)).toEqual(await dump(from));
  });

  test('is resumed into a directory too', async () => {
    const [from, to] = [await filled(await postgres()), await directory()];
    const command = start(from, to);
    await command.printed('Moved 0');
    command.interrupt();
    expect((await command.ended).code).toBe(130);
    await expect(serve(to)).rejects.toThrow('unfinished migration');
    expect((await json(from, to)).outcome).toBe('resumed');
    expect(await dump(to)).toEqual(await dump(from));
  });

  test('is not resumed from another source, or one that has changed in a way that no count shows', async () => {
    const { from, to } = await halfMigrated();
    expect((await json(await filled(await directory(), 50), to)).error.code).toBe('target-not-empty');
    await change(from, async (driver) => {
      const [{ entry }] = await driver.due();
      return { removed: [entry], added: [{ ...entry, dueAt: NOW + HOUR }] };
    });
    expect((await json(from, to)).error.code).toBe('source-changed');
  });

  test('after which the target has lost something fails the comparison, and no broker starts', async () => {
    const { from, to } = await halfMigrated();
    await change(to, async (driver) => ({ removed: [(await driver.due())[0].entry] }));
    const { code, stderr } = await run(from, to);
    expect([code, stderr]).toEqual([1, expect.stringContaining('scheduled: 5000 in the source, 4999 in the target')]);
    await expect(serve(to)).rejects.toThrow('unfinished migration');
  });
});

describe.each(['directory', 'postgres'])('a %s', (kind) => {
  const exists = async ({ text, sql, schema }) =>
    sql ? (await sql('select from pg_namespace where nspname = $1', [schema])).length > 0 : existsSync(text);

  test('that is missing is no source, and is not created', async () => {
    const [from, to] = [await PLACES[kind](), await directory()];
    expect(await run(from, to)).toMatchObject({ code: 3, stderr: expect.stringContaining('no Tarry store at') });
    expect([await exists(from), await exists(to)]).toEqual([false, false]);
  });

  test('with a broker on it is refused, as source and as target', async () => {
    const [busy, fresh] = [await PLACES[kind](), await directory()];
    const { client } = await serve(busy);
    const error = { code: 'store-in-use', message: expect.stringContaining('stop every broker') };
    expect([await json(busy, fresh), await exists(fresh)]).toEqual([{ error }, false]);
    expect(await json(await filled(fresh, 50), busy)).toEqual({ error });
    expect(await client.stats()).toMatchObject({ scheduled: 0 });
  });

  test('that has been migrated takes no broker, until it is reopened', async () => {
    const [from, to] = [await PLACES[kind](), await directory()];
    const old = await serve(from);
    await old.client.schedule({ queue: 'q', key: 'k', delay: '1h' });
    await old.stop();
    const reopen = async () => JSON.parse((await startCli(['migrate', '--reopen', from.text, '--json']).ended).stdout);
    expect(await reopen()).toMatchObject({ reopened: false });
    await run(from, to);
    await expect(serve(from)).rejects.toThrow(/has been migrated to .*--reopen/);
    expect((await json(from, to)).outcome).toBe('already-migrated');
    expect((await json(from, await directory())).error.code).toBe('source-migrated');
    expect(await reopen()).toMatchObject({ reopened: true });
    expect((await json(from, to)).error.code).toBe('source-changed');
    expect(await (await serve(from)).client.get({ key: 'k' })).toMatchObject({ state: 'scheduled' });
  });

  test('that holds something is no target', async () => {
    const [from, to] = [await filled(await directory(), 50), await PLACES[kind]()];
    const c = content('mine');
    await change(to, { contents: [c], added: [ready(c, 'q')] });
    const before = await dump(to);
    expect([(await json(from, to)).error.code, await dump(to)]).toEqual(['target-not-empty', before]);
  });
});

test('a node that joins the source mid-way is noticed', async () => {
  const [from, to] = [await filled(await postgres()), await postgres()];
  const obstacle = await obstruct(to);
  const ended = json(from, to);
  await obstacle.reached();
  await open(from);
  await obstacle.release();
  expect((await ended).error.code).toBe('store-in-use');
});

test('a directory of other files, the source itself and a file are no targets', async () => {
  const [from, text] = [await filled(await directory(), 50), await temporaryDirectory()];
  await writeFile(join(text, 'notes'), '');
  const codes = [];
  for (const to of [text, `${from.text}/`, join(text, 'notes')])
    codes.push((await json(from, { text: to })).error.code);
  expect([codes, await readdir(text)]).toEqual([['target-not-empty', 'usage', 'usage'], ['notes']]);
});

test.each(['tarry@127.0.0.1/shop', 'db.example:5432/shop'])('%s is not taken for a directory', async (text) => {
  const { error } = await json(await filled(await directory(), 50), { text });
  expect(error).toMatchObject({ code: 'usage', message: expect.stringContaining('postgres://') });
  expect(existsSync(text)).toBe(false);
});

test('no password is printed or stored', async () => {
  const [from, to] = [await filled(await directory(), 50), await postgres()];
  const { href } = Object.assign(new URL(to.text), { password: 's3cret' });
  const mistyped = [href.replace('//', '/'), href.replace('postgres', 'mysql'), href.replace(/^\w+:\/\//, '')];
  const results = [];
  for (const text of [href, href.replace(/\/\w*\?/, '/absent?'), ...mistyped]) results.push(await run(from, { text }));
  expect(results.map(({ code }) => code)).toEqual([0, 4, 2, 2, 2]);
  expect(JSON.stringify(results)).not.toContain('s3cret');
  expect(await to.sql(`select from records where position('s3cret' in value) > 0`)).toEqual([]);
});

test.runIf(process.getuid?.() === 0)('what root migrates stays with the owners of the directories', async () => {
  const [from, to] = [await filled(await directory(), 25), await directory()];
  await mkdir(to.text);
  for (const { text } of [from, to]) await chown(text, 1234, 5678);
  const outside = await temporaryDirectory();
  await writeFile(join(outside, 'secret'), '');
  const links = [join(from.text, 'link'), join(from.text, 'index/link')];
  for (const link of links) await symlink(outside, link);
  expect((await run(from, to)).code).toBe(0);
  for (const link of links) await rm(link);
  expect([(await stat(outside)).uid, (await stat(join(outside, 'secret'))).uid]).toEqual([0, 0]);
  for (const { text } of [from, to])
    for (const name of await readdir(text, { recursive: true }))
      expect(await stat(join(text, name)), name).toMatchObject({ uid: 1234, gid: 5678 });
});
