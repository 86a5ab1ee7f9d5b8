/*
 * Tells, without a read, that a name is not stored. Nearly every key that is scheduled is new, and LevelDB answers a
 * run of misses by compacting the files that they crossed.
 *
 * It is a Bloom filter of a fixed size, which cannot forget. It is made only once there have been many misses, and
 * again whenever it has filled up. While it is being made, or if there are too many names, it rules nothing out.
 */

export const FILTER_LIMITS = {
  /** Of 32 bits, four of which stand for a name. */
  words: 1 << 21,
  /** With this many, about one miss in six is read after all. */
  names: 1 << 24,
  missesBeforeUse: 2048,
};

export class NameFilter {
  readonly #stored: () => AsyncIterable<readonly string[]>;
  readonly #limits: typeof FILTER_LIMITS;
  #words: Int32Array | undefined;
  #names = 0;
  #complete = false;
  #missesToGo: number;
  /** Resolves when the filter that is being made is complete, or has been given up. */
  made: Promise<void> = Promise.resolve();

  /** `stored` must give every name that was added before it was called and is still there. */
  constructor(stored: () => AsyncIterable<readonly string[]>, limits = FILTER_LIMITS) {
    this.#stored = stored;
    this.#limits = limits;
    this.#missesToGo = limits.missesBeforeUse;
  }

  rulesOut(name: string): boolean {
    if (!this.#complete || !this.#words) return false;
    const hash = hashOf(name);
    const bits = bitsOf(hash);
    return ((this.#words[(hash >>> 0) % this.#words.length] as number) & bits) !== bits;
  }

  add(name: string): void {
    if (!this.#words) return;
    const hash = hashOf(name);
    (this.#words[(hash >>> 0) % this.#words.length] as number) |= bitsOf(hash);
    if (++this.#names <= this.#limits.names) return;
    // If the stored names alone have filled it, trying again soon would only read them all again.
    this.#drop(this.#complete ? this.#limits.missesBeforeUse : 4 * this.#limits.names);
  }

  noteMiss(): void {
    if (!this.#words && --this.#missesToGo === 0) this.made = this.#make();
  }

  async #make(): Promise<void> {
    const words = new Int32Array(this.#limits.words);
    this.#words = words;
    try {
      for await (const names of this.#stored()) {
        for (const name of names) this.add(name);
        if (this.#words !== words) return;
      }
      this.#complete = this.#words === words;
    } catch {
      // The store has closed, or has damage that the step which meets it will report.
      if (this.#words === words) this.#drop(this.#limits.names);
    }
  }

  #drop(missesToGo: number): void {
    this.#words = undefined;
    this.#names = 0;
    this.#complete = false;
    this.#missesToGo = missesToGo;
  }
}

function hashOf(name: string): number {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = stir(hash ^ name.charCodeAt(i));
  return hash;
}

function stir(value: number): number {
  const product = Math.imul(value, 0x9e3779b1);
  return product ^ (product >>> 15);
}

function bitsOf(hash: number): number {
  const other = stir(stir(~hash));
  // A shift takes the low five bits of its count.
  return (1 << other) | (1 << (other >>> 5)) | (1 << (other >>> 10)) | (1 << (other >>> 15));
}
