import type { ContentRef } from '../core/message/content.ts';
import type { Remains, StoredContent } from './remains.ts';

/** A row of `fields`. */
const [PLACE, BYTES, REFERENCES, CLAIMS, WIDTH] = [0, 1, 2, 3, 4];

interface Page {
  readonly addresses: Float64Array;
  readonly fields: Int32Array;
}

export interface Tallied extends StoredContent {
  /** The entries that have been found to refer to it. */
  readonly claims: number;
}

/** Holds the entries that refer to each sound content against the store's count, in 24 bytes for each. */
export class Tally {
  readonly #pages: Page[] = [];

  static async of(remains: Remains): Promise<Tally> {
    const tally = new Tally();
    for await (const contents of remains.contents()) {
      if (contents.length === 0) continue;
      tally.#pages.push({
        addresses: Float64Array.from(contents, ({ address }) => address),
        fields: Int32Array.from(contents.flatMap(({ place, bytes, references }) => [place, bytes, references, 0])),
      });
    }
    return tally;
  }

  /** Undefined if the content is damaged or gone. */
  find(ref: ContentRef): Tallied | undefined {
    const found = this.#locate(ref);
    return found && rowOf(...found);
  }

  claim(ref: ContentRef): boolean {
    const found = this.#locate(ref);
    if (found) (found[0].fields[found[1] * WIDTH + CLAIMS] as number)++;
    return found !== undefined;
  }

  forgetClaims(): void {
    for (const { fields } of this.#pages) for (let at = CLAIMS; at < fields.length; at += WIDTH) fields[at] = 0;
  }

  /** Those whose claims are not as many as their references. */
  *uneven(): Iterable<Tallied> {
    for (const page of this.#pages) {
      for (let index = 0; index < page.addresses.length; index++) {
        const row = rowOf(page, index);
        if (row.claims !== row.references) yield row;
      }
    }
  }

  #locate({ address, bytes }: ContentRef): [Page, number] | undefined {
    const pages = this.#pages;
    const page = pages[lastAtMost(pages.length, (index) => pages[index]?.addresses[0], address)];
    if (!page) return undefined;
    const index = lastAtMost(page.addresses.length, (at) => page.addresses[at], address);
    return page.addresses[index] === address && page.fields[index * WIDTH + BYTES] === bytes
      ? [page, index]
      : undefined;
  }
}

function rowOf({ addresses, fields }: Page, index: number): Tallied {
  const field = (offset: number): number => fields[index * WIDTH + offset] as number;
  return {
    address: addresses[index] as number,
    place: field(PLACE),
    bytes: field(BYTES),
    references: field(REFERENCES),
    claims: field(CLAIMS),
  };
}

function lastAtMost(length: number, valueAt: (index: number) => number | undefined, wanted: number): number {
  let low = 0;
  for (let high = length; high - low > 1; ) {
    const middle = (low + high) >>> 1;
    if ((valueAt(middle) as number) <= wanted) low = middle;
    else high = middle;
  }
  return low;
}
