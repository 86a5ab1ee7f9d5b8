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

  get(address: number): ByteReader | undefined {
    return this.#young.get(address) ?? this.#old.get(address);
  }

  add(address: number, stored: ByteReader): void {
    // It would keep all that was read with it alive.
    if (stored.bytes.length > BYTES_MAX) return;
    const bytes = stored.end - stored.at + OVERHEAD_BYTES;
    if (this.#bytes + bytes > BYTES_MAX) [this.#old, this.#young, this.#bytes] = [this.#young, new Map(), 0];
    this.#bytes += bytes;
    this.#young.set(address, stored);
  }
}
