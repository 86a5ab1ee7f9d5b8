/*
 * Typed names and values: a message's headers, and the arguments of a declaration.
 *
 *   table = { name length (1), name, field }
 *   field = type (1), value
 *
 * The layout is that of AMQP 0-9-1, whose types cover those of the other protocols. Tables stay encoded, so every
 * value keeps its exact type and bytes, and only what is asked for is decoded.
 */
import { isUtf8 } from 'node:buffer';
import { ByteReader, ByteWriter, Malformed, textAt } from '../bytes.ts';
import { Refusal } from '../errors.ts';
import { NESTING_MAX } from '../limits.ts';

/**
 * Widths are not told apart here, and integers are written as 64 bits. `exact` is set where `value` falls short:
 * for a number beyond 2^53, and for text that is not UTF-8.
 */
export type Field =
  | { readonly type: 'integer' | 'float'; readonly value: number; readonly exact?: bigint }
  | { readonly type: 'timestamp'; readonly value: number; readonly exact?: bigint }
  | { readonly type: 'decimal'; readonly value: number; readonly places: number }
  | { readonly type: 'boolean'; readonly value: boolean }
  | { readonly type: 'text'; readonly value: string; readonly exact?: Buffer }
  | { readonly type: 'bytes'; readonly value: Buffer }
  | { readonly type: 'array'; readonly value: readonly Field[] }
  | { readonly type: 'table'; readonly value: Table }
  | { readonly type: 'void'; readonly value: null };

export type Fields = Readonly<Record<string, Field | undefined>>;

/** Fields to set, or to remove where undefined. */
export type Edits = [name: string, value: Field | undefined][];

export const field = {
  integer: (value: number): Field => ({ type: 'integer', value }),
  timestamp: (seconds: number): Field => ({ type: 'timestamp', value: seconds }),
  boolean: (value: boolean): Field => ({ type: 'boolean', value }),
  text: (value: string): Field => ({ type: 'text', value }),
  array: (value: readonly Field[]): Field => ({ type: 'array', value }),
  table: (fields: Fields): Field => ({ type: 'table', value: Table.of(fields) }),
};

const SIZED = -1;
const UNKNOWN = -2;
const VALUE_BYTES = new Int8Array(256).fill(UNKNOWN);
for (const [types, size] of [
  ['V', 0],
  ['tbB', 1],
  ['su', 2],
  ['Iif', 4],
  ['D', 5],
  ['lLdT', 8],
  ['SxAF', SIZED],
] as const) {
  for (const type of types) VALUE_BYTES[type.charCodeAt(0)] = size;
}
const ARRAY = 'A'.charCodeAt(0);
const TABLE = 'F'.charCodeAt(0);

export class Table {
  static readonly EMPTY: Table = new Table(Buffer.alloc(0));
  readonly bytes: Buffer;
  /** A bit for the last two bytes of each name. Most look-ups are for headers that are absent, and end here. */
  #endings = 0;

  /** For bytes that have been checked before. */
  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  /** Checks all of `bytes`. */
  static parse(bytes: Buffer): Table {
    check(new ByteReader(bytes), true, 1);
    return new Table(bytes);
  }

  /** Parses a table from behind its length. */
  static read(reader: ByteReader): Table {
    const length = reader.u32();
    return length === 0 ? Table.EMPTY : Table.parse(reader.slice(length));
  }

  static of(fields: Fields): Table {
    return Table.EMPTY.with(fields);
  }

  get(name: string): Field | undefined {
    const reader = this.#seek(name);
    return reader && readField(reader);
  }

  has(name: string): boolean {
    return this.#seek(name) !== undefined;
  }

  *[Symbol.iterator](): IterableIterator<[string, Field]> {
    for (const reader = new ByteReader(this.bytes); !reader.done; ) {
      const length = reader.u8();
      yield [textAt(this.bytes, reader.skip(length), length), readField(reader)];
    }
  }

  /** A copy in which these fields are set, or removed where undefined. All others keep their bytes. */
  with(fields: Fields): Table {
    const writer = new ByteWriter(this.bytes.length + 64);
    this.writeWith(writer, Object.entries(fields));
    return new Table(writer.finish());
  }

