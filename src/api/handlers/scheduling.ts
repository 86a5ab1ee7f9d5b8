import { createHash } from 'node:crypto';
import { systemClock } from '../../core/clock.ts';
import type { Acceptance, NewMessage } from '../../core/control/types.ts';
import type { Gate } from '../../core/engine/gate.ts';
import { Refusal } from '../../core/errors.ts';
import { BATCH_BYTES_MAX } from '../../core/limits.ts';
import { bytesOf } from '../../core/message/content.ts';
import { quote } from '../../core/time/typed.ts';
import { canonicalJson } from '../fields.ts';
import { GATE_WAIT_MS_MAX } from '../limits.ts';
import { messageOf } from '../message-input.ts';
import { requireSender } from '../payload.ts';
import { problem } from '../problem.ts';
import { problemOf, timestampOf } from '../times.ts';
import type * as T from '../types.ts';
import type { Handlers, Request } from './request.ts';

export const scheduling: Pick<Handlers, 'schedule' | 'scheduleBatch' | 'getImport'> = {
  schedule: async (request) => (await schedule(request, { messages: [request.input] }, () => ''))[0] as T.Accepted,
  scheduleBatch: async (request) => ({
    messages: await schedule(request, request.input, (index) => `messages[${index}]`),
  }),
  getImport: async ({ session, name }) => ({ done: await session.control.importProgress(name) }),
};

async function schedule(
  request: Request,
  batch: T.BatchInput,
  pathOf: (index: number) => string,
): Promise<T.Accepted[]> {
  const { session, clock, idempotencyKey: key, signal } = request;
  const now = clock.now();
  const messages = batch.messages.map((input, index) => {
    if (!input.restore) requireSender(input, session.user, pathOf(index));
    return messageOf(input, now, pathOf(index));
  });
  const bytes = messages.reduce((sum, { content }) => sum + bytesOf(content), 0);
  if (bytes > BATCH_BYTES_MAX) {
    const complaint = `take ${bytes} bytes, and the limit is ${BATCH_BYTES_MAX}; send them in several requests`;
    throw problem('limit-exceeded', complaint, { field: 'messages', status: 413 });
  }
  const idempotency = key === undefined ? undefined : { key, fingerprint: fingerprintOf(request.input) };
  try {
    const submit = (): Promise<Acceptance[]> =>
      session.control.schedule(messages, { idempotency, import: batch.import });
    const acceptances = await whenOpen(session.gate, signal, submit);
    return acceptances.map((acceptance, index) => acceptedOf(acceptance, messages[index] as NewMessage));
  } catch (error) {
    if (!(error instanceof Refusal) || error.index === undefined) throw error;
    throw problemOf(error, batch.messages[error.index] ?? {}, pathOf(error.index));
  }
}

/** Of the input and not of the due times, which a repeat would work out differently. */
function fingerprintOf(input: unknown): string {
  return createHash('sha256').update(canonicalJson(input)).digest('base64url');
}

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

function acceptedOf({ id, dueAt, outcome, routable }: Acceptance, { content }: NewMessage): T.Accepted {
  const accepted = { id, dueAt: timestampOf(dueAt), outcome };
  if (routable) return accepted;
  const { exchange, routingKey } = content;
  const lack =
    exchange === ''
      ? `there is no queue ${quote(routingKey)}`
      : `exchange ${quote(exchange)} has no route for ${quote(routingKey)}`;
  return { ...accepted, warning: `${lack}; if that is so when the message is due, it is parked` };
}
