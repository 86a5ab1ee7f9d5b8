import { once } from 'node:events';
import { expect, test } from 'vitest';
import { CLOSE_TIMEOUT_MS } from '../../src/amqp/limits.ts';
import { body, header, message, method, repeat } from '../support/raw-client.ts';
import { eventually, KIB, MIB, startScene } from './scene.ts';

const missing = method(1, 'queue.declare', { queue: 'missing', passive: true });
const allRead = (scene, client) => eventually(() => scene.socketOf(client)?.bytesRead).toBe(client.socket.bytesWritten);

test('channel closes that cross are both answered, and the number can be used again', async () => {
  const client = await (await startScene()).open();
  client.write(missing, method(1, 'channel.close'));
  await client.expect('channel.close', { replyCode: 404 });
  client.write(method(1, 'channel.close-ok'));
  await client.expect('channel.close-ok');
  expect(await client.call(1, 'channel.open')).toMatchObject({ channel: 1 });
});

test('connection closes that cross are both answered', async () => {
  const client = await (await startScene()).open();
  client.write(method(2, 'basic.qos'), method(0, 'connection.close'));
  expect(await client.rest()).toMatchObject([
    { name: 'connection.close', replyCode: 504 },
    { name: 'connection.close-ok' },
  ]);
});

test('an error in what came before connection.close is told before close-ok', async () => {
  const client = await (await startScene()).open();
  const consume = method(1, 'basic.consume', { queue: 'q', consumerTag: 't', noWait: true });
  client.write(consume, consume, method(0, 'connection.close'));
  expect(await client.rest()).toMatchObject([
    { name: 'connection.close', replyCode: 530 },
    { name: 'connection.close-ok' },
  ]);
});

test.for([1, 3000])('%i messages and an immediate hang-up are all kept', async (count) => {
  const scene = await startScene();
  const client = await scene.open();
  const declare = method(1, 'queue.declare', { queue: 'q', durable: true, noWait: true });
  client.socket.end(Buffer.concat([declare, repeat(count, () => message(1, 'q', Buffer.alloc(8 * KIB)))]));
  await eventually(scene.depth).toBe(count);
});

test('close-ok follows the confirms of all that came before connection.close', async () => {
  const scene = await startScene();
  const client = await scene.open();
  await client.call(1, 'confirm.select');
  client.write(
    repeat(3000, () => message(1, 'q', 'x')),
    method(0, 'connection.close'),
  );
  expect((await client.rest()).slice(-2)).toMatchObject([
    { name: 'basic.ack', deliveryTag: 3000 },
    { name: 'connection.close-ok' },
  ]);
  expect(await scene.depth()).toBe(3000);
});

test('half a message is dropped with its connection', async () => {
  const scene = await startScene();
  const client = await scene.open();
  client.write(message(1, 'q', 'whole'), method(1, 'basic.publish', { routingKey: 'q' }), header(1, 2), body(1, 'x'));
  await client.call(0, 'connection.close');
  expect(await scene.depth()).toBe(1);
});

test('pipelined nowait methods take effect in order, with no replies', async () => {
  const client = await (await startScene()).open();
  const noWait = (name, fields) => method(1, name, { noWait: true, ...fields });
  client.write(
    noWait('exchange.declare', { exchange: 'e', type: 'direct' }),
    noWait('queue.declare', { queue: 'p' }),
    noWait('queue.bind', { queue: 'p', exchange: 'e', routingKey: 'k' }),
    message(1, 'k', 'purged', { exchange: 'e' }),
    noWait('queue.purge', { queue: 'p' }),
    message(1, 'k', 'kept', { exchange: 'e' }),
    noWait('exchange.delete', { exchange: 'e' }),
    noWait('basic.consume', { queue: 'p', consumerTag: 't' }),
  );
  expect(`${(await client.expect('basic.deliver', { consumerTag: 't' })).body}`).toBe('kept');
  client.write(noWait('basic.cancel', { consumerTag: 't' }), noWait('queue.delete', { queue: 'p' }));
  await client.call(1, 'basic.qos');
});

test('a reset gives back unacknowledged messages and exclusive queues', async () => {
  const scene = await startScene();
  const client = await scene.open();
  await client.call(1, 'queue.declare', { queue: 'mine', exclusive: true });
  client.write(message(1, 'mine', 'a'), message(1, 'q', 'b'), method(1, 'basic.consume', { queue: 'q' }));
  await client.until('basic.deliver');
  client.socket.resetAndDestroy();
  await eventually(scene.broker.counts).toMatchObject({ ready: 1, leased: 0 });
  expect(await scene.depth()).toBe(1);
});

test('a client that has finished sending and does not read is dropped', async () => {
  const scene = await startScene();
  const client = await scene.open();
  client.socket.pause();
  client.write(message(1, 'q', Buffer.alloc(16 * MIB)), method(1, 'basic.get', { queue: 'q' }));
  await eventually(() => scene.socketOf(client).writableLength).toBeGreaterThan(0);
  client.socket.end();
  await once(scene.socketOf(client), 'end');
  scene.broker.networkClock.advance(CLOSE_TIMEOUT_MS);
  await eventually(scene.broker.counts).toMatchObject({ ready: 1, leased: 0 });
});

test('a stop does not wait for a client that has not spoken', async () => {
  const scene = await startScene();
  const client = await scene.connect();
  await allRead(scene, client);
  await scene.stop();
  expect(await client.rest()).toEqual([]);
});

test('a stop does not work through a long line of methods', async () => {
  const scene = await startScene();
  const client = await scene.open();
  const resume = scene.stallDisk();
  client.write(repeat(1000, (index) => method(1, 'queue.declare', { queue: `q${index}` })));
  await allRead(scene, client);
  const stopped = scene.stop();
  await new Promise(setImmediate);
  scene.broker.networkClock.advance(CLOSE_TIMEOUT_MS);
  resume();
  await client.expect('queue.declare-ok');
  expect(await client.next()).toMatchObject({ name: 'connection.close', replyCode: 320 });
  client.write(method(0, 'connection.close-ok'));
  await stopped;
});
