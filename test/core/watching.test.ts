import { expect, onTestFinished, test } from 'vitest';
import { Broker } from '../../src/core/broker.ts';
import { watchForMistakes } from '../../src/core/doctor/watch.ts';
import { recordHistory } from '../../src/core/history/recorder.ts';
import { ManualClock } from '../../src/core/manual-clock.ts';
import { LevelStore } from '../../src/store/level/level-store.ts';
import { timed } from '../control/setup.ts';
import { HOUR, MINUTE, START } from '../support/broker.ts';
import { range } from '../support/client.ts';
import { recordingLog } from '../support/log.ts';
import { temporaryDirectory } from '../support/process.ts';

/** The core alone, on a store that keeps a clock of its own, as a database does. */
async function startCore({ path, aheadMs = 0, onJoin }) {
  const log = recordingLog();
  const open = () => LevelStore.open({ path, clock: new ManualClock(START), log });
  const broker = await Broker.start({
    stores: [{ vhosts: ['/'], open }],
    clock: new ManualClock(START + aheadMs),
    log,
    delayLevelsMs: [],
    onJoin: (services) => onJoin(services, log),
  });
  let stopped;
  const stop = () => (stopped ??= broker.stop());
  onTestFinished(stop);
  return { broker, log, stop, session: broker.openSession(broker.internalLogin('test'), '/') };
}

test("a node whose clock differs from the store's is named", async () => {
  const path = await temporaryDirectory();
  const { broker, log, session } = await startCore({ path, aheadMs: -2 * MINUTE, onJoin: watchForMistakes });
  for (const key of ['a', 'b']) await session.control.schedule([timed('q', key, HOUR)]);
  const { node } = broker.storeOf('/');
  expect(await session.doctor.advisories()).toMatchObject([
    {
      code: 'node-clock-off',
      subject: { kind: 'node', name: node },
      explanation: expect.stringContaining('2m behind'),
    },
    { code: 'queue-missing' },
  ]);
  expect(log.lines.filter(({ advisory }) => advisory)).toMatchObject([{ advisory: 'node-clock-off', node }]);
});

test('a clean stop writes the history of the last step', async () => {
  const options = { path: await temporaryDirectory(), onJoin: recordHistory };
  const { session, stop } = await startCore(options);
  await session.admin.setTracing({ on: true });
  await Promise.all([session.control.schedule([timed('q', 'k', HOUR)]), stop()]);
  const { history } = (await startCore(options)).session;
  expect((await history.trace('k')).messages).toMatchObject([{ events: [{ type: 'scheduled' }] }]);
});

test('history that falls too far behind is given up, says so, and goes on', async () => {
  const path = await temporaryDirectory();
  const { broker, log, session } = await startCore({ path, onJoin: recordHistory });
  await session.admin.setTracing({ on: true });
  const [{ engine }] = broker.services;
  const reports = [];
  engine.onStep.add((report) => reports.push(report));
  await session.control.schedule([timed('q', 'first', HOUR)]);
  await broker.idle();

  // The same step again and again, faster than any store could write it.
  const report = reports.find(({ happenings }) => happenings.length > 0);
  const burst = { ...report, happenings: range(25_000).map(() => report.happenings[0]) };
  const [record] = engine.onStep;
  for (const _ of range(6)) record(burst);
  await broker.idle();
  expect(log.lines.filter(({ level }) => level === 'warn')).toMatchObject([{ events: 50_000 }]);
  await session.control.schedule([timed('q', 'second', HOUR)]);
  expect((await session.history.trace('second')).messages).toHaveLength(1);
});
