import { FRAME } from '../../src/amqp/codec/frames.ts';
import { ByteWriter } from '../../src/core/bytes.ts';
import { Properties } from '../../src/core/message/properties.ts';
import { Table } from '../../src/core/message/table.ts';
import { body, frame, header, method } from '../support/raw-client.ts';

const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
const publish = method(1, 'basic.publish', { routingKey: 'q' });
const qos = method(1, 'basic.qos');
const payloadOf = (bytes) => bytes.subarray(7, -1);
const unknownField = new Table(Buffer.from('\x01k?', 'latin1'));
const withHeaders = (headers) => header(1, 0, Properties.of({ headers }).bytes);

export function nested(depth) {
  if (depth === 1) return Table.EMPTY;
  const { bytes } = nested(depth - 1);
  return new Table(new ByteWriter().shortText('k').text('F').u32(bytes.length).raw(bytes).finish());
}

/** What is sent on a connection with channel 1 open, and the code and text with which the connection is closed. */
// biome-ignore format: one case to a line
export const VIOLATIONS = [
  ['a bad frame end', [qos.subarray(0, -1), hex('00')], 501, /does not end with 0xCE/],
  ['an unknown frame type', [frame(9, 1)], 501, /no frame type 9/],
  ['a frame above frame_max', [hex('03 0001 7fffffff')], 501, /larger than frame_max, 131072/],
  ['an unknown method', [frame(FRAME.method, 1, hex('003c 03e7'))], 501, /no method 999 in class 60/],
  ['an unknown class', [frame(FRAME.method, 1, hex('03e7 000a'))], 501, /no method 10 in class 999/],
  ['an unknown method on channel 0', [frame(FRAME.method, 0, hex('000a 03e7'))], 501, /no method 999 in class 10/],
  ['an empty method frame', [frame(FRAME.method, 1)], 501, /runs past the end/],
  ['a method cut short', [frame(FRAME.method, 1, payloadOf(qos).subarray(0, -1))], 501, /runs past the end/],
  ['bytes behind a method', [frame(FRAME.method, 1, Buffer.concat([payloadOf(qos), hex('00')]))], 501, /left over after basic.qos/],
  ['a heartbeat on a channel', [frame(FRAME.heartbeat, 1)], 505, /heartbeat came on channel 1/],
  ['content on channel 0', [header(0, 1)], 505, /channel 0 carries no content/],
  ['a header with no publish', [header(1, 1)], 505, /expected a method, got a content header/],
  ['a body with no publish', [body(1, 'x')], 505, /expected a method, got a body/],
  ['a body with no header', [publish, body(1, 'x')], 505, /expected a content header, got a body/],
  ['two headers', [publish, header(1, 1), header(1, 1)], 505, /expected a body, got a content header/],
  ['a method in place of a header', [publish, qos], 505, /expected a content header, got a method/],
  ['a method inside a body', [publish, header(1, 2), body(1, 'x'), qos], 505, /expected the rest of a body/],
  ['a header of another class', [publish, frame(FRAME.header, 1, hex('0032 0000 0000000000000000 0000'))], 505, /class 50/],
  ['a body longer than announced', [publish, header(1, 2), body(1, 'xyz')], 501, /longer than the 2 bytes/],
  ['a last body frame that is too long', [publish, header(1, 2), body(1, 'x'), body(1, 'yz')], 501, /longer than the 2 bytes/],
  ['properties cut short', [publish, header(1, 0, hex('8000'))], 501, /runs past the end/],
  ['an argument of unknown type', [method(1, 'queue.declare', { queue: 'x', arguments: unknownField })], 501, /unknown type 0x3f/],
  ['a header of unknown type', [publish, withHeaders(unknownField)], 501, /unknown type 0x3f/],
  ['a queue name that is not UTF-8', [frame(FRAME.method, 1, hex('0032 000a 0000 02fffe 02 00000000'))], 501, /not valid UTF-8/],
  ['a routing key that is not UTF-8', [frame(FRAME.method, 1, hex('003c 0028 0000 00 02c328 00')), header(1, 0)], 501, /not valid UTF-8/],
  ['a method on an unopened channel', [method(2, 'basic.qos')], 504, /expected channel.open on channel 2, got basic.qos/],
  ['content on an unopened channel', [header(2, 1)], 505, /channel 2/],
  ['a second channel.open', [method(1, 'channel.open')], 504, /channel 1 is already open/],
  ['channel.open without waiting for close-ok', [method(1, 'channel.close'), method(1, 'channel.open')], 504, /channel 1 .* before its close-ok/],
  ['a channel above channel_max', [method(2048, 'channel.open')], 530, /above channel_max, 2047/],
  ['a channel method on channel 0', [method(0, 'basic.qos')], 504, /basic.qos cannot be sent on channel 0/],
  ['a second connection.open', [method(0, 'connection.open')], 504, /connection.open cannot be sent/],
  ['a connection method on a channel', [method(1, 'connection.open')], 503, /cannot send connection.open on channel 1/],
  ['a method that only servers send', [method(1, 'basic.qos-ok')], 503, /cannot send basic.qos-ok/],
  ['immediate', [method(1, 'basic.publish', { immediate: true }), header(1, 0)], 540, /immediate=true/],
];
