import { expect, test } from 'vitest';
import { startBroker } from '../../support/broker.ts';

test("the console's login holds on every node and over a restart, and a logout on one ends it on all", async () => {
  const broker = await startBroker({ cluster: true });
  const origin = { address: '127.0.0.1' };
  const browserSecret = await broker.server.broker.logInBrowser({ user: 'guest', password: 'guest' }, origin);
  const logInAt = (node) => node.broker.logIn({ browserSecret }, origin);
  expect((await logInAt(broker.peer)).user).toBe('guest');
  await broker.restart();
  expect((await logInAt(broker.server)).user).toBe('guest');
  await broker.peer.broker.logOutBrowser(browserSecret, origin);
  await broker.idle();
  await expect(logInAt(broker.server)).rejects.toThrow('the login has ended');
});
