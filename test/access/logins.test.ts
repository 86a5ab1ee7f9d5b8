import { createHash } from 'node:crypto';
import { expect, onTestFinished, test, vi } from 'vitest';
import { verifyPassword } from '../../src/core/access/passwords.ts';
import { networkOf } from '../../src/core/access/peer.ts';
import { logIn } from '../../src/http/login.ts';
import { httpUrl, tarry } from '../cli/run.ts';
import { HOUR, SECOND, START, startBroker } from '../support/broker.ts';

vi.mock('../../src/core/access/passwords.ts', { spy: true });

/** Addresses are only what the broker is told. Nothing connects to them. */
const [HERE, FAR, FARTHER] = ['127.0.0.1', '192.0.2.1', '192.0.2.2'];

async function start(settings) {
  const broker = await startBroker(settings);
  const outcome = (credentials, address = HERE) =>
    broker.server.broker.logIn(credentials, { address }).then(
      ({ user }) => user,
      ({ message }) => message,
    );
  return { broker, outcome, as: (user, password, address) => outcome({ user, password }, address) };
}

/** Only `addUser`'s passwords are right, and a wrong one costs no hash. */
function withQuickHashes() {
  vi.mocked(verifyPassword).mockImplementation(
    async (stored, password) => Boolean(stored) && /^[a-z]+$/.test(password),
  );
  onTestFinished(() => void vi.mocked(verifyPassword).mockReset());
}

test('a password is hashed once for many logins, is stored only as a hash, and can be changed', async () => {
  const { broker, as } = await start();
  await broker.directory.putUser('ann', { password: 'first 密码' });
  expect(broker.directory.user('ann').passwordHash.algorithm).toBe('scrypt');
  vi.mocked(verifyPassword).mockClear();
  const many = await Promise.all(Array.from({ length: 300 }, () => as('ann', 'first 密码')));
  expect(new Set([...many, await as('ann', 'first 密码', FAR)])).toEqual(new Set(['ann']));
  expect(verifyPassword).toHaveBeenCalledTimes(1);

  await broker.directory.putUser('ann', { password: 'second' });
  expect(await as('ann', 'first 密码')).toBe('wrong user name or password');
  await broker.directory.putUser('ann', { roles: ['monitoring'] });
  await broker.restart();
  expect(await as('ann', 'second')).toBe('ann');
  const { definitions } = await broker.server.broker.services[0].engine.command(({ attempt }) => attempt.view.topology);
  expect(JSON.stringify([[...definitions], broker.log.lines])).not.toMatch(/second|密码/);
  await broker.directory.putUser('ann', { password: null });
  expect(await as('ann', '')).toBe('wrong user name or password');
});

test("RabbitMQ's hashes verify, and a malformed one is refused", async () => {
  const { broker, as } = await start();
  for (const algorithm of ['sha256', 'sha512', 'md5']) {
    const salt = Buffer.from('908dc60a', 'hex');
    const hash = Buffer.concat([salt, createHash(algorithm).update(salt).update('test12').digest()]).toString('base64');
    await broker.directory.putUser(algorithm, { passwordHash: { algorithm, hash } });
    expect(await as(algorithm, 'test12')).toBe(algorithm);
  }
  expect(await as('md5', 'test13')).toBe('wrong user name or password');
  const costly = Buffer.concat([Buffer.of(30, 8, 1), Buffer.alloc(48)]).toString('base64');
  for (const passwordHash of [
    { algorithm: 'sha256', hash: 'AAAA' },
    { algorithm: 'scrypt', hash: costly },
  ]) {
    await expect(broker.directory.putUser('bad', { passwordHash })).rejects.toThrow(/not a salted/);
  }
});

