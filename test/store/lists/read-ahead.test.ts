import { expect, onTestFinished, test, vi } from 'vitest';
import { BodyLog } from '../../../src/store/level/body-log.ts';
import { content, driveLevelStore, NOW, scheduled } from '../harness.ts';

const HOUR = 3_600_000;

async function start() {
  const driver = await driveLevelStore();
  const read = vi.spyOn(BodyLog.prototype, 'readAhead');
  onTestFinished(() => read.mockRestore());
  return {
    driver,
    async schedule(count, lane, dueAt) {
      const contents = Array.from({ length: count }, (_, n) => content(String(n)));
      await driver.commit({ contents, added: contents.map((c) => scheduled(c, lane, dueAt)) });
      return contents.map(({ ref }) => ref.address);
    },
    /** The addresses that are read meanwhile. */
    async pass(durationMs) {
      read.mockClear();
      driver.clock.advance(durationMs);
      await driver.store.readAhead.idle();
      return read.mock.calls.flatMap(([refs]) => refs.map(({ address }) => address)).sort((a, b) => a - b);
    },
  };
}

test('contents are read once, ten seconds before they are due, also after a restart', async () => {
  const { driver, schedule, pass } = await start();
  const burst = [...(await schedule(1300, 'a', NOW + HOUR)), ...(await schedule(2, 'b', NOW + HOUR))];
  const later = await schedule(3, 'a', NOW + 2 * HOUR);
  await driver.reopen();
  expect(await pass(HOUR - 10_001)).toEqual([]);
  expect(await pass(1)).toEqual(burst);
  expect(await pass(HOUR - 1)).toEqual([]);
  expect(await pass(1)).toEqual(later);
});

test('short delays, which were written a moment ago, are not read again and again', async () => {
  const { driver, schedule, pass } = await start();
  await schedule(1, 'a', NOW + 3000);
  await pass(0);
  for (let turn = 0; turn < 6; turn++) {
    await schedule(5, 'a', driver.clock.now() + 3000);
    expect(await pass(1000)).toEqual([]);
  }
});
