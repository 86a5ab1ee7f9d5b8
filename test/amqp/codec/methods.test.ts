import fc from 'fast-check';
import { expect, test } from 'vitest';
import { METHOD_NAMES, readMethod, writeMethod } from '../../../src/amqp/codec/methods.ts';
import { ByteReader, ByteWriter } from '../../../src/core/bytes.ts';
import { Table } from '../../../src/core/message/table.ts';
import { anyMethod, damaged, methodNamed, outcomeOf, outcomesOfPrefixes, SEEDED } from './samples.ts';

const read = (bytes) => readMethod(new ByteReader(bytes));

function encode(method) {
  // So small that it has to grow in the middle of every kind of field.
  const writer = new ByteWriter(1);
  writeMethod(writer, method);
  return writer.finish();
}

test.for(METHOD_NAMES)('%s comes back as it was written, and is malformed if cut short', (name) => {
  const property = fc.property(methodNamed(name), (method) => {
    expect(read(encode(method))).toEqual(method);
    expect(outcomesOfPrefixes(encode(method), read)).toEqual(new Set(['malformed']));
  });
  fc.assert(property, { ...SEEDED, numRuns: 10 });
});

test('neighbouring bits share a byte, lowest first', () => {
  const flags = { passive: false, durable: true, exclusive: false, autoDelete: true, noWait: true };
  const bytes = encode({ name: 'queue.declare', queue: 'q', ...flags, arguments: Table.EMPTY });
  expect(bytes.toString('hex')).toBe('0032000a' + '0000' + '0171' + '1a' + '00000000');
});

test('a damaged method is read or is malformed', () => {
  const property = fc.property(damaged(anyMethod.map(encode)), (bytes) => {
    expect(outcomeOf(() => read(bytes))).toBeOneOf(['read', 'malformed']);
  });
  fc.assert(property, { ...SEEDED, numRuns: 2000 });
});
