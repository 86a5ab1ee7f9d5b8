import { inspect } from 'node:util';
import { expect, it } from 'vitest';
import { connect } from '../../src/client/index.ts';
import { startBroker } from '../support/broker.ts';
import { behindProxy, loseAnswer, until, urlOf } from './support.ts';

const later = { queue: 'q', delay: '1h' };
const IN_DOUBT = { code: 'connection-failed', outcomeUnknown: true, message: expect.stringContaining('unknown') };

it('schedules once, however many answers are lost', async () => {
  const { tarry, faults, requests } = await behindProxy();
  faults.push(loseAnswer, 502);
  expect(await tarry.schedule(later)).toMatchObject({ outcome: 'scheduled' });
  expect(requests).toHaveLength(3);
  faults.push(loseAnswer);
  await tarry.scheduleBatch([later, later], { import: { id: 'file', offset: 0 } });
  expect(await tarry.count()).toBe(3);
});

it('does not repeat a cancel by key, which could hit a newer message', async () => {
  const { tarry, direct, faults } = await behindProxy();
  await tarry.schedule({ ...later, key: 'k' });
  faults.push(() => direct.schedule({ ...later, key: 'k', body: 'newer' }));
  await expect(tarry.cancel({ key: 'k' })).rejects.toMatchObject(IN_DOUBT);
  expect(await tarry.get({ key: 'k' })).toMatchObject({ body: 'newer' });
});

it('repeats a cancel by id, but does not call its own success "not pending"', async () => {
  const { tarry, faults } = await behindProxy();
  const [first, second] = await tarry.scheduleBatch([later, later]);
  faults.push('lose-request');
  expect(await tarry.cancel({ id: first.id })).toBe(true);
  faults.push(loseAnswer);
  await expect(tarry.cancel({ id: second.id })).rejects.toMatchObject(IN_DOUBT);
});

it('does not call its own ack a lost lease', async () => {
  const { tarry, faults } = await behindProxy();
  await tarry.schedule({ queue: 'q' });
  const messages = await tarry.receive('q', { wait: '10s' });
  faults.push(loseAnswer);
  await expect(tarry.ack('q', messages)).rejects.toMatchObject(IN_DOUBT);
});

it('sends only once what a repeat could make worse', async () => {
  const { tarry, faults, requests } = await behindProxy();
  const calls = [
    () => tarry.reschedule({ key: 'k' }, { delay: '1h' }),
    () => tarry.release({ key: 'k' }),
    () => tarry.receive('q'),
    () => tarry.queues.purge('q'),
    () => tarry.queues.delete('q'),
    () => tarry.schedules.delete('s'),
    () => tarry.jobs.start({ action: 'cancel', filter: {} }),
  ];
  for (const call of calls) {
    faults.push('lose-request');
    await expect(call()).rejects.toMatchObject(IN_DOUBT);
  }
  expect(requests).toHaveLength(calls.length);
});

it('repeats a read as often as it is allowed, and any call that was turned away', async () => {
  const { tarry, faults, requests } = await behindProxy({ retries: 1 });
  faults.push('lose-request', 'lose-request');
  await expect(tarry.stats()).rejects.toMatchObject({ code: 'connection-failed', outcomeUnknown: false });
  expect(requests).toHaveLength(2);
  faults.push(429);
  expect(await tarry.cancel({ key: 'k' })).toBe(false);
});

it('times out, and can be aborted meanwhile', async () => {
  const { tarry, faults, port, requests } = await behindProxy();
  const controller = new AbortController();
  faults.push('hang', 'hang');
  const aborted = tarry.stats({ signal: controller.signal });
  await until(() => expect(requests).toHaveLength(1));
  controller.abort();
  await expect(aborted).rejects.toMatchObject({ name: 'AbortError' });
  const hasty = connect(urlOf(port), { timeoutMs: 50, retries: 0 });
  await expect(hasty.schedule(later)).rejects.toMatchObject({ code: 'timeout', outcomeUnknown: true });
});

it('takes no other answer for a success, and follows no redirect', async () => {
  const { tarry, faults, requests } = await behindProxy();
  for (const status of [200, 302, 404]) {
    faults.push(status);
    await expect(tarry.cancel({ key: 'k' })).rejects.toMatchObject({ code: 'bad-response', status });
  }
  expect(requests).toHaveLength(3);
});

it('names the address and the remedy, and never the password', async () => {
  const { server } = await startBroker();
  const failure = (port) =>
    connect(`http://guest:s3cret@127.0.0.1:${port}`, { retries: 0 })
      .cancel({ key: 'k' })
      .catch((error) => error);
  const errors = [await failure(server.httpPort), await failure(server.amqpPort)];
  await server.close();
  errors.push(await failure(server.amqpPort));
  expect(errors).toMatchObject([
    { code: 'unauthorized', status: 401 },
    { code: 'connection-failed', message: expect.stringContaining('not the AMQP port') },
    {
      outcomeUnknown: false,
      message: expect.stringContaining(`cannot connect to http://127.0.0.1:${server.amqpPort}`),
    },
  ]);
  expect(inspect(errors, { depth: 10 })).not.toContain('s3cret');
});

it.each([
  'amqp://u:s3cret@127.0.0.1',
  'u:s3cret@127.0.0.1',
  'http://u:1/s3cret@127.0.0.1',
  'http://u:s3cret#@127.0.0.1',
  'http://u:s3cret%@127.0.0.1',
])('refuses the URL %s without repeating it', (url) => {
  const message = expect.not.stringContaining('s3cret');
  expect(() => connect(url)).toThrow(expect.objectContaining({ code: 'invalid-argument', field: 'url', message }));
});
