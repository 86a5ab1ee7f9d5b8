import { once } from 'node:events';
import { copyFileSync, writeFileSync } from 'node:fs';
import { get, request } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import amqp from 'amqplib';
import { expect, it, vi } from 'vitest';
import { SetupError } from '../../../src/core/errors.ts';
import { RELOAD_MS } from '../../../src/tls/tls.ts';
import { scrape } from '../../metrics/scrape.ts';
import { startBroker } from '../../support/broker.ts';
import { startTarry } from '../../support/process.ts';
import { certificates } from './certificates.ts';

const host = '127.0.0.1';
const PORTS = { amqpsPort: 0, httpsPort: 0 };

/** A client of both TLS ports. */
function clientOf({ amqpsPort, httpsPort }, authority) {
  const ca = authority.pems.cert;
  return {
    async amqp(options = {}) {
      const connection = await amqp.connect(`amqps://guest:guest@${host}:${amqpsPort}`, { ca, ...options });
      return connection.on('error', () => {});
    },
    async https(options = {}) {
      const sent = get({ host, port: httpsPort, path: '/healthz', agent: false, ca, ...options });
      const [response] = await once(sent, 'response');
      return { server: response.socket.getPeerCertificate().subject.CN, body: await json(response) };
    },
  };
}

async function start(settingsOf = () => ({})) {
  const made = await certificates();
  const { cert, key } = made.issue('first');
  const broker = await startBroker({ tlsCert: cert, tlsKey: key, ...PORTS, ...settingsOf(made) });
  const logged = (text) => broker.log.lines.filter(({ msg }) => msg.includes(text));
  return { ...made, broker, logged, client: clientOf(broker.server, made.authority) };
}

it('serves AMQP and HTTP over TLS, beside the plain ports', async () => {
  const { broker, client } = await start();
  const channel = await broker.channel(await client.amqp());
  await channel.assertQueue('q');
  channel.sendToQueue('q', Buffer.alloc(4 << 20, 1), { headers: { 'x-deliver-in': 1000 } });
  await channel.waitForConfirms();
  await broker.advance(1000);
  expect((await channel.get('q')).content.equals(Buffer.alloc(4 << 20, 1))).toBe(true);
  expect((await client.https({ path: '/v1/stats', auth: 'guest:guest' })).body).toMatchObject({ leased: 1 });
  await broker.connect();
});

it("keeps the console's cookie to TLS", async () => {
  const { broker, authority } = await start();
  const target = { host, port: broker.server.httpsPort, path: '/v1/session', agent: false, ca: authority.pems.cert };
  const headers = { 'tarry-console': '1', 'content-type': 'application/json' };
  const sent = request({ ...target, method: 'POST', headers }).end('{"user": "guest", "password": "guest"}');
  const [response] = await once(sent, 'response');
  expect(response.resume().headers['set-cookie']).toEqual([expect.stringMatching(/; Secure$/)]);
});

it('can keep the plain ports closed, and stops with connections open in every state', async () => {
  const { broker, client } = await start(() => ({ plainHost: undefined }));
  expect([broker.server.amqpPort, broker.server.httpPort]).toEqual([undefined, undefined]);
  const silent = connect(broker.server.httpsPort, host).resume();
  const connection = await client.amqp();
  expect((await client.https()).body).toEqual({ status: 'ok' });
  const closed = [new Promise((resolve) => connection.on('close', resolve)), once(silent, 'close')];
  await broker.server.close();
  expect(String((await Promise.all(closed))[0])).toContain('shutting down');
});

it('drops clients that do not speak TLS, and logs few of them', async () => {
  const { broker, logged } = await start(() => ({ handshakeTimeoutMs: 500 }));
  const { amqpsPort, httpsPort } = broker.server;
  await expect(fetch(`http://${host}:${httpsPort}/healthz`)).rejects.toThrow();
  await expect(broker.connect('', { amqpPort: amqpsPort })).rejects.toThrow();
  await once(connect(amqpsPort, host).resume(), 'close');
  expect(logged('TLS connection failed')).toMatchObject([{ reason: 'ERR_SSL_HTTP_REQUEST' }]);
});

it.each(['required', 'optional'])('checks client certificates that are %s', async (tlsClientCerts) => {
  const { client, issue, logged } = await start(({ authority }) => ({ tlsClientCa: authority.cert, tlsClientCerts }));
  const foreign = (await certificates()).issue('ann').pems;
  const known = issue('ann').pems;
  for (const open of [client.amqp, client.https]) {
    const admits = async (options) => (await Promise.allSettled([open(options)]))[0].status === 'fulfilled';
    expect([await admits(foreign), await admits(known), await admits()]).toEqual([
      false,
      true,
      tlsClientCerts === 'optional',
    ]);
  }
  expect(logged('TLS connection failed')[0].reason).toMatch(/SIGNATURE/);
});

