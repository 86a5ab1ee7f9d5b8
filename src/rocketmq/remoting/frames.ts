/*
 *   frame         = length of the rest (4), encoding (1: 0 for JSON, 1 for binary), header length (3), header, body
 *   binary header = code (2), language (1), version (2), opaque (4), flag (4), remark (4 + n), fields (4 + n)
 *   fields        = { name (2 + n), value (4 + n) }
 */
import { ByteReader, type ByteWriter, Malformed } from '../../core/bytes.ts';
import { FRAME_BYTES_MAX, HEADER_BYTES_MAX } from './limits.ts';
import { Fields, isObject } from './values.ts';

const PREFIX_BYTES = 8;
const [JSON_HEADER, BINARY_HEADER] = [0, 1];
export const FLAG = { response: 1, oneWay: 2 } as const;
/** Clients choose what to ask of a broker by this. It stands for 4.9.8, in Java. */
const VERSION = 409;
const JAVA = 0;
const NOTHING: Buffer = Buffer.alloc(0);

export interface Envelope {
  readonly code: number;
  /** A reply repeats that of its request. */
  readonly opaque: number;
  readonly flag: number;
  readonly binary: boolean;
}

export interface Request extends Envelope {
  readonly language: string;
  readonly version: number;
  readonly fields: Fields;
  readonly body: Buffer;
}

export interface Payload {
  readonly remark?: string | undefined;
  /** Bytes are letters and digits, and are copied at once. */
  readonly fields?: Readonly<Record<string, string | Buffer | undefined>> | undefined;
  readonly body?: Buffer | undefined;
}

/** Cuts a stream into requests, whose bodies share memory with it. It makes no room for bytes that have yet to come. */
export class FrameReader {
  #chunk: Buffer = NOTHING;
  #at = 0;
  #end = 0;
  /** Whether the space behind `#end` is ours to fill. */
  #isOwn = false;

  get heldBytes(): number {
    return this.#end - this.#at;
  }

  push(chunk: Buffer): void {
    const held = this.heldBytes;
    if (held === 0) {
      this.#hold(chunk, chunk.length, false);
      return;
    }
    if (!this.#isOwn || this.#end + chunk.length > this.#chunk.length) {
      // Doubling keeps a frame that trickles in from being copied again and again.
      const larger = Buffer.allocUnsafe(2 * held + chunk.length);
      this.#hold(larger, this.#chunk.copy(larger, 0, this.#at, this.#end), true);
    }
    this.#end += chunk.copy(this.#chunk, this.#end);
  }

  /** After `Malformed` the stream cannot be read further. */
  next(): Request | undefined {
    if (this.heldBytes < PREFIX_BYTES) return undefined;
    const [chunk, at] = [this.#chunk, this.#at];
    const length = 4 + chunk.readUInt32BE(at);
    const encoding = chunk[at + 4];
    const headerBytes = chunk.readUIntBE(at + 5, 3);
    if (length > FRAME_BYTES_MAX)
      throw new Malformed(
        `a frame of ${length} bytes is over the limit of ${FRAME_BYTES_MAX}, or this is not RocketMQ's protocol`,
      );
    if (encoding !== JSON_HEADER && encoding !== BINARY_HEADER)
      throw new Malformed(`there is no header encoding ${encoding}`);
    if (headerBytes > Math.min(HEADER_BYTES_MAX, length - PREFIX_BYTES))
      throw new Malformed(
        `a header of ${headerBytes} bytes is longer than its frame, or than the limit of ${HEADER_BYTES_MAX}`,
      );
    if (length > this.heldBytes) return undefined;

    this.#at += length;
    if (this.heldBytes === 0) this.#hold(NOTHING, 0, false);
    const header = new ByteReader(chunk, at + PREFIX_BYTES, at + PREFIX_BYTES + headerBytes);
    const body = chunk.subarray(header.end, at + length);
    return encoding === JSON_HEADER ? readJson(header.text(headerBytes), body) : readBinary(header, body);
  }

  #hold(chunk: Buffer, end: number, isOwn: boolean): void {
    this.#chunk = chunk;
    this.#at = 0;
    this.#end = end;
    this.#isOwn = isOwn;
  }
}

function readJson(text: string, body: Buffer): Request {
  let header: unknown;
  try {
    header = JSON.parse(text);
  } catch {
    throw new Malformed('a header is not JSON');
  }
  if (!isObject(header)) throw new Malformed('a header is not a JSON object');
  const { code, opaque = 0, flag = 0, version, language, extFields } = header;
  if (!isInt(code) || !isInt(opaque) || !isInt(flag))
    throw new Malformed("a header's code, opaque and flag must be whole numbers");
  return {
    code,
    opaque,
    flag,
    binary: false,
    language: typeof language === 'string' ? language : 'OTHER',
    version: isInt(version) ? version : 0,
    fields: new Fields(isObject(extFields) ? extFields : {}),
    body,
  };
}

