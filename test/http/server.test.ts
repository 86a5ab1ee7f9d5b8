import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished, vi } from 'vitest';
import { createHttpServer, type HttpOptions } from '../../src/http/server.ts';
import { listen } from '../../src/listen.ts';
import { startBroker } from '../support/broker.ts';

const host = '127.0.0.1';

async function start(options: Partial<HttpOptions> = {}) {
  const log = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const { server, clock } = await startBroker();
  const http = await createHttpServer({ broker: server.broker, clock, log, ready: () => undefined, ...options });
  onTestFinished(() => http.close());
  const port = await listen(http.server, { host, port: 0, what: 'http' });
  const request = async (path: string, init?: RequestInit) => {
    const response = await fetch(`http://${host}:${port}${path}`, init);
    return { status: response.status, type: response.headers.get('content-type'), body: await response.json() };
  };
  const send = async (bytes: string): Promise<Socket> => {
    const socket = connect(port, host);
    socket.write(bytes);
    await once(http.server, 'connection');
    return socket;
  };
  return { http, log, clock, request, send };
}

function problem(status: number, code: string, detail: unknown = expect.any(String)) {
  const body = { type: 'about:blank', title: expect.any(String), status, code, detail };
  return { status, type: 'application/problem+json; charset=utf-8', body };
}

it('is healthy throughout, and ready only when the broker says so', async () => {
  let reason: string | undefined = 'starting';
  const { request } = await start({ ready: () => reason });
  expect(await request('/healthz')).toMatchObject({ status: 200, body: { status: 'ok' } });
  expect(await request('/readyz')).toEqual(problem(503, 'not-ready', 'starting'));
  reason = undefined;
  expect(await request('/readyz')).toMatchObject({ status: 200, body: { status: 'ok' } });
});

it('answers a wrong request with a problem', async () => {
  const { request, log } = await start();
  const post = { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{' };
  expect(await request('/nothing')).toEqual(problem(404, 'not-found', 'there is no route GET /nothing'));
  expect(await request('/%zz')).toEqual(problem(400, 'bad-request'));
  expect(await request('/healthz', post)).toEqual(problem(404, 'not-found', 'there is no route POST /healthz'));
  expect(log.error).not.toHaveBeenCalled();
});

it('does not quote a request that is not JSON', async () => {
  const { request } = await start();
  const headers = { authorization: `Basic ${btoa('guest:guest')}`, 'content-type': 'application/json' };
  const answer = await request('/v1/users/ann', { method: 'PUT', headers, body: '{"password": hunter2}' });
  expect(answer).toEqual(problem(400, 'bad-request', expect.stringMatching(/^the request is not JSON(?!.*hunter)/)));
});

it('logs its own failure and keeps the cause from the client', async () => {
  const err = new Error('private');
  const { request, log } = await start({
    ready: () => {
      throw err;
    },
  });
  expect(await request('/readyz')).toEqual(problem(500, 'internal', expect.not.stringContaining('private')));
  expect(log.error).toHaveBeenCalledWith({ err }, 'HTTP request failed');
});

it.each([
  ['an AMQP client', 'AMQP\0\0\x09\x01', /^HTTP\/1.1 400 .*"code":"bad-request"/s],
  ['huge headers', `GET / HTTP/1.1\r\nX: ${'x'.repeat(17_000)}\r\n\r\n`, /^HTTP\/1.1 431 .*"code":"limit-exceeded"/s],
  ['a URL that is not encoded', 'GET /v1/messages?queue=订单 HTTP/1.1\r\n\r\n', /^HTTP\/1.1 400 .*percent-encoded/s],
])('answers %s and hangs up', async (_what, bytes, expected) => {
  const { send } = await start();
  expect(await text(await send(bytes))).toMatch(expected);
});

it.each(['', 'GET /healthz HTTP/1.1\r\n'])('drops a client that falls silent after %j', async (bytes) => {
  const { send } = await start({ headersTimeoutMs: 100 });
  expect(await text(await send(bytes))).toMatch(/^HTTP\/1.1 408 .*"code":"timeout"/s);
});

it('times out a connection from another port, while it has none of its own', async () => {
  const { server, clock, log } = await startBroker();
  const http = await createHttpServer({
    broker: server.broker,
    clock,
    log,
    ready: () => undefined,
    headersTimeoutMs: 100,
  });
  const other = createServer(http.accept);
  onTestFinished(() => http.close().then(() => void other.close()));
  const port = await listen(other, { host, port: 0, what: 'https' });
  expect(await text(connect(port, host))).toMatch(/^HTTP\/1.1 408/);
});

it('closes without waiting for idle or stuck connections', async () => {
  const { http, send } = await start({ headersTimeoutMs: 29_000 });
  const idle = await send('GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n');
  await once(idle, 'data');
  const stuck = await send(
    'POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/plain\r\nContent-Length: 9\r\n\r\nhalf',
  );
  await once(http.server, 'request');
  const hungUp = [idle, stuck].map((socket) => once(socket.resume(), 'close'));
  await http.close();
  await Promise.all(hungUp);
  expect(http.server.listening).toBe(false);
}, 10_000);

it('lets a long poll outlast the time that a request has to arrive', async () => {
  const { clock, request, send } = await start({ headersTimeoutMs: 100 });
  const headers = { authorization: `Basic ${btoa('guest:guest')}`, 'content-type': 'application/json' };
  await request('/v1/queues/q', { method: 'PUT', headers });
  const after = vi.spyOn(clock, 'after');
  const poll = request('/v1/queues/q/receive', { method: 'POST', headers, body: '{"wait":"60s"}' });
  await vi.waitFor(() => expect(after).toHaveBeenCalledWith(60_000, expect.anything()), 10_000);
  // A connection that came later has timed out.
  expect(await text(await send(''))).toMatch(/^HTTP\/1.1 408/);
  clock.advance(60_000);
  expect(await poll).toMatchObject({ status: 200, body: { messages: [] } });
});
