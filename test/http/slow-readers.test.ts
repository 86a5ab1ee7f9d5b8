import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished, vi } from 'vitest';
import { SECOND } from '../support/broker.ts';
import { rawPost, startApi } from './api.ts';

const WAITING = rawPost('/v1/queues/q/receive', JSON.stringify({ wait: '10s' }));
const HEALTH = 'GET /healthz HTTP/1.1\r\nhost: h\r\n\r\n';
const warnings = ({ broker }) => broker.log.lines.filter((line) => JSON.stringify(line).includes('was closed'));

async function start() {
  const api = await startApi();
  await api.put('/v1/queues/q');
  return api;
}

it('serves 128 pipelined requests, each after the one before', async () => {
  const api = await start();
  const send = rawPost('/v1/messages', JSON.stringify({ queue: 'q' }));
  const last = HEALTH.replace('host', 'connection: close\r\nhost');
  const { answer } = await api.whenPolling(10 * SECOND, () => api.socket(WAITING, send, HEALTH.repeat(126), last));
  const answers = text(await answer);
  expect(await api.broker.counts()).toMatchObject({ ready: 0, leased: 0 });
  await api.broker.advance(10 * SECOND);
  const statuses = (await answers).match(/(?<=HTTP\/1.1 )\d+/g);
  expect(statuses).toEqual(['200', '201', ...Array(127).fill('200')]);
});

it('closes a connection that has more', async () => {
  const api = await start();
  const socket = await api.socket(WAITING, HEALTH.repeat(129));
  await new Promise((resolve) => socket.on('error', String).on('close', resolve).resume());
  expect(warnings(api)).toMatchObject([{ limit: 128 }]);
});

it('drops the oldest unread answers past the limit, once they have had their time', { timeout: 90_000 }, async () => {
  const api = await start();
  // Each of its bytes takes six in JSON.
  const message = { queue: 'q', bodyBase64: Buffer.alloc(9 << 20, 1).toString('base64') };
  await api.post('/v1/messages/batch', { messages: Array(4).fill(message) });
  await api.broker.idle();
  const now = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
  onTestFinished(() => now.mockRestore());
  const stopReading = async () => once(await api.socket(rawPost('/v1/queues/q/receive', '')), 'readable');
  for (let n = 0; n < 3; n++) await stopReading();
  expect(warnings(api)).toEqual([]);
  now.mockReturnValue(performance.now() + 3000);
  await stopReading();
  now.mockRestore();
  expect(warnings(api)).toMatchObject(Array(2).fill({ limit: 128 << 20 }));
  await expect.poll(() => api.broker.counts(), { timeout: 20_000 }).toMatchObject({ ready: 2, leased: 2 });
});
