import { isUtf8 } from 'node:buffer';

/** Bytes that do not follow their format. */
export class Malformed extends Error {
  override readonly name = 'Malformed';
}

const TWO_32 = 2 ** 32;
const VARINT_BYTES_MAX = 8;
/** Up to this, a loop copies faster than a view can be made. */
const LOOP_BYTES_MAX = 48;

/** Messages repeat a few names and values. Finding one here spares decoding it, and hashing it for each look-up. */
const recentTexts: string[] = new Array(1024).fill('');
const RECENT_BYTES_MAX = 255;

/** Whether the bytes at `at` are these ASCII characters. */
function spells(bytes: Buffer, at: number, text: string): boolean {
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code > 127 || bytes[at + i] !== code) return false;
  }
  return true;
}

/** As UTF-8, for text that is likely to have been met before. */
export function textAt(bytes: Buffer, at: number, length: number): string {
  if (length === 0) return '';
  if (length > RECENT_BYTES_MAX) return bytes.toString('utf8', at, at + length);
  const slot = (length * 131 + (bytes[at] as number) * 31 + (bytes[at + length - 1] as number)) & 1023;
  const recent = recentTexts[slot] as string;
  if (recent.length === length && spells(bytes, at, recent)) return recent;
  const text = bytes.toString('utf8', at, at + length);
  recentTexts[slot] = text;
  return text;
}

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
    const at = this.skip(2);
    return ((this.bytes[at] as number) << 8) | (this.bytes[at + 1] as number);
  }

  u32(): number {
    return ((this.u16() << 16) | this.u16()) >>> 0;
  }

  /** Exact up to 2^53. */
  u64(): number {
    return this.u32() * TWO_32 + this.u32();
  }

  /** Seven bits a byte, lowest first. */
  varint(): number {
    const first = this.u8();
    // Most are this small, and spare the arithmetic in floating point.
    if (first < 128) return first;
    let value = first & 127;
    for (let scale = 128; scale < 2 ** 56; scale *= 128) {
      const byte = this.u8();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw new Malformed('a number is longer than 8 bytes');
  }

  /** A varint of twice its size, plus 1 if it is negative. */
  signed(): number {
    const coded = this.varint();
    return coded % 2 ? (1 - coded) / 2 : coded / 2;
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
    const { bytes } = this;
    const at = this.skip(length);
    const text = textAt(bytes, at, length);
    if (text.includes('\ufffd') && !isUtf8(bytes.subarray(at, this.at))) {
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
    if (rest >= 2 ** 28) {
      // Splitting once leaves small integers, which shift where a large number has to be divided.
      rest = Math.floor(value / 2 ** 28);
      const low = (value - rest * 2 ** 28) | 0;
      for (let shift = 0; shift < 28; shift += 7) bytes[at++] = (low >> shift) | 128;
    }
    for (rest |= 0; rest >= 128; rest >>= 7) bytes[at++] = rest | 128;
    bytes[at] = rest;
    this.length = at + 1;
    return this;
  }

  signed(value: number): this {
    return this.varint(value < 0 ? 1 - 2 * value : 2 * value);
  }

  raw(source: Buffer, start = 0, end = source.length): this {
    const at = this.reserve(end - start);
    const { bytes } = this;
    if (start === 0 && end === source.length) bytes.set(source, at);
    else if (end - start > LOOP_BYTES_MAX) bytes.set(source.subarray(start, end), at);
    else for (let i = start; i < end; i++) bytes[at + i - start] = source[i] as number;
    return this;
  }

  text(value: string): this {
    const start = this.length;
    // Text is nearly always short and ASCII, where this loop beats two calls into the runtime.
    if (value.length <= LOOP_BYTES_MAX) {
      this.reserve(value.length);
      const { bytes } = this;
      let codes = 0;
      for (let i = 0; i < value.length; i++) {
        const code = value.charCodeAt(i);
        codes |= code;
        bytes[start + i] = code;
      }
      if (codes < 128) return this;
      this.length = start;
    }
    this.reserve(Buffer.byteLength(value));
    this.bytes.write(value, start);
    return this;
  }

  /** Behind its length as a varint. */
  longText(value: string): this {
    return value === '' ? this.u8(0) : this.varint(Buffer.byteLength(value)).text(value);
  }

  shortText(value: string): this {
    const at = this.reserve(1);
    this.text(value).bytes.writeUInt8(this.length - at - 1, at);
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
