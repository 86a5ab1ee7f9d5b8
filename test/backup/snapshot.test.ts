import { readdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { checkArchive, writeArchive } from '../../src/backup/archive.ts';
import { FrameWriter, MAGIC } from '../../src/backup/frames.ts';
import { restore } from '../../src/backup/restore.ts';
import { open } from '../store/every-record.ts';
import { ALL, bodies, content, driveLevelStore, ready } from '../store/harness.ts';
import { range } from '../support/client.ts';
import { temporaryDirectory } from '../support/process.ts';

const ORIGIN = { takenAt: '2030-01-01T00:00:00.000Z', vhosts: ['/'], vhostsLeftOut: [] };
const chunksOf = (snapshot) =>
  Readable.from(writeArchive(snapshot, ORIGIN))
    .toArray()
    .finally(() => snapshot.close());
const check = (chunks) => checkArchive(Readable.from(chunks));
const filesOf = ({ path }) => readdirSync(join(path, 'bodies'));

function add(driver, texts, queueOf = () => 'q') {
  const contents = texts.map(content);
  return driver.commit({ contents, added: contents.map((c, n) => ready(c, queueOf(n))) });
}

async function drainAndTidy(driver, queue) {
  await driver.step({ queues: { [queue]: ALL } }, (view) => ({ removed: view.queue(queue).heads.map((h) => h.entry) }));
  while (await driver.store.janitor.runOnce());
}

async function restored(chunks, { log }) {
  const data = await temporaryDirectory();
  await restore({ read: () => Readable.from(chunks), data, replace: false, log });
  return open({ settings: { data } });
}

test('a snapshot keeps what is drained, rewritten and deleted before it is read, and then gives the space back', async () => {
  const driver = await driveLevelStore({ segmentBytes: 64 << 10 });
  const texts = range(64).map((n) => n.padEnd(1024, '.'));
  for (let batch = 0; batch < 4; batch++) await add(driver, texts, (n) => (n % 16 ? (n % 4 ? 'a' : 'b') : 'c'));
  await drainAndTidy(driver, 'a');
  const [files, b, c] = [filesOf(driver), bodies(await driver.heads('b')), bodies(await driver.heads('c'))];
  expect(files[0]).toMatch(/\.1\.log$/);

  const snapshot = await driver.store.snapshot();
  await add(driver, texts, () => 'b');
  await drainAndTidy(driver, 'b');
  await drainAndTidy(driver, 'c');
  expect(filesOf(driver).filter((name) => name.endsWith('.1.log'))).toEqual(files);
  expect(filesOf(driver).filter((name) => name.endsWith('.0.log'))).toEqual([]);
  const copy = await restored(await chunksOf(snapshot), driver);
  expect(filesOf(driver)).toEqual([]);
  expect([bodies(await copy.heads('b')), bodies(await copy.heads('c'))]).toEqual([b, c]);
  expect([b.length, c.length, (await copy.heads('a')).length]).toEqual([48, 16, 0]);
});

test('a snapshot has the bodies that are not yet in their file, and none that came later', async () => {
  const driver = await driveLevelStore();
  for (const text of range(5)) await add(driver, [text]);
  const snapshot = await driver.store.snapshot();
  await add(driver, ['later'.repeat(10_000)]);
  const chunks = await chunksOf(snapshot);
  expect(Buffer.concat(chunks).includes('later')).toBe(false);
  const copy = await restored(chunks, driver);
  await add(copy, ['new']);
  await copy.reopen();
  expect(bodies(await copy.heads('q'))).toEqual([...range(5), 'new']);
});

test('a body file that has been cut short fails the backup', async () => {
  const driver = await driveLevelStore();
  await add(driver, ['body']);
  truncateSync(join(driver.path, 'bodies', filesOf(driver)[0]), 5);
  await expect(chunksOf(await driver.store.snapshot())).rejects.toThrow(/corrupt: bodies.* has been cut short/);
});

test('every flipped bit, cut, and lost, repeated or added frame is noticed', async () => {
  const driver = await driveLevelStore();
  await add(driver, ['body']);
  const chunks = await chunksOf(await driver.store.snapshot());
  const whole = Buffer.concat(chunks);
  const byteByByte = Array.from(whole, (byte) => Buffer.of(byte));
  expect(await check(byteByByte)).toMatchObject({ ...ORIGIN, bytes: whole.length, counts: { ready: 1 } });

  const codeOf = (some) => check(some).catch(({ code }) => code);
  for (let at = 0; at < whole.length; at++) {
    const flipped = Buffer.from(whole);
    flipped[at] ^= 1 << (at % 8);
    expect([await codeOf([flipped]), await codeOf([whole.subarray(0, at)])], `at ${at}`).toEqual(
      at < MAGIC.length ? ['not-a-backup', 'not-a-backup'] : ['backup-damaged', 'backup-incomplete'],
    );
  }
  for (const at of [1, 2, 3]) {
    expect(await codeOf(chunks.toSpliced(at, 1))).toBe('backup-damaged');
    expect(await codeOf(chunks.toSpliced(at, 0, chunks[at]))).toBe('backup-damaged');
  }
  expect(await codeOf([whole, whole])).toBe('backup-damaged');
});

test.each([
  { format: 2, storeFormat: 1 },
  { format: 1, storeFormat: 2 },
])('a newer format is refused: %o', async (formats) => {
  const header = new FrameWriter().frame('H', (to) => to.text(JSON.stringify({ ...formats, version: '9.0.0' })));
  await expect(check([MAGIC, header])).rejects.toThrow(/Tarry 9.0.0 made this backup.*upgrade Tarry/);
});

test('a restore that fails while it writes leaves the old store as it was', async () => {
  const driver = await driveLevelStore();
  const { path: data, log } = driver;
  await add(driver, ['early']);
  const chunks = await chunksOf(await driver.store.snapshot());
  await add(driver, ['late']);
  await driver.close();
  const read = (purpose) => Readable.from(purpose === 'checking' ? chunks : chunks.slice(0, -1));
  await expect(restore({ read, data, replace: true, log })).rejects.toThrow(/cut short/);
  await driver.open();
  expect(bodies(await driver.heads('q'))).toEqual(['early', 'late']);
});
