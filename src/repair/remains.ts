/* A store as `verify` and `repair` see it: read as it lies, with no broker's trust in it, and never written. */
import { ByteReader, Malformed } from '../core/bytes.ts';
import { type Content, readContent } from '../core/message/content.ts';
import type { Range } from '../store/lists/keys.ts';
import type { ListRecord } from '../store/lists/list.ts';
import type { Counters, Row } from '../store/lists/medium.ts';

const PROBLEMS_MAX = 100;

export interface FoundRow extends Row {
  /** A change that is lost may have replaced or deleted it. */
  readonly isDoubtful: boolean;
}

export interface StoredContent {
  readonly address: number;
  /** Tells `read` where it lies. */
  readonly place: number;
  readonly bytes: number;
  /** As the store has counted them. */
  readonly references: number;
}

export interface Remains {
  readonly head: Counters | undefined;
  readonly lists: ReadonlyMap<number, ListRecord>;
  /** Whether any row can be doubtful. */
  readonly hasLostChanges: boolean;
  rows(range: Range): AsyncIterable<FoundRow[]>;
  /** Those that pass their check, by address. */
  contents(): AsyncIterable<StoredContent[]>;
  read(contents: readonly StoredContent[]): Promise<Content[]>;
  /** Throws if what was read may not have been one state of the store. */
  confirm(): Promise<void>;
  close(): void;
}

/** What is wrong with a store, in words, and each once. */
export class Problems {
  readonly #found = new Set<string>();
  #hasMore = false;

  add(what: string): void {
    if (this.#found.size < PROBLEMS_MAX) this.#found.add(what);
    else if (!this.#found.has(what)) this.#hasMore = true;
  }

  get all(): string[] {
    return [...this.#found, ...(this.#hasMore ? ['and more'] : [])];
  }

  /** Undefined for a record that makes no sense, which only one with no checksum can be. */
  decode<T>({ key, value }: Row, read: (value: ByteReader) => T): T | undefined {
    try {
      const decoded = read(value);
      if (!value.done) throw new Malformed('it has bytes to spare');
      return decoded;
    } catch {
      this.add(`the record ${key.toString('hex', 0, 32)} cannot be decoded`);
      return undefined;
    }
  }
}

/** With no entry to say how long its body is. */
export function contentAt({ address, bytes }: StoredContent, source: Buffer, at: number): Content {
  const fields = new ByteReader(source, at, at + bytes);
  fields.skip(fields.u8());
  fields.skip(fields.u8());
  fields.skip(fields.u32());
  return readContent({ address, bytes, bodyBytes: fields.end - fields.at }, source, at);
}
