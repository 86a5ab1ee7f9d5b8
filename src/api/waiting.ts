/* How a request waits: for its turn to write, or for something to receive. */
import { type Clock, systemClock } from '../core/clock.ts';
import type { Gate } from '../core/engine/gate.ts';
import { GATE_WAIT_MS_MAX } from './limits.ts';
import { problem } from './problem.ts';

/** `submit` is called in the turn in which the gate is seen open, so that waiters do not all pass at once. */
export async function whenOpen<R>(gate: Gate, signal: AbortSignal | undefined, submit: () => Promise<R>): Promise<R> {
  if (gate.open) return submit();
  let wake = (): void => {};
  let isLate = false;
  // The disk takes real time, whatever clock the due times run on.
  const cancel = systemClock.after(GATE_WAIT_MS_MAX, () => {
    isLate = true;
    wake();
  });
  const onAbort = (): void => wake();
  signal?.addEventListener('abort', onAbort);
  try {
    while (!gate.open) {
      if (gate.blockedBy) throw problem('not-ready', `${gate.blockedBy}, and nothing was scheduled; send again later`);
      if (isLate) throw problem('not-ready', 'the store is behind, and nothing was scheduled; send again later');
      await new Promise<void>((resolve) => {
        wake = resolve;
        gate.wait(wake);
      });
      signal?.throwIfAborted();
    }
    return submit();
  } finally {
    cancel();
    gate.stopWaiting(wake);
    signal?.removeEventListener('abort', onAbort);
  }
}

/** `fetch` gets a signal that fires when the time is up or the client has gone, or none if it should not wait. */
export async function longPoll<R>(
  { clock, signal }: { readonly clock: Clock; readonly signal?: AbortSignal | undefined },
  waitMs: number,
  fetch: (until: AbortSignal | undefined) => Promise<R>,
): Promise<R> {
  if (waitMs === 0 || signal?.aborted) return fetch(undefined);
  const until = new AbortController();
  const end = (): void => until.abort();
  const cancel = clock.after(waitMs, end);
  signal?.addEventListener('abort', end);
  try {
    return await fetch(until.signal);
  } finally {
    cancel();
    signal?.removeEventListener('abort', end);
  }
}
