import type { Summary } from '../../backup/archive.ts';
import { messageOf } from '../../core/errors.ts';
import type { Log } from '../../core/log.ts';
import type { Context } from '../command.ts';
import { localTime } from '../commands/times.ts';
import { codeOf, Failure } from '../failure.ts';
import { startProgress } from '../progress.ts';
import { fields } from '../table.ts';
import { count } from '../words.ts';

const REMEDIES: Readonly<Record<string, string>> = {
  EACCES: 'run this as a user who may, or change the permissions',
  ENOENT: 'make its directory first',
  ENOSPC: 'free some space, or use another disk',
  ENOTDIR: 'a part of that path is a file',
};

/** For `catch`: gives an error of the file system a stable code and a remedy. */
export function explaining(code: string, what: string): (error: unknown) => never {
  return (error) => {
    const cause = codeOf(error) ?? '';
    if (!(error instanceof Error) || !('syscall' in error || cause.startsWith('LEVEL_'))) throw error;
    const remedy = REMEDIES[cause];
    throw new Failure(code, `${what}: ${messageOf(error.cause ?? error)}${remedy ? `; ${remedy}` : ''}`);
  };
}

/** Passes the chunks on, with a bar on a terminal, until the command is interrupted. */
export async function* withProgress(
  context: Context,
  chunks: AsyncIterable<Uint8Array>,
  { label, totalBytes }: { label: string; totalBytes?: number },
): AsyncIterable<Uint8Array> {
  const progress = startProgress(context, { label, total: totalBytes, percentOnly: true });
  let bytes = 0;
  try {
    for await (const chunk of chunks) {
      context.signal.throwIfAborted();
      bytes += chunk.length;
      progress.update(bytes);
      yield chunk;
    }
  } finally {
    progress.stop();
  }
}

export function describe({ takenAt, vhosts, counts, bytes }: Summary, { timezone }: Context): string[] {
  return fields([
    ['  taken', `${localTime(takenAt, timezone)} ${timezone}`],
    ['  vhosts', vhosts.join(', ')],
    ...Object.entries(counts).map(([state, amount]) => [`  ${state}`, count(amount)] as const),
    ['  size', count(bytes, 'byte')],
  ]);
}

export function warnOfLeftOut({ vhostsLeftOut }: Summary, { out }: Context): void {
  if (vhostsLeftOut.length === 0) return;
  out.warn(
    `the backup lacks the vhosts that live in PostgreSQL: ${vhostsLeftOut.join(', ')}`,
    'Use pg_dump for those.',
  );
}

export function logTo({ out }: Context): Log {
  const warn = (_fields: object, text: string): void => out.warn(text);
  return { debug() {}, info() {}, warn, error: warn };
}
