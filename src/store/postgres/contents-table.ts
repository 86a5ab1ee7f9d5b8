import { crc32 } from 'node:zlib';
import type { ByteReader } from '../../core/bytes.ts';
import type { Log } from '../../core/log.ts';
import { type Content, type ContentRef, readContent, writeContent } from '../../core/message/content.ts';
import type { Bodies, Contents } from '../lists/medium.ts';
import { ByteaArray, elementsOf, fromHex, numbers, runsOf } from './arrays.ts';
import { ContentCache } from './content-cache.ts';
import type { Link } from './link.ts';

/** The lists' contents in PostgreSQL. Each is followed by its CRC-32, since PostgreSQL's own checksums may be off. */
export class ContentsTable implements Bodies {
  readonly #link: Link;
  readonly #schema: string;
  readonly #head: { nextAddress: number };
  readonly #log: Log;
  readonly #cache = new ContentCache();
  #readingAhead: Promise<void> | undefined;
  #added: Content[] = [];
  /** By address. */
  readonly #changes = new Map<number, number>();

  constructor(link: Link, schema: string, head: { nextAddress: number }, log: Log) {
    this.#link = link;
    this.#schema = schema;
    this.#head = head;
    this.#log = log;
  }

  append(contents: readonly Content[]): void {
    for (const content of contents) {
      content.ref.address = this.#head.nextAddress++;
      this.#added.push(content);
    }
  }

  reference({ address }: ContentRef, change: number): void {
    const sum = (this.#changes.get(address) ?? 0) + change;
    if (sum === 0) this.#changes.delete(address);
    else this.#changes.set(address, sum);
  }

  async read(wanted: ContentRef[], into: Contents): Promise<void> {
    let missing = supply(wanted, this.#cache, into);
    if (missing.length > 0 && this.#readingAhead) {
      await this.#readingAhead;
      missing = supply(missing, this.#cache, into);
    }
    if (missing.length === 0) return;
    const damaged = supply(missing, await this.#fetch(missing), into);
    for (const { address } of damaged) into.set(address, undefined);
    if (!damaged[0]) return;
    this.#log.warn(
      { reason: 'corrupt', count: damaged.length },
      `corrupt: the content at address ${damaged[0].address} is missing, or fails its checksum`,
    );
  }

  /**
   * Fills the cache in the background. That needs no lock, because a content never changes and its address is never
   * used again. A step that needs one which this did not get reads it itself, and reports whatever is wrong.
   */
  readAhead(find: () => Promise<ContentRef[]>): void {
    const read = async (): Promise<void> => {
      const missing = (await find()).filter(({ address }) => !this.#cache.get(address));
      if (missing.length > 0) await this.#fetch(missing);
    };
    this.#readingAhead ??= read()
      .catch(() => {})
      .finally(() => {
        this.#readingAhead = undefined;
      });
  }

  /** Those that are there and pass their check, by address. They are cached too. */
  async #fetch(refs: readonly ContentRef[]): Promise<Map<number, ByteReader>> {
    const { singles, firsts, lasts } = runsOf(new Set(refs.map(({ address }) => address)));
    const rows = await this.#link.reader.query<[string]>(
      `select encode(stored, 'hex') from "${this.#schema}".read_contents($1, $2, $3) stored`,
      [singles, firsts, lasts].map(numbers),
    );
    const found = new Map<number, ByteReader>();
    for (const stored of fromHex(rows)) {
      const address = stored.u64();
      const { bytes, at, end } = stored;
      if (end - at < 4 || bytes.readUInt32BE(end - 4) !== crc32(bytes.subarray(at, end - 4))) continue;
      found.set(address, stored);
      this.#cache.add(address, stored);
    }
    return found;
  }

  /** The next eight arguments of `write_step`. */
  take(): (Buffer | string)[] {
    const references = new Map<number, number>();
    const bytes = new ByteaArray();
    for (const content of this.#added) {
      const { address } = content.ref;
      const count = 1 + (this.#changes.get(address) ?? 0);
      this.#changes.delete(address);
      if (count === 0) continue;
      references.set(address, count);
      bytes.add((writer) => {
        writeContent(writer, content);
        writer.u32(crc32(writer.bytes.subarray(writer.length - content.ref.bytes, writer.length)));
      });
    }
    const written = bytes.finish();
    // With a short delay or none, they are wanted soon.
    const stored = elementsOf(written);
    for (const address of references.keys()) this.#cache.add(address, stored.next().value as ByteReader);
    const changeAt = (address: number): number => this.#changes.get(address) as number;
    const { singles, firsts, lasts } = runsOf(this.#changes.keys(), changeAt);
    const changed = [singles, singles.map(changeAt), firsts, lasts, firsts.map(changeAt)];
    this.#added = [];
    this.#changes.clear();
    return [numbers(references.keys()), numbers(references.values()), written, ...changed.map(numbers)];
  }
}

/** Returns those that `source` lacks. */
function supply(
  refs: readonly ContentRef[],
  source: { get(address: number): ByteReader | undefined },
  into: Contents,
): ContentRef[] {
  return refs.filter((ref) => {
    const stored = source.get(ref.address);
    if (!stored || stored.end - stored.at !== ref.bytes + 4) return true;
    into.set(ref.address, readContent(ref, stored.bytes, stored.at));
    return false;
  });
}