test('guessing is throttled for a user at an address, and locks nobody out elsewhere', async () => {
  withQuickHashes();
  const { broker, as } = await start();
  await broker.addUser('ann');
  await broker.addUser('bob');
  expect(await as('ann', 'ann', FAR)).toBe('ann');
  const guesses = await Promise.all(Array.from({ length: 30 }, (_, index) => as('ann', `guess ${index}`, FAR)));
  expect(guesses.filter((answer) => answer.startsWith('wrong'))).toHaveLength(10);
  expect(await as('ann', 'ann', FAR)).toBe('too many failed logins: try again in 6 s');
  expect([await as('ann', 'ann', FARTHER), await as('bob', 'bob', FAR)]).toEqual(['ann', 'bob']);
  const request = { headers: { authorization: `Basic ${btoa('ann:ann')}` }, socket: { remoteAddress: FAR } };
  await expect(logIn(broker.server.broker, request)).rejects.toMatchObject({
    problem: { status: 429, code: 'throttled' },
  });
  broker.clock.advance(6 * SECOND);
  expect(await as('ann', 'ann', FAR)).toBe('ann');
});

test('a throttled client is told how long to wait, and the command exits as it does for a busy broker', async () => {
  withQuickHashes();
  const { broker, as } = await start();
  await broker.addUser('ann', {}, ['management']);
  for (let index = 0; index < 10; index++) await as('ann', `guess ${index}`);
  const ask = async (path) => {
    const url = new URL(httpUrl(broker)).origin + path;
    const { status, headers } = await fetch(url, { headers: { authorization: `Basic ${btoa('ann:ann')}` } });
    return `${status} ${headers.get('retry-after')}`;
  };
  const answers = () => Promise.all(['/v1/whoami', '/api/whoami'].map(ask));
  expect([...(await answers()), await ask('/metrics')]).toEqual(Array(3).fill('429 6'));
  expect(await tarry(broker, ['whoami', '--url', httpUrl(broker, 'ann:ann')])).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('try again in 6 s'),
  });
  broker.clock.advance(4 * SECOND);
  expect(await answers()).toEqual(['429 2', '429 2']);
  broker.clock.advance(2 * SECOND);
  expect(await answers()).toEqual(['200 null', '200 null']);
});

test('a client that repeats an old password is throttled alone', async () => {
  withQuickHashes();
  const { broker, as } = await start();
  await broker.addUser('ann');
  for (let count = 0; count < 10; count++) expect(await as('ann', 'old 1')).toMatch(/^wrong/);
  expect(await as('ann', 'old 1')).toMatch(/^too many/);
  expect(await as('ann', 'ann')).toBe('ann');
});

test('trying many names is throttled for the address, but not for those who are known', async () => {
  withQuickHashes();
  const { broker, as, outcome } = await start();
  await broker.addUser('ann');
  const { token } = await broker.directory.createToken({ user: 'ann' });
  await as('ann', 'ann', FAR);
  for (let index = 0; index < 100; index++) expect(await as(`hunter${index}`, 'x', FAR)).toMatch(/^wrong/);
  expect(await as('another', 'x', FAR)).toMatch(/^too many/);
  expect([await as('ann', 'ann', FAR), await outcome({ token }, FAR)]).toEqual(['ann', 'ann']);
  await broker.addUser('bob');
  const answersTo = (name) => Promise.all(Array.from({ length: 11 }, (_, index) => as(name, `guess ${index}`, FAR)));
  expect(await answersTo('nobody')).toEqual(await answersTo('bob'));
  expect(JSON.stringify(broker.log.lines)).toMatch(/too many failed logins/);
  expect(JSON.stringify(broker.log.lines)).not.toMatch(/hunter/);
  expect(networkOf('2001:db8::1')).toBe(networkOf('2001:db8:0:0:1:2:3:4'));
  expect(networkOf('2001:db8::1')).not.toBe(networkOf('2001:db8:0:1::1'));
});

