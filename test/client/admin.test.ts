import { expect, it } from 'vitest';
import { connect } from '../../src/client/index.ts';
import { HOUR, START } from '../support/broker.ts';
import { behindProxy, loseAnswer, OPEN } from './support.ts';

it.each(Object.entries(OPEN))('manages a vhost: %s', async (_, open) => {
  const { tarry, advance } = await open();
  await tarry.admin.vhosts.put('shop');
  const shop = tarry.withVhost('shop');
  await shop.admin.definitions.import(await tarry.admin.definitions.export({ vhost: '/' }), { vhost: 'shop' });
  await shop.admin.tracing.put({ enabled: true });
  await shop.schedule({ queue: 'q', key: 'a/b', delay: '1h' });
  expect((await shop.timeline({ from: new Date(START), buckets: 2 })).counts).toEqual([0, 1]);

  await expect(shop.admin.release.pause({ queue: undefined })).rejects.toMatchObject({ field: 'lanes' });
  await shop.admin.release.pause('all');
  await advance(2 * HOUR);
  await shop.admin.release.resume('all');
  await advance(0);
  const [{ events }] = (await shop.trace('a/b')).messages;
  expect(events).toMatchObject([{ type: 'scheduled' }, { type: 'released', lateMs: HOUR }]);
  await tarry.admin.vhosts.delete('shop');
  expect(await tarry.vhosts()).toEqual(['/', 'other']);
});

it('logs in by token, through the fetch that it is given', async () => {
  const { direct, port } = await behindProxy();
  await direct.admin.users.put('app', { roles: ['monitoring'] });
  const { token } = await direct.admin.tokens.create({ user: 'app' });
  const unreachable = 'http://127.0.0.1:1';
  const rerouted = (url, init) => fetch(url.replace(unreachable, `http://127.0.0.1:${port}`), init);
  expect(await connect(unreachable, { token, fetch: rerouted }).whoami()).toEqual({
    user: 'app',
    roles: ['monitoring'],
  });
  expect(() => connect('http://ann:x@127.0.0.1:1', { token })).toThrow(/drop one of the two/);
  expect(() => connect(unreachable, { token: `${token}\n` })).toThrow(/^token must be [a-z ,]+$/);
});

it('repeats a change of rules whose answer is lost, and makes no second token', async () => {
  const { tarry, direct, faults } = await behindProxy();
  faults.push(loseAnswer);
  expect(await tarry.admin.release.pause('all')).toMatchObject({ vhost: { paused: true } });
  faults.push(loseAnswer);
  await expect(tarry.admin.tokens.create()).rejects.toMatchObject({ outcomeUnknown: true });
  expect(await direct.admin.tokens.list()).toHaveLength(1);
});