it('logs a user in by the name in a certificate', async () => {
  const { client, issue } = await start(({ authority }) => ({
    tlsClientCa: authority.cert,
    tlsClientCerts: 'optional',
    adminUser: 'ann',
    adminPassword: 'not used here',
  }));
  const credentials = amqp.credentials.external();
  await client.amqp({ credentials, ...issue('ann').pems });
  await expect(client.amqp({ credentials, ...issue('bob').pems })).rejects.toThrow(/ACCESS.REFUSED/);
  await expect(client.amqp({ credentials })).rejects.toThrow();
});

it('follows its files, keeps the last good pair, and leaves connections alone', async () => {
  const { broker, client, issue, logged } = await start();
  const channel = await broker.channel(await client.amqp());
  const second = issue('second');

  copyFileSync(second.cert, broker.config.tlsCert);
  await broker.server.reloadTls();
  await broker.server.reloadTls();
  expect(logged('the key is not that of the first certificate')).toHaveLength(1);
  expect((await client.https()).server).toBe('first');
  expect((await scrape(broker)).tarry_tls_reload_failed).toBe(1);

  copyFileSync(second.key, broker.config.tlsKey);
  broker.networkClock.advance(RELOAD_MS);
  await vi.waitFor(() => expect(logged('reloaded')).toHaveLength(1), 10_000);
  expect((await client.https()).server).toBe('second');
  expect((await client.amqp()).connection.stream.getPeerCertificate().subject.CN).toBe('second');
  expect((await scrape(broker)).tarry_tls_reload_failed).toBe(0);
  await channel.assertQueue('q');
});

it('names what is wrong with a file, and quotes no secret', async () => {
  const { directory, issue } = await certificates();
  const [good, other, locked] = [issue('good'), issue('other'), issue('locked', 'hunter2')];
  const fileOf = (name, content) => {
    writeFileSync(join(directory, name), content);
    return join(directory, name);
  };
  for (const [settings, expected] of [
    [{ tlsCert: join(directory, 'absent') }, /^--tls-cert: cannot read .*no such file/],
    [{ tlsCert: good.key }, /^--tls-cert: .* has no certificate/],
    [{ tlsCert: good.cert }, /has no private key; give --tls-key/],
    [{ tlsCert: fileOf('der', Buffer.from([0x30, 0x82, 0, 1])) }, /convert it to PEM/],
    [{ tlsCert: fileOf('cut', good.pems.cert + other.pems.cert.slice(0, 200)), tlsKey: good.key }, /cut short/],
    [{ tlsKey: other.key }, /^--tls-key: the key is not that of/],
    [{ tlsKey: good.pems.key }, /^--tls-key: takes the path of a file, not what is in it$/],
    [{ tlsClientCa: good.key }, /^--tls-client-ca: .* has no certificate/],
    [{ tlsCert: locked.both }, /encrypted key; set TARRY_TLS_KEY_PASSWORD/],
    [{ tlsCert: locked.both, tlsKeyPassword: 'hunter3' }, /encrypted key/],
  ]) {
    const error = await startBroker({ tlsCert: good.both, ...PORTS, ...settings }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toMatch(expected);
    expect(error.message).not.toMatch(/hunter|-----/);
  }
});

it('runs as a process with an encrypted key, and reloads at SIGHUP', async () => {
  const { authority, issue } = await certificates();
  const { both } = issue('first', 'hunter2');
  const tarry = await startTarry({
    args: ['--tls-cert', both, '--amqps-port', '0', '--https-port', '0', '--log-level', 'debug'],
    env: { TARRY_TLS_KEY_PASSWORD: 'hunter2', TARRY_ADMIN_PASSWORD: 'hunter2-admin' },
  });
  const ready = tarry.logs.find(({ msg }) => msg === 'ready');
  const client = clientOf(ready, authority);
  copyFileSync(issue('second').both, both);
  process.kill(tarry.pid, 'SIGHUP');
  await vi.waitFor(async () => expect((await client.https()).server).toBe('second'), 10_000);
  expect((await client.https({ path: '/v1/stats', auth: 'admin:hunter2-admin' })).body).toMatchObject({ ready: 0 });
  expect(await tarry.stop()).toMatchObject({ code: 0 });
  expect(JSON.stringify(tarry.logs)).not.toContain('hunter2');
});
