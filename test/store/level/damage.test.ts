import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ByteWriter } from '../../../src/core/bytes.ts';
import { SetupError } from '../../../src/core/errors.ts';
import { IndexDb } from '../../../src/store/level/index-db.ts';
import { LevelStore } from '../../../src/store/level/level-store.ts';
import { blocksOfFile, readLog, readLogFile } from '../../../src/store/level/leveldb/log-file.ts';
import { preflight } from '../../../src/store/level/preflight.ts';
import { pack } from '../../../src/store/level/septets.ts';
import { castagnoli, masked } from '../../../src/store/lists/checksum.ts';
import { startBroker } from '../../support/broker.ts';
import { bodies, content, driveLevelStore, ready } from '../harness.ts';
import { fileIn, filesOf, flip } from './files.ts';

async function closedWith(texts) {
  const driver = await driveLevelStore();
  for (const c of texts.map(content)) {
    await driver.commit({ contents: [c], added: [ready(c, 'the-queue')] });
    // A page waits for the commit, where the journal would gather many steps into one.
    await driver.store.pageMemos({ prefix: '', limit: 1 });
  }
  await driver.close();
  return driver;
}

test('a directory that is in use is refused', async () => {
  const { path, clock, log } = await driveLevelStore();
  await expect(LevelStore.open({ path, clock, log })).rejects.toThrow(/in use by another process/);
});

test('a newer format is refused untouched', async () => {
  const driver = await closedWith(['a']);
  writeFileSync(join(driver.path, 'tarry.json'), '{"format":2}');
  const before = readdirSync(driver.path, { recursive: true });
  await expect(driver.open()).rejects.toThrow(/has format 2, and this Tarry reads format 1/);
  expect(readdirSync(driver.path, { recursive: true })).toEqual(before);
});

test('what a crash left behind the last commit is ignored', async () => {
  const driver = await closedWith(['a']);
  appendFileSync(fileIn(driver.path, 'bodies', '.log'), 'half a record');
  writeFileSync(join(driver.path, 'bodies', '000000000000ff.0.log'), 'never committed');
  await driver.open();
  const c = content('b');
  await driver.commit({ contents: [c], added: [ready(c, 'the-queue')] });
  await driver.reopen();
  expect(bodies(await driver.heads('the-queue'))).toEqual(['a', 'b']);
  expect(readdirSync(join(driver.path, 'bodies'))).toHaveLength(2);
});

test('a damaged body is parked and logged, and its neighbours are delivered', async () => {
  const broker = await startBroker();
  const channel = await broker.channel();
  await channel.assertQueue('q');
  for (const body of ['first', 'damaged now', 'last']) channel.sendToQueue('q', Buffer.from(body));
  channel.sendToQueue('q', Buffer.from('damaged later'), { headers: { 'x-deliver-in': 10 } });
  await channel.waitForConfirms();
  // Until then they are not in their file.
  await broker.restart();
  for (const text of ['damaged now', 'damaged later']) flip(fileIn(broker.config.data, 'bodies', '.log'), text);
  await broker.advance(10);
  const reader = await broker.channel();
  const next = async () => (await reader.get('q', { noAck: true })).content?.toString();
  expect([await next(), await next(), await next()]).toEqual(['first', 'last', undefined]);
  await broker.advance(1000);
  expect(await broker.counts()).toMatchObject({ parked: 2, ready: 0 });
  expect(broker.log.takeErrors()).toMatchObject([{ reason: 'corrupt' }, { reason: 'corrupt' }]);
});

test.each([
  ['a missing segment', (path) => rmSync(fileIn(path, 'bodies', '.log')), /corrupt: bodies\/.* is missing/],
  ['a shortened segment', (path) => truncateSync(fileIn(path, 'bodies', '.log'), 5), /corrupt: bodies\/.* cut short/],
  ["a missing log of LevelDB's", (path) => rmSync(fileIn(path, 'index', '.log')), /corrupt: index.\d+.log is missing/],
  ['a missing journal', (path) => rmSync(join(path, 'journal')), /corrupt: the journal is missing/],
  ['a missing index', (path) => rmSync(join(path, 'index'), { recursive: true }), /cannot open .*index/],
  ['an unreadable format', (path) => writeFileSync(join(path, 'tarry.json'), '{'), /corrupt: tarry.json/],
  [
    'a missing index and format',
    (path) => ['index', 'tarry.json'].map((name) => rmSync(join(path, name), { recursive: true })),
    /corrupt: there are message bodies/,
  ],
])('%s is refused', async (_, damage, message) => {
  const driver = await closedWith(['a']);
  damage(driver.path);
  const before = filesOf(driver.path);
  const error = await driver.open().catch((thrown) => thrown);
  expect(filesOf(driver.path)).toEqual(before);
  expect(error).toBeInstanceOf(SetupError);
  expect(error.message).toMatch(message);
});

test.each([
  [['index'], /corrupt: the index is missing/],
  [['index', 'tarry.json'], /corrupt: there are message bodies/],
  [['index', 'tarry.json', 'bodies'], /corrupt: there is a journal/],
])('a store without %s is left untouched', async (names, message) => {
  const driver = await closedWith(['a', 'b']);
  for (const name of names) rmSync(join(driver.path, name), { recursive: true });
  const before = filesOf(driver.path);
  await expect(driver.open()).rejects.toThrow(message);
  expect(filesOf(driver.path)).toEqual(before);
});

