/* From the values that are natural in JavaScript to those of the API, and back. */
import type { Body } from '../api/types.ts';
import { invalid, TarryError } from './errors.ts';

/** Few enough to pass as arguments. */
const CHUNK_BYTES = 8192;

export function base64Of(bytes: Uint8Array): string {
  let binary = '';
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    binary += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(start, start + CHUNK_BYTES));
  }
  return btoa(binary);
}

/** A message's body as bytes, whether it came as `body` or as `bodyBase64`. */
export function bytesOf({ body = '', bodyBase64 }: Body): Uint8Array {
  if (bodyBase64 === undefined) return new TextEncoder().encode(body);
  const binary = atob(bodyBase64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

/** Headers nest 32 deep at most, so this is reached only by a cycle or by what the broker would refuse. */
const DEPTH_MAX = 100;
const HOLDS_TABLE = /(^|\.)(headers|arguments)$/;

/**
 * A copy that is plain JSON, so that every transport and every attempt sends the same. What JSON would change without a
 * word, such as an invalid date into null, is refused. The rest is the broker's to judge.
 */
export function toJson(value: unknown, field = '', inTable = false, depth = 0): unknown {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
  if (typeof value === 'number') {
    if (Number.isFinite(value)) return value;
    throw invalid(field, `is ${value}; give a finite number`);
  }
  if (typeof value !== 'object') throw invalid(field || 'input', `is of type ${typeof value}, which JSON cannot hold`);
  if (value instanceof Date) {
    if (!Number.isNaN(value.getTime())) return value.toISOString();
    throw new TarryError('invalid-time', `${field} is an invalid Date`, { field });
  }
  if (value instanceof Uint8Array) {
    if (inTable) return { $type: 'bytes', value: base64Of(value) };
    throw invalid(field || 'input', 'cannot be bytes; only a body or a header can');
  }
  if (depth > DEPTH_MAX) throw invalid(field.split('.', 2).join('.'), 'is nested too deeply, or contains itself');
  if (Array.isArray(value)) {
    return Array.from(value, (item, index) => toJson(item, `${field}[${index}]`, inTable, depth + 1));
  }
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  if (kind !== 'Object') throw invalid(field || 'input', `is a ${kind}, which JSON cannot hold; give a plain object`);
  const table = inTable || HOLDS_TABLE.test(field);
  const entries: [string, unknown][] = [];
  for (const [name, item] of Object.entries(value)) {
    if (item === undefined) continue;
    const path = field === '' ? name : `${field}.${name}`;
    if (name === 'body' && !table && item instanceof Uint8Array) {
      if ((value as Body).bodyBase64 !== undefined) throw invalid(path, 'cannot be given with bodyBase64; drop one');
      entries.push(['bodyBase64', base64Of(item)]);
    } else entries.push([name, toJson(item, path, table, depth + 1)]);
  }
  return Object.fromEntries(entries);
}

/** Checks what will stand in a path. It applies to every transport, so that they behave alike. */
export function pathName(field: string, name: unknown): string {
  if (typeof name !== 'string' || name === '') throw invalid(field, 'must be text, and not empty');
  if (/\p{Surrogate}/u.test(name)) throw invalid(field, 'has half of a surrogate pair, so it is not valid Unicode');
  if (name === '.' || name === '..') {
    const remedy =
      field === 'key' ? "use the message's id, which a list with this key prefix gives" : 'use another name';
    throw invalid(field, `'${name}' cannot stand in a URL, where it means a directory; ${remedy}`);
  }
  return name;
}
