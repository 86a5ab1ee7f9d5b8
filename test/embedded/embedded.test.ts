import { execFile } from 'node:child_process';
import { readdir } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { promisify } from 'node:util';
import { expect, it, onTestFinished, vi } from 'vitest';
import { deferred } from '../../src/core/deferred.ts';
import { ManualClock, openEmbedded } from '../../src/embedded/index.ts';
import { closedAfterTest, OPEN } from '../client/support.ts';
import { ROOT } from '../project/tree.ts';
import { DAY, HOUR, MINUTE, START } from '../support/broker.ts';
import { temporaryDirectory } from '../support/process.ts';

const deadLetterTo = (queue) => ({ 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': queue });

it('plays a delay, a TTL and retries in one advance, each at its own time', async () => {
  const { tarry, clock } = await OPEN.embedded();
  await tarry.queues.declare('waiting', { arguments: { 'x-message-ttl': 5 * MINUTE, ...deadLetterTo('work') } });
  await tarry.queues.declare('work', { arguments: { 'x-retry-delays': '1m 10m', ...deadLetterTo('q') } });
  const minutes = [];
  const handler = async () => {
    await nextTurn();
    minutes.push((clock.now() - START) / MINUTE);
    throw new Error('no');
  };
  tarry.work('work', handler, { onError() {} });
  await tarry.schedule({ queue: 'waiting', delay: '10m', body: 'chain' });
  await clock.advance('30m');
  expect(minutes).toEqual([15, 16, 26]);
  expect(clock.now()).toBe(START + 30 * MINUTE);
  expect(await tarry.receive('q')).toMatchObject([{ body: 'chain' }]);
});

it('has handled a burst, and what its handlers scheduled, when a long advance ends', async () => {
  const { tarry, clock } = await OPEN.embedded();
  const days = [];
  const handler = async ({ body }) => {
    days.push((clock.now() - START) / DAY);
    if (body === 'again') await tarry.schedule({ queue: 'q', delay: '1000d' });
  };
  tarry.work('q', handler, { concurrency: 7 });
  await tarry.scheduleBatch(Array(50).fill({ queue: 'q', delay: '1d', body: 'again' }));
  await clock.advanceTo(new Date(START + 1001 * DAY));
  expect(days).toEqual([...Array(50).fill(1), ...Array(50).fill(1001)]);
  expect(await tarry.stats()).toMatchObject({ scheduled: 0, ready: 0, leased: 0 });
});

it('renews the lease of a handler that runs while time passes', async () => {
  const { tarry, clock } = await OPEN.embedded();
  const gate = deferred();
  const signals = [];
  tarry.work('q', (_, { signal }) => signals.push(signal) && gate.promise, { concurrency: 2 });
  await tarry.schedule({ queue: 'q' });
  await clock.advance('5m', { waitForHandlers: false });
  gate.resolve();
  await clock.advance(0);
  expect(signals.map(({ aborted }) => aborted)).toEqual([false]);
  expect(await tarry.stats()).toMatchObject({ ready: 0, leased: 0 });
});

it('names a handler that keeps the clock from moving', async () => {
  const { tarry, clock } = await OPEN.embedded();
  tarry.work('q', () => new Promise(() => {}));
  await tarry.schedule({ queue: 'q' });
  await clock.advance(0, { waitForHandlers: false });
  let realMs = performance.now();
  const hurried = vi.spyOn(performance, 'now').mockImplementation(() => (realMs += 1000));
  onTestFinished(() => hurried.mockRestore());
  await expect(clock.advance('1h')).rejects.toMatchObject({ code: 'timeout', message: expect.stringContaining('"q"') });
  expect(clock.now()).toBe(START);
});

it('adds up advances that overlap, and refuses a time that makes no sense', async () => {
  const clock = new ManualClock('2030-01-01T08:00:00+08:00');
  await Promise.all([clock.advance('1h'), clock.advance(HOUR)]);
  await expect(clock.advance('soon')).rejects.toMatchObject({ code: 'invalid-time' });
  await expect(clock.advanceTo(START)).rejects.toThrow('cannot go back');
  expect(() => new ManualClock(new Date('never'))).toThrow('start');
  expect(clock.now()).toBe(START + 2 * HOUR);
});

it('keeps its data for the next opening, and for one at a time', async () => {
  const options = { data: await temporaryDirectory(), clock: new ManualClock(START) };
  const first = closedAfterTest(await openEmbedded(options));
  await first.queues.declare('q');
  await first.schedule({ queue: 'q', delay: '1h', body: 'kept' });
  await expect(openEmbedded(options)).rejects.toMatchObject({
    field: 'data',
    message: expect.stringContaining('in use'),
  });
  await first.close();
  await options.clock.advance('2h');
  const second = closedAfterTest(await openEmbedded(options));
  expect(await second.receive('q', { wait: '10s' })).toMatchObject([{ body: 'kept' }]);
});

it.each([{ dir: 'x' }, { data: '' }, { vhosts: 'a' }, { clock: { now: Date.now } }])('refuses %o', async (options) => {
  await expect(openEmbedded(options)).rejects.toMatchObject({
    code: 'invalid-argument',
    field: Object.keys(options)[0],
  });
});

it('loads no Fastify, and leaves neither files nor timers', async () => {
  const script = `
    import { readdirSync } from 'node:fs';
    import { createRequire } from 'node:module';
    import { openEmbedded } from 'tarrymq/embedded';
    const tarry = await openEmbedded();
    await tarry.queues.declare('q');
    await tarry.scheduleBatch([{ queue: 'q', delay: '1h' }, { queue: 'q', delay: 1 }]);
    await new Promise((handled) => tarry.work('q', handled, { concurrency: 2 }));
    const directories = readdirSync(process.env.TMPDIR).length;
    await tarry.close();
    const fastify = Object.keys(createRequire(import.meta.url).cache).filter((path) => path.includes('fastify'));
    const timers = process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout');
    console.log(JSON.stringify({ directories, fastify, timers }));`;
  const TMPDIR = await temporaryDirectory();
  const options = { cwd: ROOT, env: { ...process.env, TMPDIR }, timeout: 25_000 };
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], options);
  expect(JSON.parse(stdout)).toEqual({ directories: 1, fastify: [], timers: [] });
  expect(await readdir(TMPDIR)).toEqual([]);
});
