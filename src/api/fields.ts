/* Small readers that name the field at fault. */
/// <reference lib="es2024.string" />
import { Refusal } from '../core/errors.ts';
import { quote } from '../core/time/typed.ts';
import { type ProblemError, problem } from './problem.ts';

export function invalid(field: string, complaint: string): ProblemError {
  return problem('invalid-argument', complaint, { field });
}

/** A name that is not a plain word is quoted, so that users' text is never shown raw. */
export function child(path: string, name: string): string {
  if (!/^[\w$-]{1,64}$/.test(name)) return `${path}[${quote(name)}]`;
  return path ? `${path}.${name}` : name;
}

/** Runs one of the core's readers, and blames its refusal on `field`. */
export function inField<T>(field: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof Refusal ? problem(error.code, error.message, { field }) : error;
  }
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === '[object Object]';
}

export function shown(value: unknown): string {
  if (typeof value === 'string') return `the text ${quote(value)}`;
  if (Array.isArray(value)) return 'an array';
  if (isPlainObject(value)) return 'an object';
  if (value === null || ['number', 'boolean', 'undefined'].includes(typeof value)) return String(value);
  return `a ${Object.prototype.toString.call(value).slice('[object '.length, -1)}`;
}

export function isText(text: string, bytesMax: number): boolean {
  return text.isWellFormed() && (text.length * 3 <= bytesMax || Buffer.byteLength(text) <= bytesMax);
}

export function requireText(field: string, text: string, bytesMax = Number.POSITIVE_INFINITY): string {
  if (isText(text, bytesMax)) return text;
  if (!text.isWellFormed()) {
    throw invalid(field, 'has half of a surrogate pair, which UTF-8 cannot hold; send whole characters, or base64');
  }
  throw problem('limit-exceeded', `is ${Buffer.byteLength(text)} bytes long, and the limit is ${bytesMax}`, { field });
}

/** Node's decoder passes over what it does not understand, so the bytes are encoded again and compared. */
export function fromBase64(field: string, text: string): Buffer {
  const bytes = Buffer.from(text, 'base64');
  const padded = text.padEnd(Math.ceil(text.length / 4) * 4, '=');
  if (bytes.toString('base64') === padded) return bytes;
  throw invalid(field, 'is not base64; use the standard alphabet, with + and /, and no spaces or line breaks');
}

/** Leaves out what is undefined, so that a result is the same in the process as over the wire. */
export function defined<T extends object>(value: T): T {
  const result: Partial<T> = {};
  for (const name in value) if (value[name] !== undefined) result[name] = value[name];
  return result as T;
}

/** JSON that does not depend on the order of names. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_name, inner: unknown) =>
    isPlainObject(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner,
  );
}
