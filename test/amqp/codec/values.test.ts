import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteReader, ByteWriter } from '../../../src/core/bytes.ts';
import { Properties } from '../../../src/core/message/properties.ts';
import { Table } from '../../../src/core/message/table.ts';
import { damaged, fields, outcomeOf, outcomesOfPrefixes, propertyValues, SEEDED, table } from './samples.ts';

const check = (arbitrary, predicate) => fc.assert(fc.property(arbitrary, predicate), SEEDED);
const encodedProperties = propertyValues.map((values) => Properties.of(values).bytes);

test('a table comes back as it was written', () => {
  check(fields, (values) => {
    const read = Table.parse(Table.of(values).bytes);
    expect([...read]).toEqual(Object.entries(values));
    for (const [name, value] of Object.entries(values)) expect(read.get(name)).toEqual(value);
  });
});

test('properties come back as they were written', () => {
  check(propertyValues, (values) => {
    const read = Properties.parse(Properties.of(values).bytes);
    for (const name of ['headers', 'priority', 'clusterId', ...Object.keys(values)]) {
      expect(read.get(name)).toEqual(values[name]);
    }
  });
});

test('a table that is cut short is malformed', () => {
  check(table, ({ bytes }) => {
    const whole = new ByteWriter().u32(bytes.length).raw(bytes).finish();
    expect(outcomesOfPrefixes(whole, (part) => Table.read(new ByteReader(part)))).toEqual(new Set(['malformed']));
  });
});

test('properties that are cut short are malformed', () => {
  const property = fc.property(encodedProperties, (bytes) => {
    expect(outcomesOfPrefixes(bytes, Properties.parse)).toEqual(new Set(['malformed']));
  });
  fc.assert(property, { ...SEEDED, numRuns: 30 });
});

test('damaged properties are malformed at once, or can be read to the last header', () => {
  const property = fc.property(damaged(encodedProperties), (bytes) => {
    if (outcomeOf(() => Properties.parse(bytes)) === 'malformed') return;
    const properties = Properties.parse(bytes);
    expect(outcomeOf(() => [properties.headers.identity(), properties.get('clusterId')])).toBe('read');
  });
  fc.assert(property, { ...SEEDED, numRuns: 1000 });
});
