/* JSON to and from typed tables, so that no value changes on its way between the protocols. */
import { NAME_BYTES_MAX, NESTING_MAX } from '../core/limits.ts';
import { type Field, field, Table, wideField } from '../core/message/table.ts';
import { child, fromBase64, invalid, isPlainObject, requireText, shown } from './fields.ts';
import { problem } from './problem.ts';
import type { Headers, HeaderValue } from './types.ts';

/** An object with any other `$type`, such as .NET writes, is an ordinary table. */
const TYPES: readonly unknown[] = ['bytes', 'integer', 'float', 'timestamp', 'decimal', 'table'];
const FLOAT = /^(?:NaN|-?Infinity|-?\d{1,400}(?:\.\d{1,400})?(?:[eE][+-]?\d{1,3})?)$/;

export function tableOf(values: Readonly<Record<string, unknown>>, path: string, depth = 1): Table {
  requireDepth(path, depth);
  // With no prototype, `__proto__` is a name like any other.
  const fields: Record<string, Field> = Object.create(null);
  for (const [name, value] of Object.entries(values)) {
    if (value === undefined) continue;
    const at = child(path, name);
    fields[requireText(at, name, NAME_BYTES_MAX)] = fieldOf(value, at, depth);
  }
  return Table.of(fields);
}

function fieldOf(value: unknown, path: string, depth: number): Field {
  if (typeof value === 'string') return field.text(requireText(path, value));
  if (typeof value === 'boolean') return field.boolean(value);
  if (typeof value === 'number' && Number.isFinite(value)) return numberOf(value, path);
  if (value === null) return { type: 'void', value };
  if (Array.isArray(value)) {
    requireDepth(path, depth + 1);
    return field.array(Array.from(value, (item, index) => fieldOf(item, `${path}[${index}]`, depth + 1)));
  }
  if (!isPlainObject(value)) throw invalid(path, `must be a JSON value, not ${shown(value)}`);
  if (TYPES.includes(value.$type)) return typedOf(value, path, depth);
  return { type: 'table', value: tableOf(value, path, depth + 1) };
}

function numberOf(value: number, path: string): Field {
  if (Number.isSafeInteger(value)) return field.integer(value);
  if (!Number.isInteger(value)) return { type: 'float', value };
  throw invalid(
    path,
    'is beyond 2^53, where JSON numbers lose digits; write {"$type":"integer","value":"…"}, or "float"',
  );
}

function typedOf(typed: Record<string, unknown>, path: string, depth: number): Field {
  const { $type, value, places } = typed;
  const known = $type === 'decimal' ? ['$type', 'value', 'places'] : ['$type', 'value'];
  const unknown = Object.keys(typed).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw invalid(child(path, unknown), `is not part of a ${$type}; wrap a table in {"$type":"table","value":…}`);
  }
  const at = child(path, 'value');
  switch ($type) {
    case 'integer':
      return wideField($type, wholeOf(value, at, -(2n ** 63n), 2n ** 63n - 1n));
    case 'timestamp':
      return wideField($type, secondsOf(value, at));
    case 'decimal':
      return {
        type: $type,
        value: Number(wholeOf(value, at, 0n, 2n ** 32n - 1n)),
        places: Number(wholeOf(places, child(path, 'places'), 0n, 255n)),
      };
    case 'float':
      if (typeof value === 'string' && FLOAT.test(value)) return { type: $type, value: Number(value) };
      throw invalid(at, `must be text such as "1.5" or "NaN", not ${shown(value)}`);
    case 'bytes':
      if (typeof value === 'string') return { type: $type, value: fromBase64(at, value) };
      throw invalid(at, `must be base64, not ${shown(value)}`);
    default:
      if (isPlainObject(value)) return { type: 'table', value: tableOf(value, at, depth + 1) };
      throw invalid(at, `must be an object, not ${shown(value)}`);
  }
}

export function secondsOf(value: unknown, path: string): bigint {
  return wholeOf(value, path, 0n, 2n ** 64n - 1n);
}

function wholeOf(value: unknown, path: string, min: bigint, max: bigint): bigint {
  const isWhole = typeof value === 'string' ? /^-?\d{1,20}$/.test(value) : Number.isSafeInteger(value);
  const whole = isWhole ? BigInt(value as string | number) : undefined;
  if (whole !== undefined && whole >= min && whole <= max) return whole;
  const wide = max > Number.MAX_SAFE_INTEGER ? ', as a string of digits beyond 2^53' : '';
  throw invalid(path, `must be a whole number from ${min} to ${max}${wide}, not ${shown(value)}`);
}

function requireDepth(path: string, depth: number): void {
  if (depth <= NESTING_MAX) return;
  throw problem('limit-exceeded', `is nested deeper than the limit of ${NESTING_MAX}`, { field: path });
}

/** Of two headers with one name the first counts, as it does in the core. */
export function jsonOf(table: Table, without?: ReadonlySet<string>): Headers {
  const values = new Map<string, HeaderValue>();
  for (const [name, value] of table) {
    if (!values.has(name) && !without?.has(name)) values.set(name, jsonOfField(value));
  }
  return Object.fromEntries(values);
}

function jsonOfField(item: Field): HeaderValue {
  switch (item.type) {
    case 'integer':
      return item.exact === undefined ? item.value : { $type: 'integer', value: String(item.exact) };
    case 'float':
      if (Number.isFinite(item.value) && !Number.isInteger(item.value)) return item.value;
      return { $type: 'float', value: Object.is(item.value, -0) ? '-0' : String(item.value) };
    case 'timestamp':
      return { $type: 'timestamp', value: item.exact === undefined ? item.value : String(item.exact) };
    case 'decimal':
      return { $type: 'decimal', value: item.value, places: item.places };
    case 'text':
      return item.exact ? { $type: 'bytes', value: item.exact.toString('base64') } : item.value;
    case 'bytes':
      return { $type: 'bytes', value: item.value.toString('base64') };
    case 'array':
      return item.value.map(jsonOfField);
    case 'table': {
      const value = jsonOf(item.value);
      return TYPES.includes(value.$type) ? { $type: 'table', value } : value;
    }
    default:
      return item.value;
  }
}
