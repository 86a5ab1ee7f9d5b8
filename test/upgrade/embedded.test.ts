import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { FrameReader, FrameWriter, MAGIC } from '../../src/backup/frames.ts';
import { FORMAT_VERSION } from '../../src/store/level/directory.ts';
import { startCli } from '../cli/run.ts';
import { expectToCarryOn, open, serve } from '../store/every-record.ts';
import { filesOf } from '../store/level/files.ts';
import { temporaryDirectory } from '../support/process.ts';
import { FIXTURES, LAST_MEMO, leftIn, unpackEmbedded, versions } from './fixtures.ts';

const run = (...args) => startCli(args).ended;
const tooNew = { code: 1, stderr: expect.stringContaining('upgrade Tarry') };

describe.each(versions())('what %s wrote', (version) => {
  test('is a sound store, on which a broker carries on', async () => {
    const settings = { data: await unpackEmbedded(version) };
    expect(await run('verify', settings.data)).toMatchObject({ code: 0 });
    const driver = await open({ settings });
    expect(await driver.store.pageMemos({ prefix: LAST_MEMO.name, after: undefined, limit: 9 })).toMatchObject([
      LAST_MEMO,
    ]);
    await driver.close();
    await expectToCarryOn({ settings }, leftIn(version, 'embedded'));
  });

  test('is a backup that can be restored', async () => {
    const data = join(await temporaryDirectory(), 'data');
    expect(await run('restore', join(FIXTURES, version, 'backup.tarry'), '--data', data)).toMatchObject({ code: 0 });
    await expectToCarryOn({ settings: { data } }, leftIn(version, 'embedded'));
  });
});

test('the present format has a fixture', async () => {
  const formatOf = async (version) =>
    JSON.parse(readFileSync(join(await unpackEmbedded(version), 'tarry.json'))).format;
  expect(await Promise.all(versions().map(formatOf))).toContain(FORMAT_VERSION);
});

test('a store of a newer format is refused by all that opens one, and no byte of it changes', async () => {
  const [data, other] = [await unpackEmbedded(versions()[0]), await temporaryDirectory()];
  writeFileSync(join(data, 'tarry.json'), JSON.stringify({ format: FORMAT_VERSION + 1 }));
  const before = filesOf(data);
  await expect(serve({ settings: { data } })).rejects.toThrow(/upgrade Tarry/);
  expect(await run('verify', data)).toMatchObject(tooNew);
  expect(await run('repair', data, '--to', other)).toMatchObject(tooNew);
  expect(await run('migrate', '--from', data, '--to', other)).toMatchObject(tooNew);
  expect(await run('migrate', '--from', await unpackEmbedded(versions()[0]), '--to', data)).toMatchObject(tooNew);
  expect(filesOf(data)).toEqual(before);
});

test.for(['format', 'storeFormat'])('a backup of a newer %s replaces nothing', async (format) => {
  const frames = new FrameReader(
    (async function* () {
      yield readFileSync(join(FIXTURES, versions()[0], 'backup.tarry'));
    })(),
  );
  await frames.begin();
  const header = { ...JSON.parse((await frames.next()).payload), [format]: 1000 };
  const [data, file] = [await unpackEmbedded(versions()[0]), join(await temporaryDirectory(), 'newer.tarry')];
  writeFileSync(file, Buffer.concat([MAGIC, new FrameWriter().frame('H', (to) => to.text(JSON.stringify(header)))]));
  const before = filesOf(data);
  expect(await run('restore', file, '--data', data, '--replace')).toMatchObject(tooNew);
  expect(filesOf(data)).toEqual(before);
});
