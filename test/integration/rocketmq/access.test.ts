import { expect, test } from 'vitest';
import { LIBRARIES } from '../../support/rocketmq.ts';
import { bodiesOf, start } from './kit.ts';

test.each(LIBRARIES)(
  "%s: a signature carries the permissions of its key's user, while the key lasts",
  async (library) => {
    const { broker, producer, consumer, released, reach } = await start({ library });
    await broker.addUser('shop', { '/': '^orders' });
    await broker.session().topics.put('salaries');
    const key = await broker.directory.createAccessKey({ user: 'shop' });
    const [shop, forger] = await Promise.all([producer({ key }), producer({ key: { ...key, secret: 'a guess' } })]);

    await expect(forger.send('forged')).rejects.toThrow(/signature/i);
    await expect(shop.send({ body: 'forbidden', topic: 'salaries' })).rejects.toThrow(/shop.*salaries|salaries.*shop/);
    await shop.send({ body: 'signed', properties: { city: '杭州' } });

    expect(bodiesOf(await (await consumer({ key })).receive(1))).toEqual(['signed']);
    await reach({ backlog: 0 });

    await broker.directory.deleteAccessKey(key.id);
    await broker.idle();
    await expect(shop.send('revoked')).rejects.toThrow(/access key|signature/i);
    expect(bodiesOf(await released())).toEqual(['signed']);
    expect(await released('salaries')).toEqual([]);
  },
);

test('an unsigned client is guest, and is refused once there is no guest', async () => {
  const { broker, producer } = await start({ library: 'apache-4' });
  const shop = await producer();
  await shop.send('welcome');
  await broker.addUser('admin', {}, ['administrator']);
  const { broker: node } = broker.server;

  await node.directory(node.internalLogin('admin')).deleteUser('guest');

  await expect(shop.send('unwelcome')).rejects.toThrow(/CODE: 16/);
});
