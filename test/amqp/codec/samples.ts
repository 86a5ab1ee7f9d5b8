import fc from 'fast-check';
import { METHOD_NAMES, shapeOf } from '../../../src/amqp/codec/methods.ts';
import { Malformed } from '../../../src/core/bytes.ts';
import { Table } from '../../../src/core/message/table.ts';

export const SEEDED = { seed: 20_300_101, numRuns: 200 };

export const bytes = (maxLength = 40) => fc.uint8Array({ maxLength, size: 'max' }).map((array) => Buffer.from(array));
const unsigned = (bits) => fc.integer({ min: 0, max: 2 ** bits - 1 });
const text = fc.oneof(
  fc.string(),
  fc.string({ unit: 'binary', maxLength: 63 }),
  fc.constantFrom('x'.repeat(255), '单'.repeat(85), '\ufffd', '\ufeffa'),
);
const typed = (type, value, more = {}) =>
  fc.record({ type: fc.constant(type), value, ...more }, { noNullPrototype: true });

export const { fields, table } = fc.letrec((tie) => ({
  field: fc.oneof(
    { maxDepth: 3 },
    typed('integer', fc.maxSafeInteger()),
    typed('float', fc.double()),
    typed('timestamp', unsigned(53)),
    typed('decimal', unsigned(32), { places: unsigned(8) }),
    typed('boolean', fc.boolean()),
    typed('text', text),
    typed('bytes', bytes()),
    typed('void', fc.constant(null)),
    typed('array', fc.array(tie('field'), { maxLength: 3 })),
    typed('table', tie('table')),
  ),
  fields: fc.dictionary(text, tie('field'), { maxKeys: 4 }),
  table: tie('fields').map((values) => Table.of(values)),
}));

const BY_TYPE = {
  bit: fc.boolean(),
  u8: unsigned(8),
  u16: unsigned(16),
  u32: unsigned(32),
  u64: unsigned(53),
  text,
  bytes: bytes(),
  table,
};

export function methodNamed(name) {
  const shape = Object.entries(shapeOf(name)).filter(([key]) => !key.startsWith('_'));
  return fc.record({
    name: fc.constant(name),
    ...Object.fromEntries(shape.map(([key, type]) => [key, BY_TYPE[type]])),
  });
}

export const anyMethod = fc.oneof(...METHOD_NAMES.map(methodNamed));

const TEXTS = 'contentType contentEncoding correlationId replyTo expiration messageId type userId appId clusterId';
export const propertyValues = fc.record(
  {
    ...Object.fromEntries(TEXTS.split(' ').map((name) => [name, text])),
    headers: table,
    deliveryMode: unsigned(8),
    priority: unsigned(8),
    timestamp: unsigned(53),
  },
  { requiredKeys: [] },
);

/** `read`, `malformed`, or the error if it is of another kind. */
export function outcomeOf(read) {
  try {
    read();
    return 'read';
  } catch (error) {
    return error instanceof Malformed ? 'malformed' : error;
  }
}

export function outcomesOfPrefixes(whole, read) {
  return new Set(Array.from(whole, (_, length) => outcomeOf(() => read(whole.subarray(0, length)))));
}

/** The same bytes with a few of them replaced. */
export function damaged(whole) {
  const changes = fc.array(fc.tuple(fc.nat(), unsigned(8)), { minLength: 1, maxLength: 3 });
  return fc.tuple(whole, changes).map(([original, list]) => {
    const copy = Buffer.from(original);
    for (const [at, value] of list) copy[at % copy.length] = value;
    return copy;
  });
}