  writeWith(writer: ByteWriter, edits: Edits): void {
    for (const reader = new ByteReader(this.bytes); !reader.done; ) {
      const start = reader.at;
      reader.skip(reader.u8());
      skipField(reader);
      if (!edits.some((edit) => isNamed(this.bytes, start, edit[0]))) writer.raw(this.bytes, start, reader.at);
    }
    for (const [name, value] of edits) if (value) writeField(writer.shortText(name), value);
  }

  /** Equal for tables that differ only in order or in the width of numbers. */
  identity(): string {
    return Array.from(this, ([name, value]) => `${JSON.stringify(name)}=${identityOf(value)}`)
      .sort()
      .join();
  }

  #seek(name: string): ByteReader | undefined {
    if (this.bytes.length === 0) return undefined;
    this.#endings ||= endingsIn(this.bytes);
    const { length } = name;
    if (
      !(this.#endings & (length < 2 ? ODD_ENDING : endingBit(name.charCodeAt(length - 2), name.charCodeAt(length - 1))))
    )
      return undefined;
    for (const reader = new ByteReader(this.bytes); !reader.done; skipField(reader)) {
      const found = isNamed(this.bytes, reader.at, name);
      reader.skip(reader.u8());
      if (found) return reader;
    }
    return undefined;
  }
}

/** Equal for fields that hold the same value. 5 is 5.0 in any width, but not "5". */
export function identityOf(value: Field): string {
  switch (value.type) {
    case 'text':
      return JSON.stringify(value.value);
    case 'bytes':
      return JSON.stringify(value.value.toString());
    case 'decimal':
      return `${value.value}e-${value.places}`;
    case 'array':
      return `[${value.value.map(identityOf).join()}]`;
    case 'table':
      return `{${value.value.identity()}}`;
    default:
      return String(value.value);
  }
}

/** A field as an error message shows it. */
export function describeField(value: Field): string {
  const text = identityOf(value);
  return `${value.type} ${text.length > 40 ? `${text.slice(0, 40)}…` : text}`;
}

/** For a number that may need all of its 64 bits. */
export function wideField(type: 'integer' | 'timestamp', exact: bigint): Field {
  const value = Number(exact);
  return Number.isSafeInteger(value) ? { type, value } : { type, value, exact };
}

/** Some clients can send text only as bytes. */
export function textOf(value: Field): string | undefined {
  return value.type === 'text' || value.type === 'bytes' ? value.value.toString() : undefined;
}

/** For a name that does not end in two ASCII characters. */
const ODD_ENDING = 1;
const endingBit = (before: number, last: number): number =>
  (before | last) > 127 ? ODD_ENDING : 1 << ((before * 7 + last) % 30);

function endingsIn(bytes: Buffer): number {
  let endings = 0;
  for (const reader = new ByteReader(bytes); !reader.done; skipField(reader)) {
    const start = reader.skip(reader.u8());
    const { at } = reader;
    endings |= at - start < 2 ? ODD_ENDING : endingBit(bytes[at - 2] as number, bytes[at - 1] as number);
  }
  return endings;
}

function isNamed(bytes: Buffer, at: number, name: string): boolean {
  const length = bytes[at] as number;
  if (length < name.length) return false;
  for (let i = 0; i < name.length; i++) {
    const code = name.charCodeAt(i);
    if (code > 127) return bytes.toString('utf8', at + 1, at + 1 + length) === name;
    if (bytes[at + 1 + i] !== code) return false;
  }
  return length === name.length;
}

/** Returns where the value starts. */
function skipField(reader: ByteReader): number {
  const type = reader.u8();
  const size = VALUE_BYTES[type] as number;
  if (size === UNKNOWN) throw new Malformed(`a table has a field of unknown type 0x${type.toString(16)}`);
  return reader.skip(size === SIZED ? reader.u32() : size);
}

