import { randomUUID } from 'node:crypto';
import { type FileHandle, open, unlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { addAbortSignal, type Readable } from 'node:stream';
import { messageOf } from '../../../core/errors.ts';
import type { Io } from '../../command.ts';
import { refusal } from '../faults.ts';

export const CHUNK_BYTES = 64 * 1024;

/** The bytes of an import, which can be read more than once. */
export class Source {
  readonly name: string;
  readonly sizeBytes: number;
  /** How far the latest reading has come. */
  readBytes = 0;
  readonly #file: FileHandle;
  readonly #modifiedMs: number;

  private constructor(name: string, file: FileHandle, { size, mtimeMs }: { size: number; mtimeMs: number }) {
    this.name = name;
    this.sizeBytes = size;
    this.#file = file;
    this.#modifiedMs = mtimeMs;
  }

  /** `-` is standard input. The file stays open, so a new one that takes its name does not disturb the import. */
  static async open(path: string, { stdin, signal }: Pick<Io, 'stdin' | 'signal'>): Promise<Source> {
    const name = path === '-' ? 'standard input' : path;
    try {
      const file = path === '-' ? await spool(stdin, signal) : await openSeekable(path, signal);
      return new Source(name, file, await file.stat());
    } catch (error) {
      signal.throwIfAborted();
      throw refusal(`cannot read ${name}: ${messageOf(error)}`);
    }
  }

  async read(position: number): Promise<Buffer> {
    const length = Math.max(0, Math.min(CHUNK_BYTES, this.sizeBytes - position));
    const { buffer, bytesRead } = await this.#file.read(Buffer.allocUnsafe(length), 0, length, position);
    return buffer.subarray(0, bytesRead);
  }

  async *chunks(): AsyncGenerator<Buffer> {
    for (let position = 0; ; ) {
      const chunk = await this.read(position);
      if (chunk.length === 0) return;
      position += chunk.length;
      this.readBytes = position;
      yield chunk;
    }
  }

  /** Asked after reading, this vouches for all that has been read. */
  async requireUnchanged(): Promise<void> {
    const { size, mtimeMs } = await this.#file.stat();
    if (size === this.sizeBytes && mtimeMs === this.#modifiedMs) return;
    throw refusal(`${this.name} changed while it was being read; import a copy that nothing writes to`);
  }

  close(): Promise<void> {
    return this.#file.close();
  }
}

async function openSeekable(path: string, signal: AbortSignal): Promise<FileHandle> {
  const file = await open(path);
  if ((await file.stat()).isFile()) return file;
  return spool(file.createReadStream(), signal);
}

async function spool(input: Readable, signal: AbortSignal): Promise<FileHandle> {
  const path = join(tmpdir(), `tarry-import-${randomUUID()}`);
  const file = await open(path, 'wx+', 0o600);
  try {
    // With no name it is gone when the process ends, however that happens.
    await unlink(path);
    await writeFile(file, addAbortSignal(signal, input));
    return file;
  } catch (error) {
    await file.close();
    throw error;
  }
}
