import { expect } from 'vitest';
import { startBroker } from '../../support/broker.ts';

export const refused = (status, reason = /./) => ({
  status,
  body: { error: expect.any(String), reason: expect.stringMatching(reason) },
});

/** A broker, and calls to its `/api` as guest. */
export async function startManagement(settings = {}) {
  const broker = await startBroker(settings);
  return managementOf(broker);
}

export function managementOf(broker, { login = 'guest:guest', node = broker.server } = {}) {
  /** A string is sent as it is. */
  const call = async (method, path, input, headers = {}) => {
    const response = await fetch(`http://127.0.0.1:${node.httpPort}/api${path}`, {
      method,
      headers: { authorization: `Basic ${btoa(login)}`, 'content-type': 'application/json', ...headers },
      body: typeof input === 'string' ? input : JSON.stringify(input),
    });
    const text = await response.text();
    const answer = { status: response.status, body: text === '' ? undefined : JSON.parse(text) };
    return Object.defineProperty(answer, 'headers', { value: response.headers });
  };
  const succeed = (method, part) => async (path, input, headers) => {
    const answer = await call(method, path, input, headers);
    expect(answer.status, answer.body?.reason).toBeLessThan(300);
    return answer[part];
  };
  const api = {
    broker,
    call,
    get: succeed('GET', 'body'),
    post: succeed('POST', 'body'),
    /** These two give the status. */
    put: succeed('PUT', 'status'),
    delete: succeed('DELETE', 'status'),
    as: (other) => managementOf(broker, { login: other, node }),
    names: async (path) => (await api.get(path)).map(({ name }) => name),
    publish: (exchange, key, payload, more) =>
      api.post(`/exchanges/%2F/${exchange}/publish`, message(key, payload, more)),
    take: (queue, more) =>
      api.post(`/queues/%2F/${queue}/get`, { count: 10, ackmode: 'ack_requeue_false', encoding: 'auto', ...more }),
  };
  return api;
}

export function message(key, payload, more = {}) {
  return { properties: {}, routing_key: key, payload, payload_encoding: 'string', ...more };
}