const LANGUAGES = ['JAVA', 'CPP', 'DOTNET', 'PYTHON', 'DELPHI', 'ERLANG', 'RUBY', 'OTHER', 'HTTP', 'GO', 'PHP'];

function readBinary(reader: ByteReader, body: Buffer): Request {
  const code = reader.u16();
  const language = LANGUAGES[reader.u8()] ?? 'OTHER';
  const version = reader.u16();
  const opaque = reader.u32() | 0;
  const flag = reader.u32() | 0;
  reader.skip(reader.u32());
  const start = reader.skip(reader.u32());
  const values: Record<string, string> = Object.create(null);
  for (const inner = new ByteReader(reader.bytes, start, reader.at); !inner.done; )
    values[inner.text(inner.u16())] = inner.text(inner.u32());
  return { code, opaque, flag, binary: true, language, version, fields: new Fields(values), body };
}

function isInt(value: unknown): value is number {
  return typeof value === 'number' && (value | 0) === value;
}

export function writeFrame(writer: ByteWriter, envelope: Envelope, payload: Payload): void {
  const start = writer.reserve(PREFIX_BYTES);
  if (envelope.binary) writeBinary(writer, envelope, payload);
  else writeJson(writer, envelope, payload);
  writer.bytes[start + 4] = envelope.binary ? BINARY_HEADER : JSON_HEADER;
  writer.bytes.writeUIntBE(writer.length - start - PREFIX_BYTES, start + 5, 3);
  if (payload.body) writer.raw(payload.body);
  writer.bytes.writeUInt32BE(writer.length - start - 4, start);
}

function writeBinary(writer: ByteWriter, { code, opaque, flag }: Envelope, { remark, fields }: Payload): void {
  writer
    .u16(code)
    .u8(JAVA)
    .u16(VERSION)
    .u32(opaque >>> 0)
    .u32(flag);
  writer.sized(() => writer.text(remark ?? ''));
  writer.sized(() => {
    for (const name in fields) {
      const value = fields[name];
      if (value !== undefined)
        writer
          .u16(name.length)
          .text(name)
          .sized(() => writer.text(String(value)));
    }
  });
}

const [SPACE, QUOTE, BACKSLASH, TILDE] = [0x20, 0x22, 0x5c, 0x7e];
const [COMMA, ZERO] = [0x2c, 0x30];
/** They are the broker's own, so there are few. */
const jsonNames = new Map<string, Buffer>();
const JSON_START = Buffer.from(`{"language":"JAVA","version":${VERSION},"code":`);

/** By hand, because `JSON.stringify` would take a tenth of all that a send costs. */
function writeJson(writer: ByteWriter, { code, opaque, flag }: Envelope, { remark, fields }: Payload): void {
  writeInt(writer.raw(JSON_START), code);
  writeInt(writer.text(',"flag":'), flag);
  writeInt(writer.text(',"opaque":'), opaque);
  if (remark !== undefined) writeQuoted(writer.text(',"remark":'), remark);
  writer.text(',"extFields":{');
  const first = writer.length;
  for (const name in fields) {
    const value = fields[name];
    if (value === undefined) continue;
    if (writer.length > first) writer.u8(COMMA);
    writer.raw(jsonNameOf(name));
    if (typeof value === 'string') writeQuoted(writer, value);
    else writer.u8(QUOTE).raw(value).u8(QUOTE);
  }
  writer.text('}}');
}

function jsonNameOf(name: string): Buffer {
  const bytes = jsonNames.get(name);
  return bytes ?? (jsonNames.set(name, Buffer.from(`"${name}":`)).get(name) as Buffer);
}

/** `String` would keep each number's text alive in a cache. */
function writeInt(writer: ByteWriter, value: number): void {
  if (value < 0) writeInt(writer.text('-'), -value);
  else {
    if (value >= 10) writeInt(writer, Math.floor(value / 10));
    writer.u8(ZERO + (value % 10));
  }
}

function writeQuoted(writer: ByteWriter, text: string): ByteWriter {
  const start = writer.reserve(text.length + 2);
  const { bytes } = writer;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code < SPACE || code > TILDE || code === QUOTE || code === BACKSLASH) {
      writer.length = start;
      return writer.text(JSON.stringify(text));
    }
    bytes[start + 1 + i] = code;
  }
  bytes[start] = QUOTE;
  bytes[writer.length - 1] = QUOTE;
  return writer;
}
