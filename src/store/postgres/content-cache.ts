import type { Content } from '../../core/message/content.ts';

/** For each of two generations. A content costs this much beyond its bytes. */
const BYTES_MAX = 8 << 20;
const OVERHEAD_BYTES = 512;

/** Contents that were lately read. A message is read when it is released and again when it is received, often soon after. */
export class ContentCache {
  #young = new Map<number, Content>();
  #old = new Map<number, Content>();
  #bytes = 0;

  get(address: number): Content | undefined {
    return this.#young.get(address) ?? this.#old.get(address);
  }

  add(content: Content): void {
    this.#bytes += content.ref.bytes + OVERHEAD_BYTES;
    if (this.#bytes > BYTES_MAX) [this.#old, this.#young, this.#bytes] = [this.#young, new Map(), 0];
    else this.#young.set(content.ref.address, content);
  }
}
