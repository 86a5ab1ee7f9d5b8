import { expect, onTestFinished, test, vi } from 'vitest';
import { Broker } from '../../src/core/broker.ts';
import { deferred } from '../../src/core/deferred.ts';
import { ManualClock } from '../../src/core/manual-clock.ts';
import { newContent } from '../../src/core/message/content.ts';
import { Properties } from '../../src/core/message/properties.ts';
import { LevelStore } from '../../src/store/level/level-store.ts';
import { recordingLog } from '../support/log.ts';
import { temporaryDirectory } from '../support/process.ts';

test('when the store fails with the gate full, those who wait at it are let in to be told', async () => {
  const [clock, log] = [new ManualClock(), recordingLog()];
  const store = await LevelStore.open({ path: await temporaryDirectory(), clock, log });
  const broker = await Broker.start({
    stores: [{ vhosts: ['/'], open: async () => store }],
    clock,
    log,
    delayLevelsMs: [],
  });
  onTestFinished(() => broker.stop());
  const { engine } = broker.servicesOf('/');
  const { rights } = broker.openSession(broker.internalLogin('guest'), '/');
  vi.spyOn(store, 'step').mockRejectedValue(new Error('the disk is gone'));

  const told = deferred();
  const content = newContent({
    exchange: '',
    routingKey: 'q',
    properties: Properties.of({}),
    body: Buffer.alloc(16 << 20),
  });
  const sender = { published: (_request, outcome) => told.resolve(outcome) };
  for (let n = 0; n < 2; n++) engine.submit({ kind: 'publish', rights, content, mandatory: false, sender });
  expect(engine.gate.open).toBe(false);
  await new Promise((resolve) => engine.gate.wait(resolve));
  expect((await told.promise).message).toMatch(/the disk is gone/);
  expect(engine.gate.open).toBe(true);
});
