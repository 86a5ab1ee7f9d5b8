import { appendFileSync, cpSync, readdirSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { deferred } from '../../../src/core/deferred.ts';
import { IndexDb } from '../../../src/store/level/index-db.ts';
import { bodies, content, driveLevelStore, ready } from '../harness.ts';
import { filesOf, flip } from './files.ts';

async function start() {
  const driver = await driveLevelStore();
  // Or it would commit in the midst of a copy.
  await driver.store.janitor.stop();
  const texts = [];
  return {
    driver,
    texts,
    async add(...more) {
      for (const c of more.map(content)) await driver.commit({ contents: [c], added: [ready(c, 'q')] });
      texts.push(...more);
    },
    /** A closed store with the files as they are now. */
    async crash() {
      const crashed = await driveLevelStore();
      await crashed.close();
      rmSync(crashed.path, { recursive: true });
      cpSync(driver.path, crashed.path, { recursive: true });
      return crashed;
    },
  };
}

/** Holds back the next write of the index, and resolves `reached` when it is asked for. */
function stallIndex(driver) {
  const [reached, go] = [deferred(), deferred()];
  const { write } = IndexDb.prototype;
  const spy = vi.spyOn(IndexDb.prototype, 'write').mockImplementationOnce(async function (batch) {
    reached.resolve();
    await go.promise;
    return write.call(this, batch);
  });
  onTestFinished(() => {
    go.resolve();
    spy.mockRestore();
  });
  void driver.store.pageMemos({ prefix: '', limit: 1 }).catch(() => {});
  return reached.promise;
}

async function heldBy(crashed) {
  await crashed.open();
  await crashed.reopen();
  return bodies(await crashed.heads('q'));
}

test('what only the journal has outlasts a crash, removals included', async () => {
  const { driver, add, crash } = await start();
  await add('filed', 'gone', 'noted');
  const [, gone] = await driver.heads('q');
  await driver.commit({ removed: [gone.entry] }, { queues: { q: { count: 3, bytes: 1000 } } });
  const crashed = await crash();
  const file = join(crashed.path, 'bodies', readdirSync(join(crashed.path, 'bodies'))[0]);
  expect(readFileSync(file).includes('noted')).toBe(false);
  appendFileSync(file, 'a torn write');
  expect(await heldBy(crashed)).toEqual(['filed', 'noted']);
});

test('steps become durable while a commit is stalled, and both halves are replayed in order', async () => {
  const { driver, texts, add, crash } = await start();
  // Enough to go round the file.
  await add(...Array.from({ length: 60 }, (_, n) => String(n).padEnd(10_000)));
  await driver.store.pageMemos({ prefix: '', limit: 1 });
  await add('in the stalled commit');
  await stallIndex(driver);
  await add('behind it', 'the last');
  const whole = await crash();
  expect([await heldBy(whole), whole.log.lines]).toEqual([texts, []]);

  const torn = await crash();
  flip(join(torn.path, 'journal'), 'the last');
  expect(await heldBy(torn)).toEqual(texts.slice(0, -1));
  expect(torn.log.lines).toMatchObject([
    { msg: expect.stringMatching(/^corrupt: the end of the journal is unreadable/) },
  ]);

  for (const text of ['in the stalled commit', 'behind it']) {
    const damaged = await crash();
    flip(join(damaged.path, 'journal'), text);
    await expect(damaged.open()).rejects.toThrow(/corrupt: the journal has lost a record/);
  }
});

test('a replay does not bridge a commit that the index has lost', async () => {
  const { driver, add, crash } = await start();
  await add('filed', 'noted');
  const crashed = await crash();
  await add('too large for the journal'.padEnd(50_000), 'behind it');
  cpSync(join(driver.path, 'journal'), join(crashed.path, 'journal'));
  await expect(crashed.open()).rejects.toThrow(/corrupt: the journal has lost a record/);
});

test('a replay does not hide that a file has been cut short', async () => {
  const { add, crash } = await start();
  await add('filed', 'noted');
  const crashed = await crash();
  truncateSync(join(crashed.path, 'bodies', readdirSync(join(crashed.path, 'bodies'))[0]), 5);
  const before = filesOf(crashed.path);
  await expect(crashed.open()).rejects.toThrow(/corrupt: bodies.* cut short/);
  expect(filesOf(crashed.path)).toEqual(before);
});
