import { expect, onTestFinished, test } from 'vitest';
import { Broker } from '../../src/core/broker.ts';
import { ManualClock } from '../../src/core/manual-clock.ts';
import { newContent } from '../../src/core/message/content.ts';
import { Properties } from '../../src/core/message/properties.ts';
import { field, Table } from '../../src/core/message/table.ts';
import { LevelStore } from '../../src/store/level/level-store.ts';
import { recordingLog } from '../support/log.ts';
import { temporaryDirectory } from '../support/process.ts';

const except = (real, changed, method) =>
  new Proxy(real, { get: (_, name) => (name === changed ? method : (real[name]?.bind?.(real) ?? real[name])) });

/** The least that a store may do: it supplies only what was asked for, and throws every other decision away. */
function grudging(store) {
  let decisions = 0;
  const step = (needs, decide) =>
    store.step(needs, (view) => {
      const asked = new Set(needs.queues.keys());
      const changes = decide(except(view, 'queue', (id) => (asked.has(id) ? view.queue(id) : undefined)));
      return changes && decisions++ % 2 === 1 ? changes : undefined;
    });
  return except(store, 'step', step);
}

test('the core asks for what it lacks, and deciding twice does nothing twice', async () => {
  const [clock, log] = [new ManualClock(), recordingLog()];
  const store = await LevelStore.open({ path: await temporaryDirectory(), clock, log });
  const broker = await Broker.start({
    stores: [{ vhosts: ['/'], open: async () => grudging(store) }],
    clock,
    log,
    delayLevelsMs: [],
  });
  onTestFinished(() => broker.stop());
  const session = broker.openSession(broker.internalLogin('guest'), '/');
  const declare = (name, args) => session.declareQueue({ name, durable: true, arguments: Table.of(args) });
  const into = (queue) => ({
    'x-dead-letter-exchange': field.text(''),
    'x-dead-letter-routing-key': field.text(queue),
  });
  await declare('first', { 'x-max-length': field.integer(2), 'x-expires': field.integer(1000), ...into('second') });
  await declare('second', { 'x-max-length': field.integer(1), ...into('third') });
  await declare('third', {});

  for (const body of 'abcde') {
    const properties = Properties.of({ headers: Table.of({ 'x-deliver-in': field.integer(5) }) });
    const content = newContent({ exchange: '', routingKey: 'first', properties, body: Buffer.from(body) });
    expect(await session.commit([{ rights: session.rights, content, mandatory: false }], [])).toEqual(['accepted']);
    clock.advance(5);
    await broker.idle();
  }

  const drain = async (queue) => {
    const got = await session.get(queue);
    return got ? got.delivery.content.body + (await drain(queue)) : '';
  };
  expect([await drain('first'), await drain('second'), await drain('third')]).toEqual(['de', 'c', 'ab']);
  clock.advance(1000);
  await broker.idle();
  await expect(session.checkQueue('first')).rejects.toThrow(/no queue 'first'/);
});
