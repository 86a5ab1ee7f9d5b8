import { createReadStream } from 'node:fs';
import { addAbortSignal } from 'node:stream';
import { messageOf } from '../core/errors.ts';
import type { Io } from './command.ts';
import { Failure, usage } from './failure.ts';

/** All of a file, or of stdin if there is no `path`. Undefined if it has more than `bytesMax`. */
export async function readInput(
  { stdin, signal }: Io,
  { what, path, bytesMax }: { what: string; path?: string | undefined; bytesMax: number },
): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of addAbortSignal(signal, path === undefined ? stdin : createReadStream(path))) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > bytesMax) return undefined;
    }
  } catch (error) {
    if (signal.aborted) throw new Failure('interrupted', 'interrupted; nothing was sent');
    throw usage(`cannot read ${what} from ${path ?? 'stdin'}: ${messageOf(error)}`);
  }
  return Buffer.concat(chunks);
}