test('an empty index does not cost the journal', async () => {
  const driver = await closedWith(['a', 'b']);
  for (const name of ['index', 'tarry.json']) rmSync(join(driver.path, name), { recursive: true });
  await (await IndexDb.open(join(driver.path, 'index'), { create: true })).close();
  const before = filesOf(driver.path, /^index/);
  await expect(driver.open()).rejects.toThrow(/corrupt: there are message bodies/);
  expect(filesOf(driver.path, /^index/)).toEqual(before);
});

test('a first start that was killed can be repeated, and makes private files', async () => {
  const driver = await closedWith([]);
  for (const name of readdirSync(driver.path)) rmSync(join(driver.path, name), { recursive: true });
  writeFileSync(join(driver.path, 'journal'), Buffer.alloc(8192), { mode: 0o600 });
  await driver.open();
  await driver.reopen();
  expect(['index', 'bodies'].map((name) => statSync(join(driver.path, name)).mode & 0o777)).toEqual([0o700, 0o700]);
});

test('commits that LevelDB drops from its journal in silence are noticed', async () => {
  const driver = await closedWith(Array.from({ length: 250 }, String));
  flip(fileIn(driver.path, 'index', '.log'), 40_000);
  await expect(driver.open()).rejects.toThrow(/corrupt: the index has lost a commit/);
});

test('a flipped bit in an index table is not taken for data', async () => {
  const driver = await closedWith(['a']);
  // Opening turns the journal into a table.
  await driver.open();
  await driver.close();
  const start = new ByteWriter();
  pack(Buffer.from('{"id":1'), 7, start);
  flip(fileIn(driver.path, 'index', '.ldb'), start.finish());
  await expect(driver.open()).rejects.toThrow(/corrupt: index.\d+.ldb fails its checksum/);
});

test('a table that the start had no time for is checked after it, and stops the store', async () => {
  const driver = await closedWith(['a']);
  await driver.open();
  await driver.close();
  // In the filter, which nothing else would notice.
  const table = fileIn(driver.path, 'index', '.ldb');
  flip(table, readFileSync(table).indexOf('filter.leveldb') - 16);
  const store = await LevelStore.open({ ...driver, checkedBytesMax: 0 });
  const failure = await new Promise((failed) => store.watch({ due() {}, changed() {}, pressure() {}, failed }));
  await store.close();
  expect(failure.message).toMatch(/corrupt: index.\d+.ldb fails its checksum/);
});

test('after a clean stop, a last commit that is cut off is missed', async () => {
  const driver = await closedWith(['a', 'too large for the journal'.padEnd(50_000)]);
  const log = fileIn(driver.path, 'index', '.log');
  truncateSync(log, readLogFile(readFileSync(log)).lastAt);
  await expect(driver.open()).rejects.toThrow(/corrupt: .* the index its last commit/);
});

test.each([['.log'], [/MANIFEST/]])('an unreadable tail of %s is logged, and the store opens', async (name) => {
  const driver = await closedWith(['a']);
  await driver.open();
  await driver.close();
  expect(driver.log.lines).toEqual([]);
  // A fragment of three bytes, with a wrong sum.
  appendFileSync(fileIn(driver.path, 'index', name), Buffer.of(1, 2, 3, 4, 3, 0, 1, 0, 0, 0));
  await driver.open();
  expect(driver.log.lines).toMatchObject([
    { level: 'warn', msg: expect.stringMatching(/^corrupt: index.* unreadable/) },
  ]);
  expect(bodies(await driver.heads('the-queue'))).toEqual(['a']);
});

test('a log that is read block by block, as a manifest is, gives the same records and the same damage', async () => {
  const driver = await closedWith(Array.from({ length: 250 }, String));
  const log = fileIn(driver.path, 'index', '.log');
  const compared = () => {
    const records = [];
    const shape = readLog(blocksOfFile(log), (record) => records.push(record.toString('hex')));
    const whole = readLogFile(readFileSync(log));
    expect({ ...shape, records }).toEqual({ ...whole, records: whole.records.map((one) => one.toString('hex')) });
    return shape;
  };
  const { lastAt, ...damage } = compared();
  expect(lastAt).toBeGreaterThan(64 << 10);
  expect(damage).toEqual({ gaps: [], tail: undefined });
  flip(log, 40_000);
  truncateSync(log, lastAt + 20);
  expect(compared()).toMatchObject({ gaps: [expect.closeTo(40_000, -4)], tail: lastAt });
});

test('a manifest that looked torn while another broker wrote it is not cut once that one has stopped', async () => {
  const driver = await closedWith(['a']);
  await driver.open();
  await driver.close();
  const manifest = fileIn(driver.path, 'index', /MANIFEST/);
  // An edit that sets the previous log to 0, as all do.
  const edit = Buffer.of(0, 0, 0, 0, 2, 0, 1, 9, 0);
  edit.writeUInt32LE(masked(castagnoli(edit, 6, edit.length)));
  const whole = Buffer.concat([readFileSync(manifest), edit]);
  writeFileSync(manifest, whole.subarray(0, -1));
  const isLocked = vi.spyOn(IndexDb, 'isLocked').mockImplementation(async () => {
    writeFileSync(manifest, whole);
    return false;
  });
  onTestFinished(() => isLocked.mockRestore());
  await preflight(driver.path);
  expect(readFileSync(manifest)).toEqual(whole);
});
