/*
 * Bytes as ASCII, seven bits to a character, highest first. Keys keep their order.
 *
 * classic-level makes a string four times as fast as a Buffer, which it allocates one by one for the garbage collector
 * to free. Only ASCII comes back from it as a string unchanged.
 */
import type { ByteWriter } from '../../core/bytes.ts';

/** Appends the first `length` bytes. */
export function pack(bytes: Buffer, length: number, writer: ByteWriter): void {
  let at = writer.reserve(Math.ceil((length * 8) / 7));
  const target = writer.bytes;
  let held = 0;
  let bits = 0;
  for (let i = 0; i < length; i++) {
    held = (held << 8) | (bytes[i] as number);
    target[at++] = (held >> ++bits) & 127;
    if (bits === 7) {
      target[at++] = held & 127;
      bits = 0;
    }
  }
  if (bits > 0) target[at] = (held << (7 - bits)) & 127;
}

/** Appends the bytes, and says whether `pack` could have made the text. */
export function unpack(text: string, writer: ByteWriter): boolean {
  let at = writer.reserve(Math.floor((text.length * 7) / 8));
  const target = writer.bytes;
  let codes = 0;
  let held = 0;
  let bits = 0;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    codes |= code;
    held = (held << 7) | code;
    if (bits === 0) bits = 7;
    else target[at++] = held >> --bits;
  }
  return codes < 128 && bits < 7 && (held & ((1 << bits) - 1)) === 0;
}
