import { expect, test, vi } from 'vitest';
import { OUTLET_BYTES, UNFINISHED_BYTES_MAX, UNSENT_BYTES_MAX, WAITING_BYTES_MAX } from '../../src/amqp/limits.ts';
import { Table } from '../../src/core/message/table.ts';
import { MINUTE } from '../support/broker.ts';
import { body, HEARTBEAT, header, message, method, repeat } from '../support/raw-client.ts';
import { eventually, KIB, MIB, startScene } from './scene.ts';

const numbered = (index, bytes) => Buffer.alloc(bytes, `${index} `);
const numberOf = (delivery) => Number.parseInt(delivery.body.toString('latin1', 0, 10), 10);
const isPaused = (scene, client) => eventually(() => scene.socketOf(client).isPaused()).toBe(true);
const get = (channel) => method(channel, 'basic.get', { queue: 'q', noAck: true });

async function fill(scene, count, bytes) {
  const publisher = await scene.open();
  for (let index = 0; index < count; index++) publisher.write(message(1, 'q', numbered(index, bytes)));
  await publisher.call(0, 'connection.close');
}

test.for([true, false])('a consumer that does not read leaves the rest ready (no-ack: %s)', async (noAck) => {
  const scene = await startScene();
  await fill(scene, 1000, 64 * KIB);
  const client = await scene.open();
  await client.call(1, 'basic.consume', { queue: 'q', noAck });
  client.socket.pause();
  await eventually(() => scene.socketOf(client).writableLength).toBeGreaterThan(0);
  expect((await scene.broker.counts()).ready).toBeGreaterThan(500);
  expect(scene.socketOf(client).writableLength).toBeLessThan(2 * OUTLET_BYTES);

  client.socket.resume();
  for (let index = 0; index < 1000; index++) expect(numberOf(await client.next())).toBe(index);
});

test('tiny messages fill the outlet too, long before their own bytes would', async () => {
  const scene = await startScene();
  await fill(scene, 30_000, 1);
  const client = await scene.open();
  client.socket.pause();
  client.write(message(1, 'nowhere', Buffer.alloc(16 * MIB), { mandatory: true }));
  client.write(method(1, 'basic.consume', { queue: 'q' }));
  await eventually(async () => (await scene.broker.counts()).leased).toBeGreaterThan(0);
  expect((await scene.broker.counts()).ready).toBeGreaterThan(10_000);

  client.socket.resume();
  await client.until('basic.deliver', ({ deliveryTag }) => deliveryTag === 30_000);
});

test('a publisher that is faster than the disk is paused, and not blamed for its silence', async () => {
  const scene = await startScene();
  const client = await scene.open({ tune: { heartbeat: 1 } });
  await client.call(1, 'confirm.select');
  const resume = scene.stallDisk();
  client.write(repeat(500, () => message(1, 'q', Buffer.alloc(64 * KIB))));
  await isPaused(scene, client);
  expect(scene.socketOf(client).bytesRead).toBeLessThan(WAITING_BYTES_MAX + MIB);
  expect(client.inbox).toEqual([]);
  scene.broker.networkClock.advance(MINUTE);

  resume();
  await client.until('basic.ack', ({ deliveryTag }) => deliveryTag === 500);
  expect(await scene.depth()).toBe(500);
});

test('many publishers share one bound, and all get their turn', async () => {
  const scene = await startScene();
  const clients = await Promise.all(Array.from({ length: 12 }, () => scene.open()));
  const resume = scene.stallDisk();
  const messages = repeat(144, () => message(1, 'q', Buffer.alloc(64 * KIB)));
  for (const client of clients) client.write(messages);
  for (const client of clients) await isPaused(scene, client);
  expect(clients.reduce((sum, client) => sum + scene.socketOf(client).bytesRead, 0)).toBeLessThan(40 * MIB);

  resume();
  await Promise.all(clients.map((client) => client.call(1, 'basic.qos')));
  expect(await scene.depth()).toBe(12 * 144);
});

test('a client that does not read its returns is not read', async () => {
  const scene = await startScene();
  const client = await scene.open();
  client.socket.pause();
  for (let index = 0; index < 100; index++) {
    client.write(message(1, 'nowhere', numbered(index, MIB), { mandatory: true }));
  }
  await eventually(() => scene.socketOf(client).writableLength).toBeGreaterThan(UNSENT_BYTES_MAX - MIB);
  await isPaused(scene, client);
  await scene.broker.idle();
  expect(scene.socketOf(client).writableLength).toBeLessThan(UNSENT_BYTES_MAX + WAITING_BYTES_MAX + 2 * MIB);

  client.socket.resume();
  for (let index = 0; index < 100; index++) expect(numberOf(await client.expect('basic.return'))).toBe(index);
});

test.for([1, 100])('basic.get on %i channels waits for a client that does not read', async (channels) => {
  const scene = await startScene();
  await fill(scene, 100, MIB);
  const client = await scene.open();
  for (let channel = 2; channel <= channels; channel++) await client.call(channel, 'channel.open');
  client.socket.pause();
  client.write(repeat(100, (index) => get(1 + (index % channels))));
  await eventually(() => scene.socketOf(client).writableLength).toBeGreaterThan(UNSENT_BYTES_MAX - MIB);
  expect((await scene.broker.counts()).ready).toBeGreaterThan(30);

  client.socket.resume();
  for (let index = 0; index < 100; index++) expect(numberOf(await client.expect('basic.get-ok'))).toBe(index);
});

