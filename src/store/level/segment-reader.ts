import { join } from 'node:path';
import type { ContentRef } from '../../core/message/content.ts';
import type { Contents } from '../lists/medium.ts';
import { readAt } from './files.ts';
import { fileNameOf, readRecord, recordBytesOf, type Segment, SegmentFile } from './segment.ts';

const OPEN_FILES_MAX = 128;
/** Records this close are read with one call: the bytes between cost less than a second call would. */
const GAP_BYTES_MAX = 4096;
const RUN_BYTES_MAX = 1 << 20;
/** Reads share libuv's four threads with syncs, which must not queue behind thousands of them. */
const SEGMENTS_AT_ONCE = 4;
const RUNS_AT_ONCE = 8;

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
    const name = fileNameOf(segment);
    // The cache counts as one user.
    const opened = this.#open.get(name) ?? { file: SegmentFile.open(join(this.#path, name), segment), users: 1 };
    opened.users++;
    this.#open.delete(name);
    this.#open.set(name, opened);
    try {
      const file = await opened.file;
      const runs = runsOf(file, segment, refs, into);
      for (let first = 0; first < runs.length; first += RUNS_AT_ONCE) {
        await Promise.all(runs.slice(first, first + RUNS_AT_ONCE).map((run) => readRun(file, run, into)));
      }
    } finally {
      await release(opened);
    }
    const [oldest] = this.#open.keys();
    if (oldest && this.#open.size > OPEN_FILES_MAX) await this.forget(oldest);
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

async function readRun(file: SegmentFile, { start, end, records }: Run, into: Contents): Promise<void> {
  const bytes = await readAt(file.handle, start, end - start);
  for (const { ref, place } of records) into.set(ref.address, readRecord(ref, bytes, place - start));
}
