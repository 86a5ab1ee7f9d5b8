import { expect, test } from 'vitest';
import { HOUR, startBroker } from '../support/broker.ts';

const CONSOLE = { 'tarry-console': '1', 'content-type': 'application/json' };

async function start() {
  const broker = await startBroker();
  await broker.addUser('ann', { '/': '.*' });
  const call = (method, path, headers, body) =>
    fetch(`http://127.0.0.1:${broker.server.httpPort}${path}`, { method, headers, body: JSON.stringify(body) });
  const post = (body, headers) => call('POST', '/v1/session', { ...CONSOLE, ...headers }, body);
  const logIn = async (user = 'ann') => (await post({ user, password: user })).headers.get('set-cookie').split(';')[0];
  const status = async (cookie, headers = CONSOLE) => (await call('GET', '/v1/whoami', { ...headers, cookie })).status;
  return { broker, call, post, logIn, status };
}

test('the cookie is hidden from scripts and other sites, and is Secure when a proxy has TLS', async () => {
  const { broker, post } = await start();
  const cookie = async (headers) => (await post({ user: 'ann', password: 'ann' }, headers)).headers.get('set-cookie');
  const plain = `^tarry_session_${broker.server.httpPort}=[\\w-]{43}; Max-Age=43200; HttpOnly; SameSite=Strict`;
  expect(await cookie()).toMatch(new RegExp(`${plain}$`));
  expect(await cookie({ origin: 'https://localhost' })).toMatch(new RegExp(`${plain}; Secure$`));
});

test("it counts only with the console's header, which no other origin is allowed to send", async () => {
  const { call, post, logIn, status } = await start();
  const cookie = await logIn();
  expect(await status(`theme=dark; ${cookie}; other=1`)).toBe(200);
  expect(await status(cookie, {})).toBe(401);
  expect(await status(cookie, { ...CONSOLE, 'sec-fetch-site': 'same-site' })).toBe(403);
  expect((await post({ user: 'ann', password: 'ann' }, { 'tarry-console': '' })).status).toBe(403);
  expect((await call('DELETE', '/v1/session', { cookie })).status).toBe(403);
  const preflight = await call('OPTIONS', '/v1/session', { origin: 'http://127.0.0.1:1' });
  expect(preflight.headers.has('access-control-allow-origin')).toBe(false);
  expect(await status(cookie)).toBe(200);
});

test('a refusal brings up no password box, and a password that the browser remembers is passed over', async () => {
  const { call, post } = await start();
  const remembered = await call('GET', '/v1/whoami', { ...CONSOLE, authorization: `Basic ${btoa('ann:ann')}` });
  for (const { status, headers } of [remembered, await post({ user: 'ann', password: 'wrong' })])
    expect([status, headers.get('www-authenticate'), headers.get('set-cookie')]).toEqual([401, null, null]);
});

test('a login ends at logout, after 12 hours, with a new password, and with its user', async () => {
  const { broker, call, logIn, status } = await start();
  const [first, second] = [await logIn(), await logIn()];
  for (const cookie of [first, first, '']) {
    const { status, headers } = await call('DELETE', '/v1/session', { ...CONSOLE, cookie });
    expect([status, headers.get('set-cookie')]).toEqual([204, expect.stringContaining('=; Max-Age=0;')]);
  }
  await broker.directory.putUser('ann', { roles: ['monitoring'] });
  await broker.advance(12 * HOUR - 1);
  expect([await status(first), await status(second)]).toEqual([401, 200]);
  await broker.advance(1);
  expect(await status(second)).toBe(401);

  for (const end of [
    () => broker.directory.putUser('ann', { password: null }),
    () => broker.directory.deleteUser('ann'),
  ]) {
    const [own, others] = [await logIn(), await logIn('guest')];
    await end();
    await broker.addUser('ann');
    expect([await status(own), await status(others)]).toEqual([401, 200]);
  }
});

test("one login too many ends the user's oldest", async () => {
  const { broker, logIn, status } = await start();
  const cookies = [await logIn('guest')];
  while (cookies.length < 22) {
    cookies.push(await logIn());
    await broker.advance(1);
  }
  expect(await Promise.all(cookies.slice(0, 3).map((cookie) => status(cookie)))).toEqual([200, 401, 200]);
});

test("guest's cookie works from loopback only, and a cookie is no token", async () => {
  const { broker, call, logIn } = await start();
  const [, browserSecret] = (await logIn('guest')).split('=');
  // The address is only what the broker is told. Nothing connects to it.
  const far = { address: '192.0.2.1' };
  const node = broker.server.broker;
  await expect(node.logIn({ browserSecret }, far)).rejects.toThrow('loopback only');
  await expect(node.logInBrowser({ user: 'guest', password: 'guest' }, far)).rejects.toThrow('loopback only');
  expect((await call('GET', '/v1/whoami', { authorization: `Bearer ${browserSecret}` })).status).toBe(401);
});

test('the form is throttled, and bad input is refused', async () => {
  const { post } = await start();
  for (const body of [undefined, null, [], { user: 'ann' }, { user: 1, password: 'ann' }])
    expect((await post(body)).status).toBe(400);
  expect((await post({ user: 'ann', password: 'x'.repeat(9000) })).status).toBe(413);
  for (let guess = 0; guess < 10; guess++) await post({ user: 'ann', password: `wrong ${guess}` });
  const { status, headers } = await post({ user: 'ann', password: 'ann' });
  expect([status, headers.get('retry-after')]).toEqual([429, '6']);
});
