import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { messageOf, SetupError } from '../core/errors.ts';

const FILE_BYTES_MAX = 1024 * 1024;
const READ_FAILURES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a directory',
  EACCES: 'permission denied',
};

export interface NamedFile {
  readonly path: string;
  /** The flag or variable that named it. */
  readonly origin: string;
}

/** UTF-8, or the UTF-16 with a byte-order mark that PowerShell's > writes. */
export function decodeText(bytes: Buffer, options?: { fatal: boolean }): string {
  const mark = bytes.toString('hex', 0, 2);
  return new TextDecoder({ fffe: 'utf-16le', feff: 'utf-16be' }[mark] ?? 'utf-8', options).decode(bytes);
}

/** Reads a small file that a setting names. */
export async function readText({ path, origin }: NamedFile, ifBinary = 'save it as UTF-8'): Promise<string> {
  const bytes = await buffer(createReadStream(path, { end: FILE_BYTES_MAX })).catch((error: NodeJS.ErrnoException) => {
    throw new SetupError(`${origin}: cannot read ${path}: ${READ_FAILURES[error.code ?? ''] ?? messageOf(error)}`);
  });
  if (bytes.length > FILE_BYTES_MAX) throw new SetupError(`${origin}: ${path} is over the limit of 1 MiB`);
  const text = decodeText(bytes);
  if (text.includes('\0')) throw new SetupError(`${origin}: ${path} is not UTF-8 text; ${ifBinary}`);
  return text;
}
