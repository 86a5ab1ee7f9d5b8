import { EventEmitter } from 'node:events';
import { expect, it } from 'vitest';
import { loadConfig } from '../src/config/load.ts';
import { openPorts } from '../src/ports.ts';
import { recordingLog } from './support/log.ts';

/** Says where it would listen, because no test may open a port beyond loopback. */
async function open(flags, hasRealUser = false) {
  const { config } = await loadConfig({ flags, env: {} });
  const places = [];
  const newServer = () => {
    const server = new EventEmitter();
    server.listen = ({ host, port }) => {
      places.push(`${host}:${port}`);
      server.address = () => ({ address: host, port });
      queueMicrotask(() => server.emit('listening'));
      return server;
    };
    return server;
  };
  const log = recordingLog();
  const tls = config.tlsCert && { createServer: newServer };
  const [amqp, http] = [{ server: newServer() }, { server: newServer() }];
  const front = config.frontUpstream && { server: newServer() };
  await openPorts(config, { amqp, http, front, tls, broker: { hasRealUser }, log });
  return { places, warnings: log.lines.map(({ msg }) => msg) };
}

it('exposes only the TLS ports once there is a certificate, unless told otherwise', async () => {
  const placesOf = async (flags) => (await open({ host: '0.0.0.0', ...flags })).places.join(' ');
  expect(await placesOf({})).toBe('0.0.0.0:5672 0.0.0.0:15672');
  expect(await placesOf({ tlsCert: 'c' })).toBe('127.0.0.1:5672 0.0.0.0:5671 127.0.0.1:15672 0.0.0.0:15671');
  expect(await placesOf({ tlsCert: 'c', plainHost: 'none' })).toBe('0.0.0.0:5671 0.0.0.0:15671');
  expect(await placesOf({ tlsCert: 'c', plainHost: '::' })).toBe(':::5672 0.0.0.0:5671 :::15672 0.0.0.0:15671');
});

it("puts the front's ports where the others are", async () => {
  const front = { host: '0.0.0.0', frontUpstream: 'amqp://127.0.0.1', frontPort: '1' };
  expect((await open(front)).places.slice(2)).toEqual(['0.0.0.0:1']);
  const { places } = await open({ ...front, tlsCert: 'c', frontTlsPort: '2' });
  expect(places.slice(4)).toEqual(['127.0.0.1:1', '0.0.0.0:2']);
});

it('says how to make a user when others can connect and could not log in', async () => {
  const hint = [expect.stringMatching(/tarry users add.*TARRY_ADMIN_PASSWORD/)];
  expect((await open({ host: '0.0.0.0' })).warnings).toEqual(hint);
  expect((await open({ tlsCert: 'c', plainHost: '::' })).warnings).toEqual(hint);
  expect((await open({ host: '0.0.0.0' }, true)).warnings).toEqual([]);
  expect((await open({ host: '::1' })).warnings).toEqual([]);
});
