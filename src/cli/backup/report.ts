import type { Summary } from '../../backup/archive.ts';
import type { Log } from '../../core/log.ts';
import type { Context } from '../command.ts';
import { localTime } from '../commands/times.ts';
import { startProgress } from '../progress.ts';
import { fields } from '../table.ts';
import { count } from '../words.ts';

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
