import { once } from 'node:events';
import { connect } from 'node:net';
import { Compile } from 'typebox/schema';
import { expect, onTestFinished, vi } from 'vitest';
import { START, startBroker } from '../support/broker.ts';

export const LOGIN = `Basic ${btoa('guest:guest')}`;
export const iso = (afterStartMs = 0) => new Date(START + afterStartMs).toISOString();

export function refusal(status, code, field, detail = /./) {
  return { status, body: { status, code, ...(field && { field }), detail: expect.stringMatching(detail) } };
}

/** A broker, and calls to it over HTTP. Every answer is checked against the OpenAPI document that it serves. */
export async function startApi(settings = {}) {
  const broker = await startBroker(settings);
  const origin = () => `http://127.0.0.1:${broker.server.httpPort}`;
  const document = await (await fetch(`${origin()}/v1/openapi.json`)).json();

  /** A string or a buffer is sent as it is. */
  const call = async (method, path, input, { headers, ...init } = {}) => {
    const isRaw = input === undefined || typeof input === 'string' || Buffer.isBuffer(input);
    const response = await fetch(origin() + path, {
      method,
      headers: { authorization: LOGIN, 'content-type': 'application/json', ...headers },
      body: isRaw ? input : JSON.stringify(input),
      ...init,
    });
    const text = await response.text();
    const answer = { status: response.status, body: text === '' ? undefined : JSON.parse(text) };
    checkAnswer(document, method, path, answer, response.headers.get('content-type'));
    return Object.defineProperty(answer, 'headers', { value: response.headers });
  };
  const succeed = (method) => async (path, input, init) => {
    const { status, body } = await call(method, path, input, init);
    expect(status, body?.detail).toBeLessThan(300);
    return body;
  };

  const api = {
    broker,
    document,
    origin,
    call,
    get: succeed('GET'),
    put: succeed('PUT'),
    post: succeed('POST'),
    patch: succeed('PATCH'),
    delete: succeed('DELETE'),
    send: (message) => api.post('/v1/messages', message),

    async receive(queue, input) {
      await broker.idle();
      return (await api.post(`/v1/queues/${queue}/receive`, input)).messages;
    },

    /** Resolves when the poll that `begin` starts is waiting in the broker. */
    async whenPolling(waitMs, begin) {
      const after = vi.spyOn(broker.clock, 'after');
      const answer = begin();
      await vi.waitFor(() => expect(after).toHaveBeenCalledWith(waitMs, expect.anything()), 10_000);
      after.mockRestore();
      await broker.idle();
      return { answer };
    },

    /** For what fetch will not do. Nothing is read until the test reads it. */
    async socket(...requests) {
      const socket = connect(broker.server.httpPort, '127.0.0.1').on('error', () => {});
      onTestFinished(() => void socket.destroy());
      await once(socket, 'connect');
      socket.write(requests.join(''));
      return socket;
    },
  };
  return api;
}

export function rawPost(path, body, length = Buffer.byteLength(body)) {
  const head = `Host: localhost\r\nAuthorization: ${LOGIN}\r\nContent-Type: application/json\r\nContent-Length: ${length}`;
  return `POST ${path} HTTP/1.1\r\n${head}\r\n\r\n${body}`;
}

const validators = new Map();

function checkAnswer({ paths, components }, method, url, { status, body }, type) {
  const [path] = url.split('?');
  const fitting = Object.keys(paths).find((known) => new RegExp(`^${known.replace(/\{\w+\}/g, '[^/]+')}$`).test(path));
  const { operationId, responses } = (paths[path] ?? paths[fitting])?.[method.toLowerCase()] ?? paths['/v1/stats'].get;
  const { content } = status < 400 ? responses[status] : responses.default;
  if (!content) return expect(body).toBeUndefined();
  const key = status < 400 ? operationId : 'problem';
  if (!validators.has(key)) validators.set(key, Compile({ ...content[type.split(';')[0]].schema, components }));
  if (!validators.get(key).Check(body)) expect(validators.get(key).Errors(body), key).toEqual([true, []]);
}
