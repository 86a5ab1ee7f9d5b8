/*
 * This folder reads LevelDB's files without LevelDB, which checks no table's checksums, passes over damage to its log in
 * silence, and rewrites its directory as it opens. Nothing here writes.
 */

/** One version of a key. Both texts are Latin-1. */
export interface Version {
  readonly key: string;
  /** Of two versions, the higher counts. */
  readonly sequence: number;
  /** Undefined for a deletion. */
  readonly value: string | undefined;
}

/** Both ends are included. */
export interface Span {
  readonly first: string;
  readonly last: string;
}

/** Keys are ASCII. */
export const ALL_KEYS: Span = { first: '', last: '\xff' };

export const overlap = (a: Span, b: Span): boolean => a.first <= b.last && b.first <= a.last;

/** In a table, a key is followed by its kind (1) and its sequence (7, lowest first). */
export const TAG_BYTES = 8;

/** Throws a RangeError past the end. */
export class Fields {
  readonly #bytes: Buffer;
  readonly #end: number;
  #at: number;

  constructor(bytes: Buffer, at = 0, end = bytes.length) {
    this.#bytes = bytes;
    this.#at = at;
    this.#end = end;
  }

  get done(): boolean {
    return this.#at >= this.#end;
  }

  byte(): number {
    return this.#bytes[this.#take(1)] as number;
  }

  varint(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  text(length = this.varint()): string {
    return this.#bytes.toString('latin1', this.#take(length), this.#at);
  }

  #take(length: number): number {
    if (!(this.#at + length <= this.#end)) throw new RangeError('a field runs past the end');
    this.#at += length;
    return this.#at - length;
  }
}
