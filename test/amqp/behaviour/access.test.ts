import { once } from 'node:events';
import { expect, test } from 'vitest';
import { contentFor, timed } from '../../control/setup.ts';
import { HOUR, startBroker } from '../../support/broker.ts';

/** Changes are made on one node, and clients use the other if there is one. */
async function start() {
  const broker = await startBroker();
  const connect = (user, path = '') => broker.connect(path, broker.peer, user);
  const ending = (connection) => new Promise((resolve) => connection.on('close', (error) => resolve(error.message)));
  return { broker, connect, ending };
}

test('a connection ends when its user, its permission or the right to its queue goes', async () => {
  const { broker, connect, ending } = await start();
  const names = ['deleted', 'barred', 'narrowed', 'spared'];
  const [endings, channels] = [{}, {}];
  for (const name of names) {
    await broker.addUser(name, { '/': '.*' });
    const connection = await connect(name);
    endings[name] = ending(connection);
    channels[name] = await broker.channel(connection);
    await channels[name].assertQueue(name);
    await channels[name].consume(name, () => {});
  }
  const delivered = broker.session().control.schedule([timed('deleted', 'k', 0)]);
  await delivered.then(() => broker.idle());
  expect(await broker.counts()).toMatchObject({ ready: 0, leased: 1 });

  await broker.directory.deleteUser('deleted');
  await broker.directory.deletePermission('/', 'barred');
  for (const name of ['narrowed', 'spared']) await broker.addUser(name, { '/': '^spared$' });
  expect(await endings.deleted).toMatch(/320.*user 'deleted' has been deleted/);
  expect(await endings.barred).toMatch(/320.*closed to user 'barred'/);
  expect(await endings.narrowed).toMatch(/320.*may no longer read queue 'narrowed'/);
  expect(await broker.counts()).toMatchObject({ ready: 1, leased: 0 });
  expect(await channels.spared.checkQueue('spared')).toMatchObject({ consumerCount: 1 });
  await expect(channels.spared.assertQueue('other')).rejects.toThrow(/403.*configure access to queue 'other'/);
  await expect(connect('barred')).rejects.toThrow(/ConnectionClose/);
});

test('a vhost is made at run time, and deleting it takes all that it holds and nothing else', async () => {
  const { broker, connect, ending } = await start();
  const store = () => broker.server.broker.storeOf('/');
  const memos = async () => (await store().pageMemos({ prefix: '', limit: 10_000 })).map(({ name }) => name);
  const fill = async (vhost) => {
    await broker.directory.putVhost(vhost);
    await broker.addUser('ann', { [vhost]: '.*' });
    const connection = await connect('ann', `/${vhost}`);
    const channel = await broker.channel(connection);
    await channel.assertQueue('q', { expires: HOUR });
    await channel.assertExchange('x', 'fanout');
    await channel.bindQueue('q', 'x', '');
    const { control, admin } = broker.session(vhost);
    await admin.setTracing({ on: true });
    await admin.setRelease(undefined, { perSecond: 1000 });
    await control.startJob({ action: 'cancel', filter: { keyPrefix: 'none' } });
    await control.take({ source: 's', position: 1, token: 't', items: [] });
    channel.publish('x', '', Buffer.from('advised against'), { headers: { 'x-delay': 1, 'x-message-group': 'g' } });
    await channel.waitForConfirms();
    const later = Array.from({ length: 600 }, (_, index) => timed('q', `k${index}`, HOUR));
    const now = [timed('q', 'a', 0), timed('q', 'b', 0), timed('nowhere', 'c', 0)];
    await control.schedule([...later, ...now], {
      idempotency: { key: 'i', fingerprint: '' },
      import: { id: 'file', offset: 0 },
    });
    await control.putRecurrence('r', { repeat: { everyMs: HOUR }, missed: 'all' }, contentFor('q', 'tick'));
    await admin.setLimits({ queues: 5 });
    await broker.advance(100);
    await channel.get('q');
    await broker.idle();
    return connection;
  };
  await fill('shop2');
  const before = [await broker.counts(), await memos()];
  const ended = ending(await fill('shop'));
  const kinds = new Set((await memos()).flatMap((name) => (before[1].includes(name) ? [] : name.split(':', 1))));
  expect([...kinds].join(' ')).toBe('advisory history idempotency import job lock pace recurrence source unused');

  await broker.directory.deleteVhost('shop');
  expect(await ended).toMatch(/320.*vhost 'shop' has been deleted/);
  expect([await broker.counts(), await memos()]).toEqual(before);
  await expect(broker.directory.deleteVhost('/')).rejects.toThrow(/always exists/);
  await broker.restart();
  expect(broker.server.broker.vhosts).toEqual(['/', 'shop2']);
  await broker.directory.putVhost('shop');
  expect((await broker.session('shop').admin.describe()).queues).toEqual([]);
  expect(broker.session('shop').limit('queues')).toBe(100_000);
  expect(broker.directory.permissions({ user: 'ann' })).toMatchObject([{ vhost: 'shop2' }]);
});

test('connections and channels are limited for each vhost, and closing one makes room', async () => {
  const { broker, connect, ending } = await start();
  await broker.session().admin.setLimits({ connections: 2, channels: 2 });
  await broker.idle();
  const [first, second] = [await connect('guest'), await connect('guest')];
  await expect(connect('guest')).rejects.toThrow(/ConnectionClose/);
  expect(JSON.stringify(broker.log.lines)).toMatch(/limit of 2 connections/);

  await (await first.createChannel()).close();
  await Promise.all([first.createChannel(), second.createChannel()]);
  const ended = ending(second);
  second.createChannel().catch(() => {});
  expect(await ended).toMatch(/530.*limit of 2 channels/);
  await (await connect('guest')).createChannel();
});

test('direct reply-to takes no permission, and a user learns no counts of what it may not read', async () => {
  const { broker, connect } = await start();
  await broker.addUser('ann', { '/': { configure: '^q$', write: '^amq\\.default$' } });
  const [server, client] = [await broker.channel(), await broker.channel(await connect('ann'))];
  await server.assertQueue('q');
  const replied = new EventTarget();
  await client.consume('amq.rabbitmq.reply-to', () => replied.dispatchEvent(new Event('reply')), { noAck: true });
  client.sendToQueue('q', Buffer.from('ask'), { replyTo: 'amq.rabbitmq.reply-to' });
  client.sendToQueue('q', Buffer.from('stays'));
  await client.waitForConfirms();
  server.sendToQueue((await server.get('q')).properties.replyTo, Buffer.from('answer'));
  await once(replied, 'reply');

  expect(await server.checkQueue('q')).toMatchObject({ messageCount: 1 });
  expect(await client.checkQueue('q')).toMatchObject({ messageCount: 0 });
  expect(await client.assertQueue('q')).toMatchObject({ messageCount: 0 });
  expect(await client.deleteQueue('q')).toEqual({ messageCount: 0 });
});
