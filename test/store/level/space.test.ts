import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ALL, bodies, content, driveLevelStore, NOW, ready, scheduled } from '../harness.ts';

const KIB = 1024;
const bytesIn = (path) => readdirSync(path).reduce((sum, name) => sum + statSync(join(path, name)).size, 0);
const body = (n) => String(n).padEnd(KIB, '.');

async function tidy({ store }) {
  for (let round = 0; await store.janitor.runOnce(); round++) expect(round).toBeLessThan(10);
}

/** 2 MiB in segments of 256 KiB. */
async function filled(entriesOf) {
  const driver = await driveLevelStore({ segmentBytes: 256 * KIB });
  for (let n = 0; n < 2048; n += 64) {
    const contents = Array.from({ length: 64 }, (_, i) => content(body(n + i)));
    await driver.commit({ contents, added: contents.flatMap((c, i) => entriesOf(c, n + i)) });
  }
  return Object.assign(driver, { bodyBytes: () => bytesIn(join(driver.path, 'bodies')) });
}

const drain = (driver, queue) =>
  driver.step({ queues: { [queue]: ALL } }, (view) => ({ removed: view.queue(queue).heads.map(({ entry }) => entry) }));

test('the bodies go when the last copy of them has gone', async () => {
  const driver = await filled((c) => [ready(c, 'a'), ready(c, 'b')]);
  await drain(driver, 'a');
  await tidy(driver);
  expect(driver.bodyBytes()).toBeGreaterThan(2048 * KIB);
  await drain(driver, 'b');
  await tidy(driver);
  expect(driver.bodyBytes()).toBe(0);
});

test('a purge gives its space back, also when a restart comes first', async () => {
  const driver = await filled((c) => [ready(c, 'q', { expiresAt: NOW + 1000 })]);
  await driver.commit({ purged: ['q'] });
  await driver.reopen();
  await tidy(driver);
  expect(driver.bodyBytes()).toBe(0);
});

test('long-lived messages do not pin their neighbours, however often a segment is rewritten', async () => {
  const driver = await filled((c, n) => {
    if (n % 100 === 0) return [scheduled(c, 'lane', NOW + 1), ready(c, 'later')];
    return [ready(c, n % 4 === 0 ? 'later' : 'now')];
  });
  await drain(driver, 'now');
  await tidy(driver);
  expect(driver.bodyBytes()).toBeLessThan(600 * KIB);
  await driver.reopen();
  await drain(driver, 'later');
  await tidy(driver);
  expect(driver.bodyBytes()).toBeLessThan(24 * KIB);

  await driver.reopen();
  driver.clock.advance(1);
  const due = await driver.due();
  expect(bodies(due)).toEqual(Array.from({ length: 21 }, (_, n) => body(100 * n)));
  await driver.commit({ removed: due.map(({ entry }) => entry) }, { due: ALL });
  await tidy(driver);
  expect(driver.bodyBytes()).toBe(0);
});

test('the index shrinks after a drain', async () => {
  const driver = await driveLevelStore();
  const contents = Array.from({ length: 40_000 }, () => content(''));
  await driver.commit({ contents, added: contents.map((c) => ready(c, 'q')) });
  expect(bytesIn(join(driver.path, 'index'))).toBeGreaterThan(1024 * KIB);
  for (let n = 0; n < 10; n++) await drain(driver, 'q');
  await tidy(driver);
  expect(bytesIn(join(driver.path, 'index'))).toBeLessThan(64 * KIB);
});
