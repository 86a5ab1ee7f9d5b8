import { type AddressInfo, createServer, type Server } from 'node:net';
import { expect, it, onTestFinished, vi } from 'vitest';
import { SetupError } from '../src/core/errors.ts';
import { listen } from '../src/listen.ts';

const host = '127.0.0.1';

function newServer(): Server {
  const server = createServer();
  onTestFinished(() => void server.close());
  return server;
}

it('resolves with the chosen port and leaves later errors to the owner', async () => {
  const server = newServer();
  expect(await listen(server, { host, port: 0, what: 'amqp' })).toBe((server.address() as AddressInfo).port);
  expect(server.listenerCount('error')).toBe(0);
});

it('names the flag when the port is taken', async () => {
  const port = await listen(newServer(), { host, port: 0, what: 'amqp' });
  const second = listen(newServer(), { host, port, what: 'http' });
  await expect(second).rejects.toThrow(SetupError);
  await expect(second).rejects.toThrow(new RegExp(`HTTP on ${host}:${port}: .*already in use.*--http-port$`));
});

it.each([
  ['EACCES', /permission denied.*--amqp-port/],
  ['EADDRNOTAVAIL', /no such address.*--host/],
  ['ENOTFOUND', /does not resolve.*--host/],
  ['EINVAL', /EINVAL; check --host and --amqp-port/],
])('explains %s', async (code, expected) => {
  const server = newServer();
  vi.spyOn(server, 'listen').mockImplementation(() => {
    queueMicrotask(() => server.emit('error', Object.assign(new Error(code), { code })));
    return server;
  });
  await expect(listen(server, { host, port: 0, what: 'amqp' })).rejects.toThrow(expected);
});
