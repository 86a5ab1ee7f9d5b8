import { SingleBar } from 'cli-progress';
import { printable } from '../printable.ts';
import type { Io } from './command.ts';
import { count } from './words.ts';

export interface Progress {
  update(done: number): void;
  /** Wipes the bar. Call it before printing anything else, and in a `finally`. */
  stop(): void;
}

const BAR_COLUMNS = 24;

/** A bar on stderr, if that is a terminal. With no `total` it is a counter. `percentOnly` suits a total of bytes. */
export function startProgress(
  { stderr }: Pick<Io, 'stderr'>,
  options: { label: string; total?: number | undefined; percentOnly?: boolean },
): Progress {
  const { label, total, percentOnly } = options;
  const bar = new SingleBar({
    stream: stderr,
    clearOnComplete: true,
    // Cuts the line instead of changing the terminal's mode, which a forced exit would leave changed.
    linewrap: true,
    format: (_options, { value }) => {
      if (!total) return `${printable(label)} ${count(value)}`;
      const share = Math.min(1, value / total);
      const filled = '#'.repeat(Math.floor(share * BAR_COLUMNS)).padEnd(BAR_COLUMNS, '-');
      const figures = percentOnly ? '' : `  ${count(value)} of ${count(total)}`;
      return `${printable(label)} [${filled}] ${Math.floor(share * 100)}%${figures}`;
    },
  });
  bar.start(total || Number.MAX_SAFE_INTEGER, 0);
  return { update: (done) => bar.update(done), stop: () => bar.stop() };
}
