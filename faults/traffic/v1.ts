import { TarryError } from '../../src/client/index.ts';
import type { Answer } from '../ledger/history.ts';
import type { Reply } from '../ledger/ledger.ts';

export function answerOf(error: unknown): Answer {
  if (!(error instanceof TarryError) || error.outcomeUnknown) return 'unknown';
  return error.code === 'not-pending' ? 'absent' : 'refused';
}

/** Notes a call's failure and passes it on, unless the message was merely not pending. Success is the caller's to note. */
export async function noting<T>(call: Promise<T>, ...replies: readonly Reply[]): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    const answer = answerOf(error);
    for (const reply of replies) reply(answer);
    if (answer === 'absent') return undefined;
    throw error;
  }
}
