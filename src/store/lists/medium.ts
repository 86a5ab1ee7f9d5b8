/* What the lists are kept in: ordered records, contents by address, and commits that change both at once. */
import type { ByteReader, ByteWriter } from '../../core/bytes.ts';
import type { Content, ContentRef } from '../../core/message/content.ts';
import type { Range } from './keys.ts';

/** Stored bytes that fail their check. */
export class Corrupt extends Error {
  override readonly name = 'Corrupt';
  readonly what: string;

  constructor(what: string) {
    super(`the store is corrupt: ${what}`);
    this.what = what;
  }
}

export interface Row {
  readonly key: Buffer;
  readonly value: ByteReader;
}

/** Reads see the commits up to `readable`. */
export interface Records {
  /** Whether other nodes write them too. */
  readonly shared: boolean;
  /** Stops at `limit` without looking further, so a caller who knows the count never scans the dead records behind. */
  read(range: Range, limit?: number): Promise<Row[]>;
  getMany(keys: Buffer[]): Promise<(ByteReader | undefined)[]>;
}

/** Both copy what they are given. */
export interface Writes {
  put(key: Buffer, write: (value: ByteWriter) => void): void;
  delete(key: Buffer): void;
}

/** Stored with every commit. */
export interface Counters {
  topologyVersion: number;
  nextSeq: number;
  nextList: number;
  revision: number;
}

export interface Commits {
  readonly head: Counters;
  /** The changes that are gathering, and the number that their commit will have. */
  readonly batch: Writes;
  readonly next: number;
  /** The number of the last commit that reads see. A journal may have made later changes durable already. */
  readonly readable: number;
  /** Resolves when reads see this commit. */
  reach(commit: number): Promise<void>;
  /** Resolves when reads see every commit that has been asked for. */
  flushed(): Promise<void>;
}

/** By address. */
export type Contents = Map<number, Content | undefined>;

export interface Bodies {
  /** Gives each content its address, and one reference. */
  append(contents: readonly Content[]): void;
  reference(ref: ContentRef, change: number): void;
  read(refs: ContentRef[], into: Contents): Promise<void>;
}

export interface Medium {
  readonly records: Records;
  readonly commits: Commits;
  readonly bodies: Bodies;
}

export async function* pagesOf(records: Records, range: Range, size = 4096): AsyncIterable<Row[]> {
  for (let { gte } = range; ; ) {
    const rows = await records.read({ gte, lt: range.lt }, size);
    const last = rows.at(-1);
    if (last) yield rows;
    if (!last || rows.length < size) return;
    gte = Buffer.concat([last.key, Buffer.alloc(1)]);
  }
}

export function readJson<T>(value: ByteReader): T {
  return JSON.parse(value.text(value.end - value.at));
}
