import { expect, test } from 'vitest';
import { type Address, keyOf, PreparedMessage } from '../../bench/client/prepared-message.ts';
import { type Frame, FrameReader, readContentHeader } from '../../src/amqp/codec/frames.ts';
import { readMethod } from '../../src/amqp/codec/methods.ts';
import { Properties } from '../../src/core/message/properties.ts';
import { field } from '../../src/core/message/table.ts';

const SIZES = { bodyBytes: 256, frameMax: 4096 };

function writeAndRead(address: Address, copy: { number: number; timeMs: number }) {
  const message = new PreparedMessage(address, SIZES);
  const frames = Buffer.alloc(message.length * 2);
  message.write(frames, 0, { number: 1, timeMs: 999_999_999_999 });
  message.write(frames, message.length, copy);
  const reader = new FrameReader(SIZES.frameMax);
  reader.push(frames.subarray(message.length));
  const next = (): Frame['payload'] => (reader.next() as Frame).payload;
  const method = readMethod(next());
  const { bodyBytes, properties } = readContentHeader(next());
  return { method, properties: Properties.parse(properties), body: next().slice(bodyBytes) };
}

test.each([1, 3_456_000_000, 1_800_000_000_123])('a copy carries %d in its header', (timeMs) => {
  const address = { exchange: 'later', routingKey: 'orders' };
  const { method, properties, body } = writeAndRead({ ...address, header: 'x-delay' }, { number: 70_000, timeMs });

  expect(method).toMatchObject({ name: 'basic.publish', ...address });
  expect(properties.headers.get('x-delay')).toEqual({ type: 'integer', value: timeMs });
  expect(properties.get('deliveryMode')).toBe(2);
  expect([body.length, body.readUInt32BE(0)]).toEqual([256, 70_000]);
});

test.each([1, 1000, 3_456_000_000])('a copy carries %d as its expiration', (timeMs) => {
  const { properties } = writeAndRead({ exchange: '', routingKey: 'waiting' }, { number: 0, timeMs });

  expect(Number(properties.get('expiration'))).toBe(timeMs);
  expect(properties.get('deliveryMode')).toBe(2);
});

test('a body that needs several frames is refused', () => {
  expect(() => new PreparedMessage({ exchange: '', routingKey: 'q' }, { bodyBytes: 4089, frameMax: 4096 })).toThrow(
    /frame_max of 4096/,
  );
});

test.each([0, 7, 4_000_000_000])('copy %d carries a key of its own beside its time', (number) => {
  const address = { exchange: '', routingKey: 'orders', header: 'x-deliver-in', keyPrefix: 'order:' };
  const { headers } = writeAndRead(address, { number, timeMs: 5000 }).properties;

  expect(headers.get('x-schedule-key')).toEqual(field.text(keyOf('order:', number)));
  expect(headers.get('x-deliver-in')).toEqual(field.integer(5000));
});

test('an undelayed copy carries no time', () => {
  const { properties } = writeAndRead({ exchange: '', routingKey: 'q', undelayed: true }, { number: 3, timeMs: 9 });

  expect(properties.bytes).toEqual(Properties.of({ deliveryMode: 2 }).bytes);
});
