import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PROTOCOL_HEADER } from '../../src/amqp/codec/frames.ts';
import { field, Table } from '../../src/core/message/table.ts';
import { body, header, message, method } from '../support/raw-client.ts';
import { damaged, SEEDED } from './codec/samples.ts';
import { eventually, MIB, startScene } from './scene.ts';
import { nested, VIOLATIONS } from './violations.ts';

const closing = (replyCode, text) => ({ replyCode, replyText: expect.stringMatching(text) });
const publish = method(1, 'basic.publish', { routingKey: 'q' });
const withHeaders = (headers) => message(1, 'q', 'x', { properties: { headers } });

test.for(VIOLATIONS)('%s closes the connection, and what came before it is kept', async ([, frames, code, text]) => {
  const scene = await startScene();
  const client = await scene.open();
  client.write(message(1, 'q', 'before'), ...frames, message(1, 'q', 'after'));
  expect(await client.until('connection.close')).toMatchObject(closing(code, text));
  client.write(method(0, 'connection.close-ok'));
  expect(await client.rest()).toEqual([]);
  expect(await scene.depth()).toBe(1);
});

test.for([
  ['immediate', [method(1, 'basic.publish', { immediate: true })], 60, 40],
  ['a broken message', [publish, body(1, 'x')], 60, 40],
  ['an unopened channel', [method(2, 'basic.qos')], 60, 10],
])('the close for %s names the method', async ([, frames, classId, methodId]) => {
  const client = await (await startScene()).open();
  client.write(...frames);
  expect(await client.next()).toMatchObject({ name: 'connection.close', classId, methodId });
});

// biome-ignore format: one case to a line
test.for([
  ['a body over 16 MiB', () => [message(1, 'q', Buffer.alloc(16 * MIB + 1))], /size 16777217 is larger than the limit of 16777216/],
  ['a body announced as 2^63 bytes', () => [publish, header(1, 2 ** 63), body(1, 'x')], /larger than the limit of 16777216/],
  ['headers nested too deep', () => [withHeaders(nested(33))], /nested deeper than the limit of 32/],
  ['arguments nested too deep', () => [method(1, 'queue.declare', { arguments: nested(1000) })], /nested deeper/],
  ['a bad delay', () => [withHeaders(Table.of({ 'x-deliver-in': field.text('soon') }))], /x-deliver-in/],
  ['an unknown delivery tag', () => [method(1, 'basic.ack', { deliveryTag: 7 })], /unknown delivery tag 7/],
])('%s closes only its channel', async ([, frames, text]) => {
  const scene = await startScene();
  const client = await scene.open();
  await client.call(2, 'channel.open');
  await client.call(1, 'confirm.select');
  client.write(message(1, 'q', 'before'), ...frames(), message(1, 'q', 'after'), method(1, 'basic.qos'));
  await client.expect('basic.ack', { deliveryTag: 1 });
  await client.expect('channel.close', { channel: 1, ...closing(406, text) });
  await client.call(2, 'basic.qos');
  client.write(method(1, 'channel.close-ok'));
  await client.call(1, 'channel.open');
  client.write(message(1, 'q', 'again'));
  expect(await client.call(1, 'queue.purge', { queue: 'q' })).toMatchObject({ messageCount: 2 });
});

test('a body of exactly 16 MiB and headers nested 32 deep pass', async () => {
  const client = await (await startScene()).open();
  const content = Buffer.alloc(16 * MIB, 'abcdefg');
  client.write(message(1, 'q', content, { properties: { headers: nested(32) } }));
  client.write(method(1, 'basic.get', { queue: 'q' }));
  expect((await client.expect('basic.get-ok')).body.equals(content)).toBe(true);
});

test.for(['x'.repeat(255), '单'.repeat(85), `a${'😀'.repeat(63)}`])(
  'a reply about a long name is shortened and keeps its cause (%#)',
  async (queue) => {
    const client = await (await startScene()).open();
    await client.call(1, 'queue.declare', { queue, durable: true });
    client.write(method(1, 'queue.declare', { queue, durable: false }));
    const { replyText } = await client.expect('channel.close', closing(406, /^PRECONDITION_FAILED - .*….*$/));
    expect(replyText).toContain('durable');
    expect(replyText).not.toContain('\ufffd');
  },
);

test('no damage to a valid dialogue harms the broker or leaves anything held', async () => {
  const scene = await startScene();
  const headers = Table.of({ 'x-deliver-in': field.text('1h'), CC: field.array([field.text('k')]) });
  const rules = Table.of({ 'x-message-ttl': field.integer(5000) });
  const dialogue = Buffer.concat([
    PROTOCOL_HEADER,
    ...['start-ok', 'tune-ok', 'open'].map((name) => method(0, `connection.${name}`)),
    method(1, 'channel.open'),
    method(1, 'confirm.select'),
    method(1, 'exchange.declare', { exchange: 'e', type: 'topic' }),
    method(1, 'queue.declare', { arguments: rules }),
    method(1, 'queue.bind', { exchange: 'e', routingKey: '#' }),
    message(1, 'k', 'later', { exchange: 'e', properties: { headers } }),
    message(1, 'k', 'now', { exchange: 'e', mandatory: true, properties: { expiration: '900', priority: 1 } }),
    method(1, 'basic.get'),
    method(1, 'basic.nack', { deliveryTag: 1, requeue: true }),
    method(1, 'basic.consume'),
    method(1, 'channel.close'),
    method(0, 'connection.close'),
  ]);
  const property = fc.asyncProperty(damaged(fc.constant(dialogue)), async (bytes) => {
    const client = await scene.connect();
    // The answers are not parsed, because one of them may be a protocol header.
    client.socket.removeAllListeners('data').resume().end(bytes);
    await client.closed;
  });
  await fc.assert(property, { ...SEEDED, numRuns: 400 });
  await eventually(async () => (await scene.broker.counts()).leased).toBe(0);
  expect((await scene.broker.counts()).scheduled).toBeGreaterThan(50);
  expect(new Set(scene.broker.log.lines.map(({ code }) => code))).not.toContain(541);
  await scene.broker.advance(2 * 3_600_000);
});
