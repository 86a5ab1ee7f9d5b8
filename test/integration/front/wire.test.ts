import { once } from 'node:events';
import { expect, test } from 'vitest';
import { Properties } from '../../../src/core/message/properties.ts';
import { field, Table } from '../../../src/core/message/table.ts';
import { MINUTE } from '../../support/broker.ts';
import { range } from '../../support/client.ts';
import { body, header, message, method, RawClient, repeat } from '../../support/raw-client.ts';
import { delay, publish, startFront } from './harness.ts';

const PATIENCE = { timeout: 15_000 };
const headed = (headers) => ({ headers: Table.of(headers) });
const DELAYED = headed({ 'x-delay': field.integer(MINUTE) });
const held = (channel, exchange = 'later') => message(channel, 'k', 'held', { exchange, properties: DELAYED });

test('a client that waits for nothing is served in order, and may hang up at once', async () => {
  const { raw, scheduled, ready } = await startFront();
  const client = await raw();
  const delayedType = Table.of({ 'x-delayed-type': field.text('direct') });
  client.write(
    method(1, 'exchange.declare', { exchange: 'new', type: 'x-delayed-message', noWait: true, arguments: delayedType }),
    method(1, 'confirm.select', { noWait: true }),
    held(1, 'new'),
    method(1, 'channel.close'),
  );
  await client.expect('basic.ack', { deliveryTag: 1 });
  await client.expect('channel.close-ok');

  client.socket.end(Buffer.concat([method(1, 'channel.open'), held(1), message(1, 'jobs', 'prompt'), held(1)]));
  await expect.poll(async () => [await scheduled(), await ready()], PATIENCE).toEqual([3, 1]);
});

test("Tarry's refusal waits for the end of a message that is passing, and the channel's number works again", async () => {
  const { raw, broker, scheduled } = await startFront();
  const client = await raw();
  await client.call(1, 'confirm.select');
  const bad = message(1, 'jobs', 'm', { properties: headed({ 'x-deliver-in': field.text('soon') }) });
  client.write(held(1), bad, held(1), method(1, 'basic.publish', { routingKey: 'jobs' }), header(1, 2), body(1, 'a'));
  await client.expect('basic.ack', { deliveryTag: 1 });
  await expect.poll(() => broker.log.lines.some(({ code }) => code === 406), PATIENCE).toBe(true);
  client.write(body(1, 'b'), method(1, 'channel.close'));

  expect((await client.until('channel.close')).replyText).toContain('x-deliver-in');
  await client.expect('channel.close-ok');
  client.write(method(1, 'channel.close-ok'));
  await client.call(1, 'channel.open');
  await client.call(1, 'confirm.select');
  client.write(held(1));
  await client.expect('basic.ack', { deliveryTag: 1 });
  expect(await scheduled()).toBe(2);
});

test('a refusal by RabbitMQ in the middle of a held message leaves the connection sound', async () => {
  const { raw, scheduled } = await startFront();
  const client = await raw();
  const begun = [
    method(1, 'basic.publish', { exchange: 'later' }),
    header(1, 2, Properties.of(DELAYED).bytes),
    body(1, 'a'),
  ];
  client.write(message(1, 'k', 'm', { exchange: 'missing' }), ...begun);
  await client.expect('channel.close', { replyCode: 404 });
  client.write(body(1, 'b'), method(1, 'channel.close-ok'));
  await client.call(1, 'channel.open');
  expect(await scheduled()).toBe(0);
});

test('every channel that the client is offered works, and the next is refused', async () => {
  const { raw } = await startFront();
  const client = await raw({ channelMax: 2 });
  await client.call(2, 'channel.open');
  await client.call(2, 'confirm.select');
  client.write(held(2));
  await client.expect('basic.ack');
  client.write(method(3, 'channel.open'));
  await client.expect('connection.close', { replyCode: 530 });
  client.write(method(0, 'connection.close-ok'));
  expect(await client.rest()).toEqual([]);
});

test("Tarry's confirms never fall inside a delivery", async () => {
  const { channel, direct } = await startFront();
  await Promise.all(range(12).map(() => publish(direct, '', 'jobs', Buffer.alloc(1 << 20))));
  const confirms = [];
  const sizes = [];
  await new Promise((resolve) => {
    const receive = ({ content }) => {
      confirms.push(...range(20).map(() => publish(channel, 'later', 'k', 'm', delay(MINUTE))));
      if (sizes.push(content.length) === 12) resolve();
    };
    channel.consume('jobs', receive, { noAck: true });
  });
  await Promise.all(confirms);
  expect(sizes).toEqual(range(12).map(() => 1 << 20));
});

test('while Tarry takes nothing, the client is told, RabbitMQ still serves, and nothing is lost', async () => {
  const { rabbit, broker, raw, scheduled } = await startFront();
  const client = await raw();
  await client.call(1, 'confirm.select');
  await client.call(2, 'channel.open');
  const { gate } = broker.session(rabbit.vhost);
  gate.setPressure('disk-low');
  client.write(held(1), message(1, 'jobs', 'prompt'));
  await expect.poll(() => client.inbox.length, PATIENCE).toBe(2);
  expect(client.inbox.splice(0)).toContainEqual({
    channel: 0,
    name: 'connection.blocked',
    reason: 'the disk is nearly full',
  });
  await client.call(2, 'queue.declare', { queue: 'jobs', passive: true });

  client.write(repeat(40, () => message(1, 'k', Buffer.alloc(1 << 20), { exchange: 'later', properties: DELAYED })));
  expect(await scheduled()).toBe(0);
  gate.setPressure(undefined);
  await client.expect('connection.unblocked');
  await client.until('basic.ack', ({ deliveryTag }) => deliveryTag === 42);
  expect(await scheduled()).toBe(41);
});

test('a client loses its connection with RabbitMQ, and is served again when that is back', async () => {
  const { link, broker, connect, open, scheduled } = await startFront({ linked: true });
  const connection = await connect();
  const closed = new Promise((resolve) => connection.on('close', resolve));
  link.reset();
  await closed;
  await expect(connect()).rejects.toThrow();
  expect(broker.log.lines.map(({ msg }) => msg).join()).toContain('RabbitMQ');
  link.mend();
  await publish(await open(), 'later', 'k', 'm', delay(MINUTE));
  expect(await scheduled()).toBe(1);
});

test('a stop tells clients why, and another protocol is turned away', async () => {
  const { broker, connect } = await startFront();
  const stranger = await RawClient.connect(broker.server.frontPort);
  stranger.socket.removeAllListeners('data');
  stranger.write(Buffer.from('AMQP\x03\x01\x00\x00'));
  expect((await once(stranger.socket, 'data'))[0].toString()).toBe('AMQP\x00\x00\x09\x01');

  const closed = once(await connect(), 'close');
  await broker.restart();
  expect((await closed)[0].message).toContain('320');
});
