import { join } from 'node:path';
import type { ContentRef } from '../../core/message/content.ts';
import type { Contents } from '../lists/medium.ts';
import { readAt, readAtOnce } from './files.ts';
import { fileNameOf, readRecord, recordBytesOf, type Segment, SegmentFile } from './segment.ts';

const OPEN_FILES_MAX = 512;
/** Records this close are read with one call: the bytes between cost less than a second call would. */
const GAP_BYTES_MAX = 4096;
const RUN_BYTES_MAX = 1 << 20;
/** Reads share libuv's four threads with syncs, which must not queue behind thousands of them. */
const SEGMENTS_AT_ONCE = 4;
const RUNS_AT_ONCE = 8;
/**
 * A read from the page cache costs a tenth of its trip to another thread, so reads are made on this one. One that takes
 * this long has waited for the disk, and those of the next while are sent off, where they hold nobody up.
 */
const SLOW_READ_MS = 0.1;
const SLOW_BYTES_PER_MS = 1 << 20;
const WARY_FACTOR = 50;

interface Run {
  readonly start: number;
  end: number;
  readonly records: { readonly ref: ContentRef; readonly place: number }[];
}

interface OpenFile {
  readonly file: Promise<SegmentFile>;
  users: number;
}

/** Reads records from segment files. The page cache is the only cache, so memory stays flat. */
export class SegmentReader {
  readonly #path: string;
  /** By file name, least recently used first. */
  readonly #open = new Map<string, OpenFile>();
  #waryUntil = 0;

  constructor(path: string) {
    this.#path = path;
  }

  /** Each segment comes with its wanted records, in the order of their addresses. */
  async read(wanted: Map<Segment, ContentRef[]>, into: Contents): Promise<void> {
    const work = wanted.entries();
    const worker = async (): Promise<void> => {
      for (const [segment, refs] of work) await this.#readSegment(segment, refs, into);
    };
    await Promise.all(Array.from({ length: Math.min(wanted.size, SEGMENTS_AT_ONCE) }, worker));
  }

  /** Closes the file now, or when its last reader has finished. */
  async forget(name: string): Promise<void> {
    const opened = this.#open.get(name);
    this.#open.delete(name);
    if (opened) await release(opened);
  }

  async close(): Promise<void> {
    await Promise.allSettled(Array.from(this.#open.keys(), (name) => this.forget(name)));
  }

  async #readSegment(segment: Segment, refs: readonly ContentRef[], into: Contents): Promise<void> {
    // A read ahead can be overtaken, and must not hold on to a file that is being deleted.
    if (segment.references === 0) return;
    const name = fileNameOf(segment);
    // The cache counts as one user.
    const opened = this.#open.get(name) ?? { file: SegmentFile.open(join(this.#path, name), segment), users: 1 };
    opened.users++;
    this.#open.delete(name);
    this.#open.set(name, opened);
    try {
      const file = await opened.file.catch((error) => {
        this.#open.delete(name);
        throw error;
      });
      const runs = runsOf(file, segment, refs, into);
      for (let next = 0; next < runs.length; ) {
        if (performance.now() >= this.#waryUntil) this.#readAtOnce(file, runs[next++] as Run, into);
        else {
          const some = runs.slice(next, next + RUNS_AT_ONCE);
          next += some.length;
          await Promise.all(
            some.map(async (run) => decode(run, await readAt(file.handle, run.start, run.end - run.start), into)),
          );
        }
      }
    } finally {
      await release(opened);
    }
    const [oldest] = this.#open.keys();
    if (oldest && this.#open.size > OPEN_FILES_MAX) await this.forget(oldest);
  }

  #readAtOnce(file: SegmentFile, run: Run, into: Contents): void {
    const began = performance.now();
    const bytes = readAtOnce(file.handle, run.start, run.end - run.start);
    const tookMs = performance.now() - began;
    // In proportion, so that even a very slow disk has this thread for a small share of the time.
    if (tookMs > SLOW_READ_MS + bytes.length / SLOW_BYTES_PER_MS) this.#waryUntil = began + WARY_FACTOR * tookMs;
    decode(run, bytes, into);
  }
}

async function release(opened: OpenFile): Promise<void> {
  const { handle } = await opened.file;
  if (--opened.users === 0) await handle.close();
}

function runsOf(file: SegmentFile, { base }: Segment, refs: readonly ContentRef[], into: Contents): Run[] {
  const runs: Run[] = [];
  for (const ref of refs) {
    const place = file.placeOf(ref.address - base);
    if (place === undefined) {
      into.set(ref.address, undefined);
      continue;
    }
    const end = place + recordBytesOf(ref);
    const run = runs.at(-1);
    if (run && place - run.end <= GAP_BYTES_MAX && end - run.start <= RUN_BYTES_MAX) {
      run.end = end;
      run.records.push({ ref, place });
    } else runs.push({ start: place, end, records: [{ ref, place }] });
  }
  return runs;
}

function decode({ start, records }: Run, bytes: Buffer, into: Contents): void {
  for (const { ref, place } of records) into.set(ref.address, readRecord(ref, bytes, place - start));
}
