import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { freePorts, LOOPBACK } from '../../../bench/servers/host.ts';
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

test('a client that is given an advertised address sends and consumes through that', async () => {
  const [rocketmqPort, port] = await freePorts(2);
  const outside = [];
  const nat = createServer((socket) => {
    const inside = connect(rocketmqPort, LOOPBACK, () => outside.push(inside.localPort));
    pipeline(socket, inside, socket, () => {});
  }).listen(port, LOOPBACK);
  onTestFinished(() => void nat.close());
  const rocketmqAdvertise = { host: 'localhost', port };
  const { tarry, producer, consumer, reach } = await start({ library: 'apache-4', rocketmqPort, rocketmqAdvertise });
  const [shop] = await Promise.all([producer(), consumer({ handle: () => 'later' })]);

  await shop.send('one');

  await reach({ retrying: 1 });
  const peers = (await tarry.connections()).map(({ peer }) => peer.port);
  expect(peers.sort()).toEqual(outside.sort());
  expect(peers).toHaveLength(2);
});
