import { expect, test } from 'vitest';
import { FrameReader } from '../../src/amqp/codec/frames.ts';
import { Handshake } from '../../src/bridges/rabbitmq/front/handshake.ts';
import { field, Table } from '../../src/core/message/table.ts';
import { method } from '../support/raw-client.ts';

const ELSEWHERE = '192.0.2.7';
const between = (client, upstream) => new Handshake({ remoteAddress: client }, { remoteAddress: upstream });

function frameOf(name, fields) {
  const reader = new FrameReader(8192);
  reader.push(method(0, name, fields));
  return reader.next();
}

test.each([
  ['PLAIN', Buffer.from('\0guest\0guest')],
  ['PLAIN', Buffer.from('ann\0guest\0guest')],
  ['AMQPLAIN', Table.of({ LOGIN: field.text('guest'), PASSWORD: field.text('guest') }).bytes],
  ['ANONYMOUS', Buffer.alloc(0)],
])('guest by %s is refused from another machine, where RabbitMQ would take it for local', (mechanism, response) => {
  const login = frameOf('connection.start-ok', { mechanism, response });
  expect(() => between(ELSEWHERE, '127.0.0.1').fromClient(login)).toThrow("'guest' can only connect via localhost");
  expect(between('::1', '127.0.0.1').fromClient(login)).toBeUndefined();
  // RabbitMQ then sees no loopback, and applies its own rule.
  expect(between(ELSEWHERE, '192.0.2.8').fromClient(login)).toBeUndefined();
});

test('other users may come from anywhere', () => {
  const handshake = between(ELSEWHERE, '127.0.0.1');
  handshake.fromClient(frameOf('connection.start-ok', { response: Buffer.from('\0ann\0secret') }));
  expect(handshake.user).toBe('ann');
});

test("a login that would use Tarry's certificate is neither offered nor passed on", () => {
  const handshake = between('127.0.0.1', '127.0.0.1');
  const start = {
    serverProperties: Table.EMPTY,
    mechanisms: Buffer.from('EXTERNAL PLAIN'),
    locales: Buffer.from('en'),
  };
  expect(handshake.fromUpstream(frameOf('connection.start', start)).mechanisms.toString()).toBe('PLAIN');
  expect(() => handshake.fromClient(frameOf('connection.start-ok', { mechanism: 'EXTERNAL' }))).toThrow('use PLAIN');
});

test.each([
  { limit: 2047, offered: 2046, wanted: 2046, told: 2047 },
  { limit: 2047, offered: 2046, wanted: 10, told: 11 },
  { limit: 2047, offered: 2046, wanted: 2047, told: 2047 },
  { limit: 2047, offered: 2046, wanted: 0, told: undefined },
  { limit: 0, offered: 65_534, wanted: 0, told: 65_535 },
])('of $limit channels the client is offered $offered, and if it wants $wanted RabbitMQ is told $told', (row) => {
  const handshake = between('127.0.0.1', '127.0.0.1');
  expect(handshake.fromUpstream(frameOf('connection.tune', { channelMax: row.limit })).channelMax).toBe(row.offered);
  expect(handshake.fromClient(frameOf('connection.tune-ok', { channelMax: row.wanted }))?.channelMax).toBe(row.told);
});
