import { once } from 'node:events';
import { expect, it, vi } from 'vitest';
import { rawPost, refusal, startApi } from './api.ts';

it('asks for a login, and says what kind', async () => {
  const api = await startApi();
  for (const [authorization, detail] of [
    ['', /log in/],
    ['Basic !!!', /log in/],
    [`Basic ${btoa('guest:wrong')}`, /wrong user name or password/],
    ['Bearer abc', /token is wrong, revoked or expired/],
  ]) {
    const answer = await api.call('POST', '/v1/messages', { queue: 'q' }, { headers: { authorization } });
    expect(answer).toMatchObject(refusal(401, 'unauthorized', undefined, detail));
    expect(answer.headers.get('www-authenticate')).toMatch(/^Basic /);
  }
  expect(await api.get('/v1/messages/count')).toEqual({ count: 0 });
});

it('takes where a client is from its socket alone', async () => {
  const api = await startApi();
  const answer = await api.call('GET', '/v1/stats', undefined, { headers: { 'x-forwarded-for': '192.0.2.1' } });
  expect(answer.status).toBe(200);
});

it("refuses requests that another site's page made a browser send", async () => {
  const api = await startApi();
  const from = (site) => api.call('PUT', '/v1/queues/q', undefined, { headers: { 'sec-fetch-site': site } });
  expect(await from('cross-site')).toMatchObject(refusal(403, 'access-refused'));
  expect(await from('same-site')).toMatchObject(refusal(403, 'access-refused'));
  expect(await api.get('/v1/queues')).toEqual({ queues: [] });
  expect(await from('same-origin')).toMatchObject({ status: 200 });
});

it('refuses a purge from another origin in a browser that sends no Sec-Fetch-Site', async () => {
  const api = await startApi();
  await api.call('PUT', '/v1/queues/q');
  await api.send({ queue: 'q' });
  const purge = (origin, headers) =>
    api.call('POST', '/v1/queues/q/purge', undefined, { headers: { origin, ...headers } });
  for (const origin of ['http://shop.example', 'http://127.0.0.1:1', 'null'])
    expect(await purge(origin)).toMatchObject(refusal(403, 'access-refused'));
  expect(await api.get('/v1/queues/q')).toMatchObject({ ready: 1 });
  expect(await purge(`http://127.0.0.1:${api.broker.server.httpPort}`)).toMatchObject({ status: 200 });
  // Behind a proxy that rewrites Host.
  expect(await purge('https://shop.example', { 'sec-fetch-site': 'same-origin' })).toMatchObject({ status: 200 });
});

it('refuses to schedule on a low disk, and goes on cancelling', async () => {
  const api = await startApi();
  await api.send({ queue: 'q', key: 'k', delay: '1h' });
  api.broker.session().gate.setPressure('disk-low');
  const answer = await api.call('POST', '/v1/messages', { queue: 'q' });
  expect(answer).toMatchObject(refusal(503, 'not-ready', undefined, /disk/));
  expect(answer.headers.get('retry-after')).toBe('1');
  await api.delete('/v1/keys/k');
});

it('holds publishers while the gate is shut, and forgets one that leaves', async () => {
  const api = await startApi();
  const { gate } = api.broker.session();
  const [wait, stopWaiting] = [vi.spyOn(gate, 'wait'), vi.spyOn(gate, 'stopWaiting')];
  gate.enter(2 ** 30);
  const staying = api.send({ queue: 'q', delay: '1h', body: 'stays' });
  const leaving = await api.socket(rawPost('/v1/messages', '{"queue":"q","delay":"1h"}'));
  await vi.waitFor(() => expect(wait).toHaveBeenCalledTimes(2), 10_000);
  leaving.destroy();
  await vi.waitFor(() => expect(stopWaiting).toHaveBeenCalled(), 10_000);
  expect(await api.get('/v1/messages/count')).toEqual({ count: 0 });
  gate.leave(2 ** 30);
  await staying;
  expect(await api.get('/v1/messages')).toMatchObject({ messages: [{ body: 'stays' }] });
});

it('bounds the bytes of one request, and of all that are in progress', async () => {
  const api = await startApi();
  const announce = (bytes) => api.socket(rawPost('/v1/messages', '', bytes));
  const answerOn = async (socket) => String(await once(socket, 'data'));
  expect(await answerOn(await announce((100 << 20) + 1))).toMatch(/^HTTP\/1.1 413 .*104857600 bytes/s);

  const sockets = [await announce(100 << 20), await announce(100 << 20), await announce(100 << 20)];
  expect(await Promise.race(sockets.map(answerOn))).toMatch(/^HTTP\/1.1 503 .*"not-ready".*268435456 bytes/s);
  await api.send({ queue: 'q' });

  for (const socket of sockets) socket.destroy();
  // A whole request goes round the server after it has seen those sockets close.
  await api.get('/v1/stats');
  const large = await api.call('POST', '/v1/messages', Buffer.alloc(60 << 20), {
    headers: { 'content-type': 'text/plain' },
  });
  expect(large.status).toBe(415);
});