function check(reader: ByteReader, named: boolean, depth: number): void {
  if (depth > NESTING_MAX)
    throw new Refusal('limit-exceeded', `tables and arrays are nested deeper than the limit of ${NESTING_MAX}`);
  while (!reader.done) {
    if (named) reader.skip(reader.u8());
    const type = reader.bytes[reader.at];
    const start = skipField(reader);
    if (type === TABLE || type === ARRAY)
      check(new ByteReader(reader.bytes, start, reader.at), type === TABLE, depth + 1);
  }
}

function readField(reader: ByteReader): Field {
  const { bytes } = reader;
  const type = String.fromCharCode(bytes[reader.at] as number);
  const at = skipField(reader);
  switch (type) {
    case 'b':
      return field.integer(bytes.readInt8(at));
    case 's':
    case 'I':
      return field.integer(bytes.readIntBE(at, reader.at - at));
    case 'B':
    case 'u':
    case 'i':
      return field.integer(bytes.readUIntBE(at, reader.at - at));
    case 'l':
    case 'L': {
      const value = bytes.readInt32BE(at) * 2 ** 32 + bytes.readUInt32BE(at + 4);
      return Number.isSafeInteger(value) ? field.integer(value) : wideField('integer', bytes.readBigInt64BE(at));
    }
    case 'f':
      return { type: 'float', value: bytes.readFloatBE(at) };
    case 'd':
      return { type: 'float', value: bytes.readDoubleBE(at) };
    case 'D':
      return { type: 'decimal', places: bytes.readUInt8(at), value: bytes.readUInt32BE(at + 1) };
    case 'T':
      return wideField('timestamp', bytes.readBigUInt64BE(at));
    case 't':
      return field.boolean(bytes[at] !== 0);
    case 'S': {
      const value = textAt(bytes, at, reader.at - at);
      const isText = !value.includes('\ufffd') || isUtf8(bytes.subarray(at, reader.at));
      return isText ? field.text(value) : { type: 'text', value, exact: bytes.subarray(at, reader.at) };
    }
    case 'x':
      return { type: 'bytes', value: bytes.subarray(at, reader.at) };
    case 'F':
      return { type: 'table', value: new Table(bytes.subarray(at, reader.at)) };
    case 'A': {
      const items: Field[] = [];
      for (const inner = new ByteReader(bytes, at, reader.at); !inner.done; ) items.push(readField(inner));
      return field.array(items);
    }
    default:
      return { type: 'void', value: null };
  }
}

function begin(writer: ByteWriter, type: string): ByteWriter {
  return writer.u8(type.charCodeAt(0));
}

function writeField(writer: ByteWriter, item: Field): ByteWriter {
  if ('exact' in item && typeof item.exact === 'bigint') {
    const at = begin(writer, item.type === 'timestamp' ? 'T' : 'l').reserve(8);
    writer.bytes.writeBigUInt64BE(BigInt.asUintN(64, item.exact), at);
    return writer;
  }
  switch (item.type) {
    case 'integer':
      return begin(writer, 'l')
        .u32(Math.floor(item.value / 2 ** 32) >>> 0)
        .u32(item.value >>> 0);
    case 'float': {
      const at = begin(writer, 'd').reserve(8);
      writer.bytes.writeDoubleBE(item.value, at);
      return writer;
    }
    case 'timestamp':
      return begin(writer, 'T').u64(item.value);
    case 'decimal':
      return begin(writer, 'D').u8(item.places).u32(item.value);
    case 'boolean':
      return begin(writer, 't').u8(Number(item.value));
    case 'text':
      return begin(writer, 'S').sized(() => writer.text(item.value));
    case 'bytes':
      return begin(writer, 'x').u32(item.value.length).raw(item.value);
    case 'table':
      return begin(writer, 'F').u32(item.value.bytes.length).raw(item.value.bytes);
    case 'array':
      return begin(writer, 'A').sized(() => {
        for (const inner of item.value) writeField(writer, inner);
      });
    case 'void':
      return begin(writer, 'V');
  }
}

/** Exact, with all its places: `12.30`. */
export function decimalText({ value, places }: Extract<Field, { type: 'decimal' }>): string {
  const digits = String(value).padStart(places + 1, '0');
  return places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`;
}
