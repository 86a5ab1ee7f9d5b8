import type { ByteReader } from '../../core/bytes.ts';

/** For each of two generations. A content costs this much beyond its bytes. */
const BYTES_MAX = 8 << 20;
const OVERHEAD_BYTES = 128;

/**
 * Contents that were lately written or read. A message is read when it is released and again when it is received, often soon after.
 * They stay encoded, because the garbage collector would copy the five objects of each that is decoded.
 */
export class ContentCache {
  #young = new Map<number, ByteReader>();
  #old = new Map<number, ByteReader>();
  #bytes = 0;
  #counted: ArrayBufferLike | undefined;

  get(address: number): ByteReader | undefined {
    return this.#young.get(address) ?? this.#old.get(address);
  }

  add(address: number, stored: ByteReader): void {
    // It keeps alive all the memory that it is a part of, so that is what is counted, once.
    const { buffer } = stored.bytes;
    if (buffer.byteLength > BYTES_MAX) return;
    if (this.#bytes >= BYTES_MAX)
      [this.#old, this.#young, this.#bytes, this.#counted] = [this.#young, new Map(), 0, undefined];
    const bytes = OVERHEAD_BYTES + (buffer === this.#counted ? 0 : buffer.byteLength);
    this.#counted = buffer;
    this.#bytes += bytes;
    this.#young.set(address, stored);
  }
}
