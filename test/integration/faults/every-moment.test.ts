/* Power cuts where random ones seldom fall: a short run is recorded, and then cut after each of its calls in turn. */
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { spawnTarry } from '../../../bench/servers/tarry.ts';
import { Disk } from '../../../faults/disk/disk.ts';
import { seededRandom } from '../../../faults/random.ts';
import { totalsOf } from '../../../src/backup/archive.ts';
import { systemClock } from '../../../src/core/clock.ts';
import { PAYLOAD_BYTES_MAX as LARGE } from '../../../src/store/level/journal.ts';
import { LevelStore } from '../../../src/store/level/level-store.ts';
import { refusalOf } from '../../process/refusal.ts';
import { numbered, openPublisher, publishConfirmed } from '../../process/traffic.ts';
import { startTarry, temporaryDirectory } from '../../support/process.ts';
import { message } from '../../support/raw-client.ts';

const log = { debug() {}, info() {}, warn() {}, error() {} };

async function readyIn(path) {
  const store = await LevelStore.open({ path, clock: systemClock, log });
  return totalsOf(await store.counts().finally(() => store.close())).ready;
}

/** The messages that each cut leaves in `data`, or why the store does not open. */
async function* cutsOf(disk, data) {
  const random = seededRandom(1);
  const copy = await temporaryDirectory();
  let dropped = 0;
  for (const { event, leave } of disk.moments()) {
    const cut = (fate) => {
      leave(copy, fate);
      return readyIn(join(copy, data)).catch((error) => error.message);
    };
    // Only a sync changes what is left when all else is dropped.
    if (event.kind === 'synced') dropped = await cut({ unsynced: 'dropped' });
    yield { at: event.at, unsynced: 'dropped', found: dropped };
    // The pages of a new journal are all alike.
    if (event.kind === 'wrote' && event.number > 0 && event.bytes.every((byte) => byte === 0)) continue;
    yield { at: event.at, unsynced: 'torn', found: await cut({ unsynced: 'torn', random }) };
  }
}

test('no cut in a first start, a publish or a recovery keeps the store shut, or loses a confirm', () =>
  Disk.with(async (disk) => {
    const options = { data: join(disk.root, 'new/data'), env: disk.env };
    // It dies between making its directories and syncing them.
    disk.plan({ calls: ['sync'], haltAfterMs: 0 });
    await spawnTarry(options).exited;
    disk.plan();

    const confirmedAt = [];
    for (const _ of ['first start', 'recovery']) {
      const tarry = await startTarry(options);
      const publisher = await openPublisher(tarry.amqpPort);
      for (const bytes of [16, LARGE, 2000]) {
        publisher.write(message(1, 'q', numbered(confirmedAt.length, bytes)));
        await publisher.expect('basic.ack');
        confirmedAt.push(disk.now);
      }
      disk.plan({ calls: ['write'], haltAfterMs: 0 });
      publisher.write(message(1, 'q', 'never written'));
      await tarry.exited;
      disk.plan();
    }

    const [wrong, counts] = [[], new Set()];
    for await (const cut of cutsOf(disk, 'new/data')) {
      const confirmed = confirmedAt.filter((at) => at <= cut.at).length;
      if (cut.found !== confirmed && cut.found !== confirmed + 1) wrong.push({ ...cut, confirmed });
      counts.add(cut.found);
    }
    expect(wrong).toEqual([]);
    expect([...counts]).toEqual([0, 1, 2, 3, 4, 5, 6]);
  }));

// The first to open and read it is the broker's own check, and the second LevelDB.
test.for([
  ['open', 1, 'EMFILE'],
  ['read', 2, 'EIO'],
])('a start in which LevelDB fails to %s its log loses nothing', ([call, skip, fail]) =>
  Disk.with(async (disk) => {
    const options = { data: join(disk.root, 'data'), env: disk.env };
    const tarry = await startTarry(options);
    const make = (index) => message(1, 'q', numbered(index, LARGE));
    await publishConfirmed(await openPublisher(tarry.amqpPort), make, { count: 5, window: 1 });
    await tarry.kill();

    disk.plan({ calls: [call], part: 'index/000003.log', skip, fail, times: 1 });
    expect(await refusalOf(options)).toMatch(/LevelDB failed to read its log/);
    expect(await readyIn(options.data)).toBe(5);
  }),
);
