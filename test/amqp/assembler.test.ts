import { expect, test } from 'vitest';
import { Assembler } from '../../src/amqp/assembler.ts';
import { FrameReader } from '../../src/amqp/codec/frames.ts';
import { message, method } from '../support/raw-client.ts';

function lastOf(chunk) {
  const assembler = new Assembler({ unfinished: () => {} });
  const reader = new FrameReader(4096);
  reader.push(chunk);
  let last;
  for (let frame = reader.next(); frame; frame = reader.next()) last = assembler.add(frame);
  return last;
}

test('a small message is not copied', () => {
  const chunk = message(1, 'q', 'abc');
  expect(lastOf(chunk).body.buffer).toBe(chunk.buffer);
});

test('a message in a transaction keeps no memory beyond its own bytes', () => {
  const { body, properties } = lastOf(Buffer.concat([method(1, 'tx.select'), message(1, 'q', 'abc')]));
  expect([`${body}`, body.buffer.byteLength, properties.bytes.buffer.byteLength]).toEqual(['abc', 3, 2]);
});
