import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FRAME, FrameReader, readContentHeader, writeContentFrames } from '../../../src/amqp/codec/frames.ts';
import { ByteReader, ByteWriter } from '../../../src/core/bytes.ts';
import { frame, header } from '../../support/raw-client.ts';
import { bytes, damaged, outcomeOf, outcomesOfPrefixes, SEEDED } from './samples.ts';

const frames = fc.array(fc.tuple(fc.constantFrom(...Object.values(FRAME)), fc.nat(65_535), bytes()), {
  minLength: 1,
  maxLength: 5,
});
const encode = (list) => Buffer.concat(list.map((parts) => frame(...parts)));

function decode(chunks, frameMax = 4096) {
  const reader = new FrameReader(frameMax);
  const read = [];
  for (const chunk of chunks) {
    reader.push(chunk);
    for (let next = reader.next(); next; next = reader.next()) read.push(next);
  }
  // Payloads are taken last, because a frame may wait while more is pushed.
  return read.map(({ type, channel, payload }) => [type, channel, payload.slice(payload.end - payload.at)]);
}

test('frames are the same wherever the stream is cut', () => {
  const property = fc.property(frames, (list) => {
    const whole = encode(list);
    for (let at = 0; at <= whole.length; at++) {
      expect(decode([whole.subarray(0, at), whole.subarray(at)])).toEqual(list);
    }
    expect(decode(Array.from(whole, (byte) => Buffer.of(byte)))).toEqual(list);
  });
  fc.assert(property, { ...SEEDED, numRuns: 40 });
});

test('a damaged stream is read or is malformed', () => {
  const property = fc.property(damaged(frames.map(encode)), (whole) => {
    expect(outcomeOf(() => decode([whole]))).toBeOneOf(['read', 'malformed']);
  });
  fc.assert(property, SEEDED);
});

test('a payload may reach frame_max, and a larger one is refused before it comes', () => {
  expect(decode([frame(FRAME.body, 1, Buffer.alloc(4096))])).toHaveLength(1);
  expect(() => decode([frame(FRAME.body, 1, Buffer.alloc(4097)).subarray(0, 7)])).toThrow(/larger than frame_max/);
});

test.for([
  [0, []],
  [4088, [4088]],
  [4089, [4088, 1]],
  [8176, [4088, 4088]],
])('a body of %i bytes is written in frames within frame_max', ([length, expected]) => {
  const writer = new ByteWriter();
  const body = Buffer.alloc(length, 'abcdefg');
  writeContentFrames(writer, 1, { properties: Buffer.alloc(2), body }, 4096);
  const [first, ...parts] = decode([writer.finish()]).map(([, , payload]) => payload);
  expect(readContentHeader(new ByteReader(first)).bodyBytes).toBe(length);
  expect(parts.map((part) => part.length)).toEqual(expected);
  expect(Buffer.concat(parts).equals(body)).toBe(true);
});

test('a content header that is cut short is malformed', () => {
  const fixedPart = header(1, 5).subarray(7, 19);
  expect(outcomesOfPrefixes(fixedPart, (part) => readContentHeader(new ByteReader(part)))).toEqual(
    new Set(['malformed']),
  );
});