test('a client that is behind lives by its heartbeats, and when it is dropped its gets end with it', async () => {
  const scene = await startScene();
  await fill(scene, 70, MIB);
  const client = await scene.open({ tune: { heartbeat: 60 } });
  client.socket.pause();
  client.write(repeat(70, () => method(1, 'basic.get', { queue: 'q' })));
  await eventually(() => scene.socketOf(client).writableLength).toBeGreaterThan(UNSENT_BYTES_MAX - MIB);
  await scene.broker.idle();
  for (let beat = 0; beat < 5; beat++) {
    client.write(HEARTBEAT);
    await eventually(() => scene.socketOf(client).bytesRead).toBe(client.socket.bytesWritten);
    scene.broker.networkClock.advance(MINUTE);
    expect(scene.warnings()).toEqual([]);
  }
  scene.broker.networkClock.advance(2 * MINUTE);
  expect(scene.warnings()).toEqual(['connection closed: no heartbeat for 120 s']);
  await eventually(scene.depth).toBe(70);
});

test('small replies to a client that does not read share their writes, each of which costs memory', async () => {
  const scene = await startScene();
  const client = await scene.open();
  client.socket.pause();
  client.write(message(1, 'nowhere', Buffer.alloc(16 * MIB), { mandatory: true }));
  await eventually(() => scene.socketOf(client).writableLength).toBeGreaterThan(0);
  const write = vi.spyOn(scene.socketOf(client), 'write');
  client.write(
    repeat(1000, () => get(1)),
    method(1, 'basic.qos'),
    message(1, 'q', 'last'),
  );
  await eventually(scene.depth).toBe(1);
  expect(write.mock.calls.length).toBeLessThan(10);

  client.socket.resume();
  await client.expect('basic.return');
  for (let index = 0; index < 1000; index++) await client.expect('basic.get-empty');
  await client.expect('basic.qos-ok');
});

const begin = (channel, bodyBytes, properties) =>
  Buffer.concat([
    method(channel, 'channel.open'),
    method(channel, 'basic.publish', { routingKey: 'q' }),
    header(channel, bodyBytes, properties),
  ]);
const largeProperties = Buffer.concat([Buffer.from('20000001f007016b530001f000', 'hex'), Buffer.alloc(0x1f000)]);

test.for([
  ['bodies', () => repeat(9, (index) => Buffer.concat([begin(index + 2, 16 * MIB), body(index + 2, 'x')]))],
  ['properties', () => repeat(1100, (index) => begin(index + 2, 1, largeProperties))],
])('unfinished messages whose %s pass the limit close the connection', async ([, frames]) => {
  const client = await (await startScene()).open();
  client.write(frames(), method(0, 'connection.close'));
  expect(await client.until('connection.close')).toMatchObject({
    replyCode: 506,
    replyText: expect.stringContaining(`limit of ${UNFINISHED_BYTES_MAX} bytes`),
  });
});

test('open transactions count against the same limit, until they end', async () => {
  const scene = await startScene();
  const client = await scene.open();
  const content = Buffer.alloc(15 * MIB);
  const hold = async (channel) => {
    await client.call(channel, 'channel.open');
    await client.call(channel, 'tx.select');
    for (let count = 0; count < 4; count++) client.write(message(channel, 'q', content));
  };
  await hold(2);
  await client.call(2, 'tx.rollback');
  await hold(3);
  await client.call(3, 'channel.close');
  await hold(4);
  await hold(5);
  await client.call(5, 'basic.qos');
  client.write(message(2, 'q', content));
  await client.expect('connection.close', { replyCode: 506 });
  expect(await scene.depth()).toBe(0);
});

test('a low disk blocks publishers, but not consumers, until it passes', async () => {
  const scene = await startScene();
  await fill(scene, 1, 10);
  const [publisher, consumer] = [await scene.open({ tune: { heartbeat: 10 } }), await scene.open()];
  await publisher.call(1, 'confirm.select');
  const readyz = () => fetch(`http://127.0.0.1:${scene.broker.server.httpPort}/readyz`);

  scene.gate.setPressure('disk-low');
  publisher.write(message(1, 'q', 'blocked'));
  await publisher.expect('connection.blocked', { reason: 'the disk is nearly full' });
  await consumer.call(1, 'basic.consume', { queue: 'q' });
  await consumer.expect('basic.deliver');
  expect(await (await readyz()).json()).toMatchObject({ status: 503, detail: 'the disk is nearly full' });
  scene.broker.networkClock.advance(10 * MINUTE);
  await publisher.expect('heartbeat');
  expect(await scene.broker.counts()).toMatchObject({ ready: 0, leased: 1 });

  // The publisher says nothing more, so only the broker can end the wait.
  scene.gate.setPressure(undefined);
  await publisher.until('connection.unblocked');
  await publisher.expect('basic.ack', { deliveryTag: 1 });
  expect(`${(await consumer.expect('basic.deliver')).body}`).toBe('blocked');
  expect((await readyz()).status).toBe(200);
});

test.for([
  ['a store that is only busy', 'busy', undefined],
  ['a client that did not ask', 'disk-low', { clientProperties: Table.EMPTY }],
])('there is no notice of the wait for %s', async ([, pressure, start]) => {
  const scene = await startScene();
  const client = await scene.open({ start });
  await client.call(1, 'confirm.select');
  scene.gate.setPressure(pressure);
  client.write(message(1, 'q', 'x'));
  await isPaused(scene, client);
  scene.gate.setPressure(undefined);
  expect(await client.next()).toMatchObject({ name: 'basic.ack' });
});

test('a blocked publisher is told of a stop', async () => {
  const scene = await startScene();
  const client = await scene.open();
  scene.gate.setPressure('disk-low');
  client.write(message(1, 'q', 'x'));
  await client.expect('connection.blocked');
  const stopped = scene.stop();
  expect(await client.next()).toMatchObject({ name: 'connection.close', replyCode: 320 });
  client.write(method(0, 'connection.close-ok'));
  await stopped;
});
