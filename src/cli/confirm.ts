import { createInterface } from 'node:readline';
import { printable } from '../printable.ts';
import type { Context } from './command.ts';
import { Failure } from './failure.ts';
import { hasTerminal } from './password.ts';

/** Returns only if the user agrees to `deed`, such as "cancel 12 messages". Any other outcome throws. */
export async function confirm(context: Context, deed: string, { yes }: { yes?: boolean }): Promise<void> {
  if (yes) return;
  const { stdin, stderr, signal } = context;
  if (!hasTerminal(context)) {
    throw new Failure('unconfirmed', `this would ${deed}, and there is no terminal to ask on; add --yes to go ahead`);
  }
  stderr.write(`This will ${printable(deed)}. Go ahead? [y/N] `);
  // The terminal's own line editing stays on, so Ctrl-C is a signal here as everywhere else.
  const reader = createInterface({ input: stdin, terminal: false, signal });
  const answer = await new Promise<string | undefined>((resolve) => {
    reader.once('line', resolve).once('close', () => resolve(undefined));
  });
  reader.close();
  if (answer === undefined) stderr.write('\n');
  if (signal.aborted) throw new Failure('interrupted', 'interrupted; nothing was changed');
  if (!/^y(es)?$/i.test(answer?.trim() ?? '')) throw new Failure('unconfirmed', 'nothing was changed');
}
