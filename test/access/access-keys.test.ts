import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { startBroker } from '../support/broker.ts';

const HERE = { address: '127.0.0.1' };
const AWAY = { address: '192.0.2.1' };
const GUEST = { id: 'guest', secret: 'guest' };

const signedBy = ({ id, secret }) => ({
  accessKeyId: id,
  signature: createHmac('sha1', secret).update('文 and bytes').digest('base64'),
  signed: ['文 and', Buffer.from(' bytes')],
});

async function start() {
  const broker = await startBroker();
  await broker.addUser('ann', { '/': '.*' });
  const logIn = (key, origin = AWAY) => broker.server.broker.logIn(signedBy(key), origin);
  return { broker, logIn };
}

test('a key survives a restart, shows its secret once, and goes with its user or its vhost', async () => {
  const { broker, logIn } = await start();
  await broker.directory.putVhost('shop');
  await broker.addUser('bob', { shop: '.*' });
  const anns = await broker.directory.createAccessKey({ user: 'ann', id: 'LTAI-1', secret: 's'.repeat(16) });
  const bobs = await broker.directory.createAccessKey({ user: 'bob', vhost: 'shop' });
  await broker.restart();
  expect(await logIn(anns)).toMatchObject({ user: 'ann', defaultVhost: '/' });
  expect(await logIn(bobs)).toMatchObject({ user: 'bob', defaultVhost: 'shop' });
  const { secret, ...shown } = bobs;
  expect(broker.directory.accessKeys({ user: 'bob' })).toEqual([shown]);
  expect(JSON.stringify(broker.log)).toContain(bobs.id);
  expect(JSON.stringify(broker.log)).not.toContain(secret);

  await broker.directory.deleteUser('ann');
  await broker.directory.deleteVhost('shop');
  expect(broker.directory.accessKeys()).toEqual([]);
});

test('a login ends with its key, even if another takes the id', async () => {
  const { broker, logIn } = await start();
  const key = await broker.directory.createAccessKey({ user: 'ann' });
  const login = await logIn(key);
  expect([key, { ...key, secret: 'x' }, { ...key, id: 'x' }].map((it) => login.hasSigned(signedBy(it)))).toEqual([
    true,
    false,
    false,
  ]);
  await broker.directory.deleteAccessKey(key.id);
  await broker.directory.createAccessKey({ user: 'ann', id: key.id });
  expect([login.revoked, login.hasSigned(signedBy(key))]).toEqual([true, false]);
});

test('users manage only their own keys, and a bad order is refused with its cause', async () => {
  const { broker } = await start();
  const node = broker.server.broker;
  const ann = node.directory(await node.logIn({ user: 'ann', password: 'ann' }, AWAY));
  const byToken = node.directory(await node.logIn(await ann.createToken().then(({ token }) => ({ token })), AWAY));
  const [own, guests] = [await ann.createAccessKey(), await broker.directory.createAccessKey()];
  expect(ann.accessKeys().map(({ id }) => id)).toEqual([own.id]);
  await expect(ann.deleteAccessKey(guests.id)).rejects.toMatchObject({ code: 'not-found' });
  await expect(byToken.createAccessKey()).rejects.toThrow('a token cannot make an access key');
  for (const [order, cause] of [
    [{ user: 'guest' }, 'administrator'],
    [{ vhost: 'shop' }, 'give it a permission there'],
    [{ id: guests.id }, 'already'],
    [{ id: 'guest' }, 'already'],
    [{ id: 'a:b' }, 'letters'],
    [{ secret: '12345678' }, '16 to 256'],
  ])
    await expect(ann.createAccessKey(order)).rejects.toThrow(cause);
  await Promise.all(Array.from({ length: 99 }, () => ann.createAccessKey()));
  await expect(ann.createAccessKey()).rejects.toThrow('at most 100');
});

test("guest's key works from loopback only, and only with its first password", async () => {
  const { broker, logIn } = await start();
  expect((await logIn(GUEST, HERE)).user).toBe('guest');
  await expect(logIn(GUEST)).rejects.toThrow('loopback only');
  await broker.directory.putUser('guest', { password: 'another' });
  await expect(logIn(GUEST, HERE)).rejects.toThrow('no access key');
});

test('wrong signatures are throttled, and hold up no right one', async () => {
  const { broker, logIn } = await start();
  const key = await broker.directory.createAccessKey({ user: 'ann' });
  const wrong = { ...key, secret: 'wrong' };
  for (let tries = 0; tries < 100; tries++) await expect(logIn(wrong)).rejects.toThrow('does not match');
  await expect(logIn(wrong)).rejects.toThrow('too many failed logins');
  expect((await logIn(key)).user).toBe('ann');
});
