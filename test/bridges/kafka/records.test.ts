import { crc32c, murmur2, Reader, readRecordsBatch } from '@platformatic/kafka';
import { expect, it } from 'vitest';
import { jsonOf, tableOf } from '../../../src/api/headers.ts';
import { partitionOf } from '../../../src/bridges/kafka/partitioner.ts';
import { encodeBatch } from '../../../src/bridges/kafka/produce.ts';
import { fromRecord, toRecord } from '../../../src/bridges/kafka/records.ts';
import { Properties } from '../../../src/core/message/properties.ts';

const bytes = (text) => (text === null ? null : Buffer.from(text, 'latin1'));
const recordOf = (key, value, headers) => ({
  key: bytes(key),
  value: bytes(value),
  headers: headers.map((pair) => pair.map(bytes)),
});
const messageOf = (headers, body = '', more = {}) => ({
  properties: Properties.of({ headers: tableOf(headers, ''), ...more }),
  body: Buffer.from(body),
});
const ID = ['x-tarry-id', 'id'];
const PRODUCER = { producerId: 2n ** 40n, producerEpoch: 3, compression: 'none' };

/** As the library reads it. */
function sent(message) {
  const batch = encodeBatch({ records: [toRecord(message, 'id')], sequence: 0 }, PRODUCER);
  const [{ key, value, headers }] = readRecordsBatch(Reader.from(batch)).records;
  return { key, value, headers };
}

it('writes a batch with the right lengths, at each width of a number', () => {
  const texts = [0, 21, 22, 63, 64, 8191, 8192].flatMap((length) => ['a'.repeat(length), '单'.repeat(length)]);
  const records = Array.from({ length: 70 }, (_, index) => texts[index % texts.length]).map((text) =>
    toRecord(messageOf({ 'x-kafka-key': text, text }, text), 'id'),
  );
  const bytes = encodeBatch({ records, sequence: 5 }, PRODUCER);
  const batch = readRecordsBatch(Reader.from(bytes));
  expect(batch).toMatchObject({ producerId: 2n ** 40n, producerEpoch: 3, firstSequence: 5, lastOffsetDelta: 69 });
  expect([batch.length, batch.crc]).toEqual([bytes.length - 12, crc32c(bytes.subarray(21))]);
  // The library reads fields in turn, and Kafka steps by the lengths.
  const reader = Reader.from(bytes.subarray(61));
  for (const [index, { offsetDelta, key, value, headers }] of batch.records.entries()) {
    const text = texts[index % texts.length];
    expect([offsetDelta, `${key}`, `${value}`, `${headers[0][1]}`]).toEqual([index, text, text, text]);
    reader.skip(reader.readVarInt());
  }
  expect(reader.remaining).toBe(0);
});

it.each([
  ['nulls', null, null, [['a', null]]],
  ['empties', '', '', [['', '']]],
  ['bytes', '\xff\x00', '\xfe', [['a', '\xc3']]],
  ['a byte-order mark and a NUL', '\xef\xbb\xbfk\x00', 'v', [['__proto__', '\xef\xbb\xbf']]],
  [
    'repeated names',
    'k',
    'v',
    [
      ['a', '1'],
      ['b', null],
      ['a', '\xff'],
    ],
  ],
  [
    'names that are numbers',
    'k',
    'v',
    [
      ['b', ''],
      ['2', ''],
      ['1', ''],
    ],
  ],
  ['a name that is not text', 'k', 'v', [['\xff', 'v']]],
  ['a long name', 'k', 'v', [['n'.repeat(256), 'v']]],
  [
    'names that Tarry would act on',
    null,
    '',
    [
      ['CC', 'q'],
      ['x-kafka-key', 'k'],
      ['x-kafka-null-value', 'true'],
    ],
  ],
])('keeps %s through JSON', (_, key, value, headers) => {
  const { properties, body } = fromRecord(recordOf(key, value, headers), 'somewhere');
  const exported = JSON.parse(JSON.stringify(jsonOf(properties.headers)));
  expect(sent(messageOf(exported, body))).toEqual(recordOf(key, value, [...headers, ID]));
});

it('shows a usual record plainly, and takes the last of its own headers', () => {
  const headers = [
    ['x-deliver-in', '1s'],
    ['trace', 't'],
    ['x-deliver-in', '2s'],
  ];
  expect(jsonOf(fromRecord(recordOf('k', null, headers), 'somewhere').properties.headers)).toEqual({
    trace: 't',
    'x-deliver-in': '2s',
    'x-kafka-key': 'k',
    'x-kafka-null-value': true,
    'x-kafka-origin': 'somewhere',
  });
});

it("makes a record of another client's message", () => {
  const headers = {
    'x-kafka-key': 42,
    'x-target-topic': 'orders',
    'x-tarry-id': 'forged',
    type: 'own',
    big: { $type: 'integer', value: '9007199254740993' },
    price: { $type: 'decimal', value: 5, places: 2 },
    nested: { list: [1.5, 'a', null, true] },
  };
  expect(sent(messageOf(headers, 'v', { contentType: 'text/plain', type: 'property' }))).toEqual(
    recordOf('42', 'v', [
      ['type', 'own'],
      ['big', '9007199254740993'],
      ['price', '0.05'],
      ['nested', '{"list":[1.5,"a",null,true]}'],
      ['content-type', 'text/plain'],
      ID,
    ]),
  );
});

it.each([
  [{ 'x-kafka-null-value': true }, /true with an empty body/],
  [{ 'x-kafka-headers': 'a' }, /list of \[name, value\]/],
  [{ 'x-kafka-headers': [[null, 'v']] }, /list of \[name, value\]/],
])('refuses %j', (headers, words) => expect(() => toRecord(messageOf(headers, 'body'), 'id')).toThrow(words));

it("partitions as the library's port of the Java hash does, for each length of tail", () => {
  for (let length = 0; length < 40; length++) {
    const key = Buffer.from(Array.from({ length }, (_, index) => (index * 97 + length * 31) & 255));
    expect(partitionOf(key, 1009)).toBe((murmur2(key) & 0x7fffffff) % 1009);
  }
});
