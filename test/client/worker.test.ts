import { once } from 'node:events';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { deferred } from '../../src/core/deferred.ts';
import { HOUR, MINUTE, SECOND, START } from '../support/broker.ts';
import { behindProxy, collect, OPEN, until } from './support.ts';

const fail = () => {
  throw new Error('no');
};
const counts = (tarry, expected) => until(async () => expect(await tarry.stats()).toMatchObject(expected));
/** Waits for a retry to be scheduled at this time. */
const retryAt = (tarry, afterMs) =>
  until(async () =>
    expect(await collect(tarry.list())).toMatchObject([{ dueAt: new Date(START + afterMs).toISOString() }]),
  );

function recorder() {
  const errors = [];
  return { errors, onError: (error) => errors.push(error) };
}

describe.each(Object.entries(OPEN))('%s', (_, open) => {
  it('leases no more than it can run, and acks each', async () => {
    const { tarry } = await open();
    await tarry.scheduleBatch(Array.from({ length: 30 }, (_, n) => ({ queue: 'q', body: `${n}` })));
    const gate = deferred();
    const seen = [];
    tarry.work('q', ({ body }) => seen.push(body) && gate.promise, { concurrency: 12 });
    await until(() => expect(seen).toHaveLength(12));
    expect(await tarry.stats()).toMatchObject({ leased: 12, ready: 18 });
    gate.resolve();
    await counts(tarry, { ready: 0, leased: 0 });
    expect([seen.length, new Set(seen).size]).toEqual([30, 30]);
  });

  it("follows the queue's retry delays", async () => {
    const { tarry, advance } = await open();
    const { errors, onError } = recorder();
    await tarry.queues.declare('r', { arguments: { 'x-retry-delays': '10s 5m' } });
    await tarry.schedule({ queue: 'r' });
    tarry.work('r', fail, { onError });
    await retryAt(tarry, 10 * SECOND);
    await advance(10 * SECOND);
    await retryAt(tarry, 10 * SECOND + 5 * MINUTE);
    expect(errors).toMatchObject([{ message: 'no' }, { message: 'no' }]);
  });

  it("follows RabbitMQ's retry arguments", async () => {
    const { tarry } = await open();
    await tarry.queues.declare('r', { arguments: { 'x-delayed-retry-type': 'all', 'x-delayed-retry-min': MINUTE } });
    await tarry.schedule({ queue: 'r' });
    tarry.work('r', fail, { onError() {} });
    await retryAt(tarry, MINUTE);
  });

  it("follows a policy's retry delays, and then gives the message up", async () => {
    const { tarry, advance } = await open();
    const definition = { 'retry-delays': '10s', 'dead-letter-exchange': '', 'dead-letter-routing-key': 'q' };
    await tarry.queues.declare('r');
    await tarry.admin.policies.put('p', { pattern: '^r$', definition });
    await tarry.schedule({ queue: 'r' });
    tarry.work('r', fail, { onError() {} });
    await retryAt(tarry, 10 * SECOND);
    await advance(10 * SECOND);
    expect(await tarry.receive('q', { wait: '30s' })).toHaveLength(1);
  });

  it('backs off by itself where the queue has no delays', async () => {
    const { tarry, advance } = await open();
    await tarry.schedule({ queue: 'q' });
    tarry.work('q', fail, { onError() {} });
    await retryAt(tarry, SECOND);
    await advance(SECOND);
    await retryAt(tarry, 3 * SECOND);
  });

  it('takes its own back-off, and gives up when told to', async () => {
    const { tarry, advance } = await open();
    await tarry.queues.declare('r', { arguments: { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': 'q' } });
    await tarry.schedule({ queue: 'r', body: 'doomed' });
    tarry.work('r', fail, { retryDelay: () => '1h', giveUp: ({ attempt }) => attempt === 2, onError() {} });
    await retryAt(tarry, HOUR);
    await advance(HOUR);
    expect(await tarry.receive('q', { wait: '20s' })).toMatchObject([{ body: 'doomed' }]);
  });

  it('keeps the message when its own options are at fault', async () => {
    const { tarry } = await open();
    const { errors, onError } = recorder();
    await tarry.schedule({ queue: 'q' });
    tarry.work('q', fail, { retryDelay: () => 'soon', giveUp: async () => false, onError });
    await retryAt(tarry, SECOND);
    expect(errors).toMatchObject([{ message: 'no' }, { code: 'invalid-time' }]);
    expect(() => tarry.work('q', fail, { concurrency: 0 })).toThrow('concurrency');
    expect(() => tarry.work('q', fail, { lease: '1m' })).toThrow('lease is not an option');
  });

  it('tells the handler when its lease is lost', async () => {
    const { tarry, advance } = await open();
    const { errors, onError } = recorder();
    const started = deferred();
    await tarry.schedule({ queue: 'q' });
    const handler = (message, { signal }) => {
      started.resolve({ message, signal });
      return once(signal, 'abort');
    };
    const worker = tarry.work('q', handler, { leaseMs: 900, onError });
    const { message, signal } = await started.promise;
    await tarry.ack('q', message);
    await advance(300);
    expect(await worker.stop()).toEqual({ unfinished: 0 });
    expect(signal.reason).toMatchObject({ code: 'lease-lost' });
    expect(errors).toEqual([signal.reason]);
  });

  it('stops taking messages, and lets the running handler finish', async () => {
    const { tarry } = await open();
    const gate = deferred();
    await tarry.scheduleBatch([{ queue: 'q' }, { queue: 'q' }]);
    const worker = tarry.work('q', () => gate.promise);
    await until(() => expect(tarry.stats()).resolves.toMatchObject({ leased: 1 }));
    const stopped = worker.stop();
    gate.resolve();
    expect(await stopped).toEqual({ unfinished: 0 });
    expect(await tarry.stats()).toMatchObject({ ready: 1, leased: 0 });
  });

  it('hands back what misses the deadline', async () => {
    const { tarry } = await open();
    const started = deferred();
    await tarry.schedule({ queue: 'q', body: 'slow' });
    const worker = tarry.work('q', (_, { signal }) => new Promise(() => started.resolve(signal)));
    const signal = await started.promise;
    expect(await worker.stop({ deadlineMs: 0 })).toEqual({ unfinished: 1 });
    expect(signal.reason).toMatchObject({ code: 'closed' });
    expect(await tarry.receive('q', { wait: '20s' })).toMatchObject([{ body: 'slow' }]);
  });

  it('reports a missing queue, and starts once it exists', async () => {
    const { tarry } = await open();
    const reported = deferred();
    const handled = deferred();
    tarry.work('late', handled.resolve, { onError: reported.resolve });
    expect(await reported.promise).toMatchObject({ code: 'not-found' });
    await tarry.queues.declare('late');
    await tarry.schedule({ queue: 'late', body: 'hello' });
    expect(await handled.promise).toMatchObject({ body: 'hello' });
  });
});

it('logs errors without their control characters', async () => {
  const { tarry, clock } = await OPEN.embedded();
  const logged = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  await tarry.schedule({ queue: 'q', body: '\u001b[2J' });
  tarry.work('q', ({ body }) => Promise.reject(new Error(body)));
  await clock.advance(0);
  expect(logged.mock.calls).toEqual([[expect.stringContaining("worker on 'q': Error: \\u001b[2J\n    at ")]]);
});

it('outlasts a restart of the broker', async () => {
  const { broker, tarry, requests } = await behindProxy();
  const seen = [];
  await tarry.schedule({ queue: 'q', delay: '1m', body: 'after' });
  tarry.work('q', ({ body }) => seen.push(body), { onError() {} });
  await until(() => expect(requests.at(-1).path).toContain('receive'));
  await broker.restart({ downMs: MINUTE });
  await until(() => expect(seen).toEqual(['after']));
  await counts(tarry, { scheduled: 0, ready: 0, leased: 0 });
});

it('gives a lease up when it cannot reach the broker to renew it', async () => {
  const { tarry, link } = await behindProxy({ retries: 0 });
  const lost = deferred();
  await tarry.schedule({ queue: 'q' });
  const handler = async (_, { signal }) => {
    link.down = true;
    await once(signal, 'abort');
    lost.resolve(signal.reason);
  };
  tarry.work('q', handler, { leaseMs: 100, onError() {} });
  expect(await lost.promise).toMatchObject({ code: 'lease-lost' });
});