test('guest works from loopback only, however it logs in, and stays deleted', async () => {
  const { broker, as, outcome } = await start();
  const { token } = await broker.directory.createToken();
  for (const credentials of [{ user: 'guest', password: 'guest' }, { token }, { certificateName: 'guest' }]) {
    expect(await outcome(credentials, '::1')).toBe('guest');
    expect(await outcome(credentials, FAR)).toMatch(/loopback only/);
  }
  const headers = { authorization: `Basic ${btoa('guest:guest')}`, 'x-forwarded-for': HERE };
  await expect(logIn(broker.server.broker, { headers, socket: { remoteAddress: FAR } })).rejects.toThrow(/loopback/);
  const byName = (host) =>
    logIn(broker.server.broker, { headers: { ...headers, host }, socket: { remoteAddress: HERE } });
  for (const host of ['localhost:15672', 'tarry.localhost', '127.0.0.1:15672', '[::1]:15672'])
    expect((await byName(host)).user).toBe('guest');
  for (const host of ['rebound.example:15672', 'localhost.example', '127.0.0.1.example'])
    await expect(byName(host)).rejects.toThrow(/ask for localhost/);

  await expect(broker.directory.deleteUser('guest')).rejects.toThrow(/last administrator/);
  await expect(broker.directory.putUser('guest', { roles: [] })).rejects.toThrow(/last administrator/);
  await broker.directory.putUser('by-certificate', { roles: ['administrator'] });
  await expect(broker.directory.deleteUser('guest')).rejects.toThrow(/last administrator with a password/);
  await broker.addUser('root', {}, ['administrator']);
  await broker.directory.deleteUser('guest');
  await broker.restart();
  expect(await as('guest', 'guest')).toMatch(/^wrong/);
});

test('a token lasts until it expires, is revoked, or its user goes', async () => {
  const { broker, outcome } = await start();
  await broker.addUser('ann');
  const create = (order) => broker.directory.createToken({ user: 'ann', ...order });
  const [brief, revoked, kept] = [await create({ expiresAt: START + HOUR }), await create(), await create()];
  const outcomes = () =>
    Promise.all([brief, revoked, kept].map(async ({ token }) => (await outcome({ token })) === 'ann'));
  expect(await outcomes()).toEqual([true, true, true]);
  expect(await outcome({ token: `${kept.token}x` })).toMatch(/token is wrong/);
  const byToken = await broker.server.broker.logIn({ token: brief.token }, { address: FAR });
  await expect(broker.server.broker.directory(byToken).createToken()).rejects.toThrow(/cannot make another/);

  await broker.directory.deleteToken(revoked.id);
  broker.clock.advance(HOUR);
  expect(await outcomes()).toEqual([false, false, true]);
  await broker.directory.deleteUser('ann');
  await broker.addUser('ann');
  expect(await outcomes()).toEqual([false, false, false]);
  expect(JSON.stringify(broker.log.lines)).not.toContain(kept.token);
});

test('a certificate names a user only if it has been verified', async () => {
  const { broker } = await start();
  await broker.addUser('ann');
  const showing = (CN, authorized) => {
    const socket = { remoteAddress: FAR, authorized, getPeerCertificate: () => ({ subject: { CN } }) };
    return logIn(broker.server.broker, { headers: {}, socket });
  };
  expect((await showing('ann', true)).user).toBe('ann');
  await expect(showing('ann', false)).rejects.toThrow(/log in first/);
  await expect(showing('bob', true)).rejects.toThrow(/no user 'bob'/);
});

test('the first administrator comes from the settings, and a restart does not undo a new password', async () => {
  const { broker, as } = await start({ adminUser: 'root', adminPassword: 'from settings', vhosts: ['/', 'shop'] });
  expect(broker.server.broker.hasRealUser).toBe(true);
  expect(await as('root', 'from settings', FAR)).toBe('root');
  expect(broker.directory.permissions({ user: 'root' }).map(({ vhost }) => vhost)).toEqual(['/', 'shop']);
  await broker.directory.deletePermission('shop', 'root');
  await broker.addUser('root', {}, ['administrator']);
  await broker.restart();
  expect(await as('root', 'root', FAR)).toBe('root');
  expect(broker.directory.permissions({ user: 'root' }).map(({ vhost }) => vhost)).toEqual(['/']);
});
