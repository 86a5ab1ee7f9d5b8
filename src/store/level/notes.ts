/*
 * What a record of the journal holds.
 *
 *   payload   = { operation }, 0, { contents }
 *   operation = key length (varint), key, then 0 to delete, or value length + 1 (varint), value
 *   contents  = segment (varint), offset (varint), length (varint), records of the body log
 */
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { type ByteReader, ByteWriter } from '../../core/bytes.ts';
import type { Writes } from '../lists/medium.ts';
import { writeAll } from './files.ts';
import { fileNameOf } from './segment.ts';

export function writeNote(notes: ByteWriter, key: Buffer, value: ByteWriter | undefined): void {
  notes.varint(key.length).raw(key);
  if (value) notes.varint(value.length + 1).raw(value.bytes, 0, value.length);
  else notes.u8(0);
}

/** At most, beyond the records. */
export const CONTENTS_NOTE_BYTES = 24;

export function writeContentsNote(notes: ByteWriter, base: number, offset: number, bytes: Buffer): void {
  notes.varint(base).varint(offset).varint(bytes.length).raw(bytes);
}

/** Records that change with every step, such as counters. The journal gets each version, and the index the last. */
export class Summaries implements Pick<Writes, 'put'> {
  readonly #fresh: [Buffer, ByteWriter][] = [];
  readonly #latest = new Map<string, [Buffer, ByteWriter]>();
  freshBytes = 0;

  put(key: Buffer, write: (value: ByteWriter) => void): void {
    const record: [Buffer, ByteWriter] = [key, new ByteWriter()];
    write(record[1]);
    this.#fresh.push(record);
    this.#latest.set(key.toString('latin1'), record);
    this.freshBytes += key.length + record[1].length + 16;
  }

  /** For a record that is being deleted. */
  forget(key: Buffer): void {
    this.#latest.delete(key.toString('latin1'));
  }

  note(notes: ByteWriter): void {
    for (const [key, value] of this.#fresh.splice(0)) writeNote(notes, key, value);
    this.freshBytes = 0;
  }

  store(batch: Writes): void {
    for (const [key, { bytes, length }] of this.#latest.values())
      batch.put(key, (value) => value.raw(bytes, 0, length));
    this.#latest.clear();
    this.#fresh.length = 0;
    this.freshBytes = 0;
  }
}

export interface NotedContents {
  readonly base: number;
  readonly offset: number;
  readonly bytes: Buffer;
}

/** Puts the operations in `batch`, and returns the contents. */
export function readNotes(payloads: readonly ByteReader[], batch: Writes): NotedContents[] {
  const contents: NotedContents[] = [];
  for (const notes of payloads) {
    for (let length = notes.varint(); length > 0; length = notes.varint()) {
      const key = notes.slice(length);
      const valueBytes = notes.varint() - 1;
      if (valueBytes < 0) batch.delete(key);
      else batch.put(key, (value) => value.raw(notes.slice(valueBytes)));
    }
    while (!notes.done)
      contents.push({ base: notes.varint(), offset: notes.varint(), bytes: notes.slice(notes.varint()) });
  }
  return contents;
}

/** Puts the contents durably in their file, and the operations in `batch`. It can be interrupted and done again. */
export async function replay(payloads: readonly ByteReader[], batch: Writes, bodiesPath: string): Promise<void> {
  const contents = readNotes(payloads, batch);
  // They follow one another in one segment.
  const [first] = contents;
  if (!first) return;
  const file = await open(join(bodiesPath, fileNameOf({ base: first.base, generation: 0 })), 'r+');
  try {
    await writeAll(file, [Buffer.concat(contents.map(({ bytes }) => bytes))], first.offset);
    await file.datasync();
  } finally {
    await file.close();
  }
}
