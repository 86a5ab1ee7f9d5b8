/*
 * Contents, appended once to a log that is cut into segments.
 *
 * A new record has one reference. Each commit stores, per segment, how it changed the counts, as
 *
 *   { offset (varint), change (signed) }
 *
 * A move from one list to another changes nothing. Only the totals of each segment are kept in memory.
 */

import { type FileHandle, open, unlink } from 'node:fs/promises';
import { join } from 'node:path';
import { type ByteReader, ByteWriter } from '../../core/bytes.ts';
import { invariant } from '../../core/errors.ts';
import type { Content, ContentRef } from '../../core/message/content.ts';
import type { Bodies, Contents } from '../lists/medium.ts';
import type { Head } from './committer.ts';
import { checkSegments } from './directory.ts';
import { syncDirectory, writeAll } from './files.ts';
import type { IndexDb } from './index-db.ts';
import { keys } from './keys.ts';
import { CONTENTS_NOTE_BYTES, type Summaries, writeContentsNote } from './notes.ts';
import { type FileId, fileNameOf, readRecord, recordBytesOf, type Segment, writeRecord } from './segment.ts';
import { SegmentReader } from './segment-reader.ts';

export const SEGMENT_BYTES = 8 << 20;

/** The records of one step, on their way to a file. */
interface Chunk {
  readonly segment: Segment;
  readonly address: number;
  readonly bytes: Buffer;
}

export class BodyLog implements Bodies {
  readonly path: string;
  /** In the order of their addresses. */
  readonly segments: Segment[];
  /** Each run starts a segment of its own, so nothing is ever appended behind a torn write. */
  active: Segment | undefined;
  /** Told of the first file in which a read has met damage, and of how many contents it lacks in all. */
  onDamaged: (file: string, count: number) => void = () => {};
  readonly #head: Head;
  readonly #segmentBytes: number;
  readonly #reader: SegmentReader;
  /** The segments that the next commit must save, with their changes to the counts. */
  readonly #unsaved = new Map<Segment, ByteWriter>();
  #gathering: Chunk[] = [];
  /** In the journal, and not yet in their file. */
  #noted: Chunk[] = [];
  #writing: Chunk[] = [];
  #writer: { readonly segment: Segment; readonly file: FileHandle } | undefined;
  /** The files below this address stay for a snapshot. Those that would have gone are named here. */
  #kept: { readonly below: number; readonly names: string[] } | undefined;

  private constructor(path: string, segments: Segment[], head: Head, segmentBytes: number) {
    this.path = path;
    this.segments = segments;
    this.#head = head;
    this.#segmentBytes = segmentBytes;
    this.#reader = new SegmentReader(path);
  }

  static async open(path: string, index: IndexDb, head: Head, segmentBytes: number): Promise<BodyLog> {
    const { segments, strays } = await checkSegments(path, index);
    // Left by a crash: written for a commit that never happened, or about to be deleted.
    for (const name of strays) await unlink(join(path, name));
    return new BodyLog(path, segments, head, segmentBytes);
  }

  /** The bytes that the next commit will write. */
  get gatheredBytes(): number {
    return this.#gathering.reduce((sum, { bytes }) => sum + bytes.length, 0);
  }

  /** Gives each content its address, and one reference. */
  append(contents: readonly Content[]): void {
    if (contents.length === 0) return;
    const address = this.#head.logEnd;
    if (!this.active || this.active.fileBytes >= this.#segmentBytes) {
      this.active = { base: address, generation: 0, fileBytes: 0, references: 0, liveBytes: 0, foldedThrough: 0 };
      this.segments.push(this.active);
    }
    const segment = this.active;
    const writer = new ByteWriter(contents.reduce((sum, { ref }) => sum + recordBytesOf(ref), 0));
    for (const content of contents) {
      content.ref.address = address + writer.length;
      writeRecord(writer, content);
    }
    this.#gathering.push({ segment, address, bytes: writer.finish() });
    this.#head.logEnd += writer.length;
    segment.fileBytes += writer.length;
    segment.liveBytes += writer.length;
    segment.references += contents.length;
    this.save(segment);
  }

  reference(ref: ContentRef, change: number): void {
    const segment = this.#segmentOf(ref.address);
    segment.references += change;
    segment.liveBytes += change * recordBytesOf(ref);
    this.save(segment)
      .varint(ref.address - segment.base)
      .signed(change);
  }

  /** Has the next commit store the segment's summary. */
  save(segment: Segment): ByteWriter {
    let changes = this.#unsaved.get(segment);
    if (!changes) {
      changes = new ByteWriter(64);
      this.#unsaved.set(segment, changes);
    }
    return changes;
  }

