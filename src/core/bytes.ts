import { isUtf8 } from 'node:buffer';

/** Bytes that do not follow their format. */
export class Malformed extends Error {
  override readonly name = 'Malformed';
}

const TWO_32 = 2 ** 32;
const VARINT_BYTES_MAX = 8;

/** Reads big-endian values in turn, and throws `Malformed` instead of passing the end. */
export class ByteReader {
  readonly bytes: Buffer;
  readonly end: number;
  at: number;

  constructor(bytes: Buffer, at = 0, end = bytes.length) {
    this.bytes = bytes;
    this.at = at;
    this.end = end;
  }

  get done(): boolean {
    return this.at >= this.end;
  }

  /** Passes over `length` bytes and returns where they start. */
  skip(length: number): number {
    const start = this.at;
    if (length > this.end - start) throw new Malformed(`a field of ${length} bytes runs past the end`);
    this.at = start + length;
    return start;
  }

  u8(): number {
    return this.bytes[this.skip(1)] as number;
  }

  u16(): number {
    return this.bytes.readUInt16BE(this.skip(2));
  }

  u32(): number {
    return this.bytes.readUInt32BE(this.skip(4));
  }

  /** Exact up to 2^53. */
  u64(): number {
    return this.u32() * TWO_32 + this.u32();
  }

  /** Seven bits a byte, lowest first. */
  varint(): number {
    let value = 0;
    for (let scale = 1; scale < 2 ** 56; scale *= 128) {
      const byte = this.u8();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw new Malformed('a number is longer than 8 bytes');
  }

  /** Shares memory with the source. */
  slice(length: number): Buffer {
    const start = this.skip(length);
    return this.bytes.subarray(start, start + length);
  }

  text(length: number): string {
    const start = this.skip(length);
    return length === 0 ? '' : this.bytes.toString('utf8', start, start + length);
  }

  longText(): string {
    return this.text(this.varint());
  }

  /** Invalid UTF-8 is refused: it would grow past 255 bytes when written again, and two names could become one. */
  shortText(): string {
    const length = this.u8();
    const text = this.text(length);
    if (text.includes('\ufffd') && !isUtf8(this.bytes.subarray(this.at - length, this.at))) {
      throw new Malformed('a name is not valid UTF-8');
    }
    return text;
  }
}

/** Writes big-endian values in turn into a buffer that grows. */
export class ByteWriter {
  bytes: Buffer;
  length = 0;

  constructor(capacity = 256) {
    this.bytes = Buffer.allocUnsafe(capacity);
  }

  /** Adds `length` bytes, to be filled by the caller, and returns where they start. It may replace `bytes`. */
  reserve(length: number): number {
    const start = this.length;
    this.length = start + length;
    if (this.length > this.bytes.length) {
      const larger = Buffer.allocUnsafe(Math.max(this.length, this.bytes.length * 2));
      this.bytes.copy(larger, 0, 0, start);
      this.bytes = larger;
    }
    return start;
  }

  u8(value: number): this {
    const at = this.reserve(1);
    this.bytes[at] = value;
    return this;
  }

  u16(value: number): this {
    const at = this.reserve(2);
    this.bytes.writeUInt16BE(value, at);
    return this;
  }

  u32(value: number): this {
    const at = this.reserve(4);
    this.bytes.writeUInt32BE(value, at);
    return this;
  }

  u64(value: number): this {
    return this.u32(Math.floor(value / TWO_32)).u32(value >>> 0);
  }

  varint(value: number): this {
    let at = this.reserve(VARINT_BYTES_MAX);
    const { bytes } = this;
    let rest = value;
    for (; rest >= 128; rest = Math.floor(rest / 128)) bytes[at++] = (rest & 127) | 128;
    bytes[at] = rest;
    this.length = at + 1;
    return this;
  }

  raw(source: Buffer, start = 0, end = source.length): this {
    const at = this.reserve(end - start);
    this.bytes.set(start === 0 && end === source.length ? source : source.subarray(start, end), at);
    return this;
  }

  text(value: string): this {
    const at = this.reserve(Buffer.byteLength(value));
    this.bytes.write(value, at);
    return this;
  }

  /** Behind its length as a varint. */
  longText(value: string): this {
    return value === '' ? this.u8(0) : this.varint(Buffer.byteLength(value)).text(value);
  }

  shortText(value: string): this {
    const at = this.reserve(1);
    // Names are nearly always short and ASCII, where this loop beats two calls into the runtime.
    const start = this.reserve(value.length);
    for (let i = 0; i < value.length; i++) {
      const code = value.charCodeAt(i);
      if (code > 127) {
        this.length = start;
        this.text(value);
        break;
      }
      this.bytes[start + i] = code;
    }
    this.bytes.writeUInt8(this.length - start, at);
    return this;
  }

  /** Writes whatever `write` adds behind its length in four bytes. */
  sized(write: () => void): this {
    const at = this.reserve(4);
    write();
    this.bytes.writeUInt32BE(this.length - at - 4, at);
    return this;
  }

  /** Shares memory with the writer. */
  finish(): Buffer {
    return this.bytes.subarray(0, this.length);
  }
}