  async read(refs: ContentRef[], into: Contents): Promise<void> {
    await this.readAhead(refs, into);
    const damaged = refs.filter(({ address }) => into.has(address) && !into.get(address));
    if (damaged[0]) this.onDamaged(fileNameOf(this.#segmentOf(damaged[0].address)), damaged.length);
  }

  /** It reports nothing, since a record that is wanted early may have gone by now. */
  async readAhead(refs: ContentRef[], into: Contents = new Map()): Promise<void> {
    const unwritten = this.#writing.concat(this.#noted, this.#gathering);
    const writtenEnd = unwritten[0]?.address ?? this.#head.logEnd;
    const wanted = new Map<Segment, ContentRef[]>();
    for (const ref of refs.sort((a, b) => a.address - b.address)) {
      if (ref.address >= writtenEnd) {
        const chunk = unwritten.findLast(({ address }) => address <= ref.address) as Chunk;
        into.set(ref.address, readRecord(ref, chunk.bytes, ref.address - chunk.address));
        continue;
      }
      const segment = this.#segmentOf(ref.address);
      const others = wanted.get(segment);
      if (others) others.push(ref);
      else wanted.set(segment, [ref]);
    }
    if (wanted.size > 0) await this.#reader.read(wanted, into);
  }

  summarise(summaries: Summaries, commit: number, part: number): void {
    for (const [segment, changes] of this.#unsaved) {
      summaries.put(keys.segment(segment.base), (value) => value.text(JSON.stringify(segment)));
      if (changes.length === 0) continue;
      summaries.put(keys.references(segment.base, commit, part), (value) => value.raw(changes.finish()));
    }
    this.#unsaved.clear();
  }

  /** What `note` would add. The journal takes records only for a file that exists and is in use. */
  get noteBytes(): number {
    const first = this.#noted[0] ?? this.#gathering[0];
    if (first && (first.segment !== this.active || first.segment !== this.#writer?.segment))
      return Number.POSITIVE_INFINITY;
    return this.gatheredBytes + this.#gathering.length * CONTENTS_NOTE_BYTES;
  }

  note(notes: ByteWriter): void {
    for (const chunk of this.#gathering.splice(0)) {
      const { base } = chunk.segment;
      writeContentsNote(notes, base, chunk.address - base, chunk.bytes);
      this.#noted.push(chunk);
    }
  }

  /** Makes all that has been appended durable in its file. One at a time. */
  write(): Promise<void> | undefined {
    this.#writing = this.#noted.concat(this.#gathering);
    [this.#noted, this.#gathering] = [[], []];
    return this.#writing.length > 0 ? this.#write() : undefined;
  }

  /** Takes a segment with no references out of the log. Its file may go once that is committed. */
  drop(segment: Segment): void {
    this.segments.splice(this.segments.indexOf(segment), 1);
    this.#unsaved.delete(segment);
  }

  async deleteFile(segment: FileId): Promise<void> {
    if (this.#writer?.segment.base === segment.base) await this.#closeWriter();
    await this.#reader.forget(fileNameOf(segment));
    if (this.#kept && segment.base < this.#kept.below) this.#kept.names.push(fileNameOf(segment));
    else await unlink(join(this.path, fileNameOf(segment)));
  }

  get keepsFiles(): boolean {
    return this.#kept !== undefined;
  }

  /** No file that the index names now is deleted until the returned function is called. A crash leaves only strays. */
  keepFiles(): () => Promise<void> {
    invariant(!this.#kept, 'there is one snapshot at a time');
    const names: string[] = [];
    this.#kept = { below: this.#head.logEnd, names };
    return async () => {
      this.#kept = undefined;
      for (const name of names) await unlink(join(this.path, name));
    };
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#closeWriter(), this.#reader.close()]);
  }

  /** One file is synced while the next is written, which large bodies need to keep the disk busy. */
  async #write(): Promise<void> {
    const syncs: Promise<void>[] = [];
    const meanwhile = (sync: Promise<void>): void => {
      // Its failure is met below.
      sync.catch(() => {});
      syncs.push(sync);
    };
    for (const segment of new Set(this.#writing.map((chunk) => chunk.segment))) {
      const chunks = this.#writing.filter((chunk) => chunk.segment === segment);
      if (this.#writer?.segment !== segment) {
        // It waits for the file's sync.
        meanwhile(this.#closeWriter());
        this.#writer = { segment, file: await open(join(this.path, fileNameOf(segment)), 'w') };
        meanwhile(syncDirectory(this.path));
      }
      const { file } = this.#writer;
      await writeAll(
        file,
        chunks.map(({ bytes }) => bytes),
        (chunks[0] as Chunk).address - segment.base,
      );
      meanwhile(file.datasync());
    }
    await Promise.all(syncs);
    this.#writing = [];
  }

  async #closeWriter(): Promise<void> {
    const file = this.#writer?.file;
    this.#writer = undefined;
    await file?.close();
  }

  #segmentOf(address: number): Segment {
    const { segments } = this;
    let low = 0;
    for (let high = segments.length; high - low > 1; ) {
      const middle = (low + high) >>> 1;
      if ((segments[middle] as Segment).base <= address) low = middle;
      else high = middle;
    }
    const segment = segments[low];
    invariant(segment && segment.base <= address, 'a content lies in a segment');
    return segment;
  }
}

/** Adds one commit's stored changes to the sums by offset. */
export function sumChanges(changes: ByteReader, sums: Map<number, number>): void {
  while (!changes.done) {
    const offset = changes.varint();
    sums.set(offset, (sums.get(offset) ?? 0) + changes.signed());
  }
}
