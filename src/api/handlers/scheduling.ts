import { createHash } from 'node:crypto';
import type { Acceptance, NewMessage } from '../../core/control/types.ts';
import { Refusal } from '../../core/errors.ts';
import { BATCH_BYTES_MAX } from '../../core/limits.ts';
import { bytesOf } from '../../core/message/content.ts';
import type { Session } from '../../core/session.ts';
import { quote } from '../../core/time/typed.ts';
import { canonicalJson, child } from '../fields.ts';
import { messageOf } from '../message-input.ts';
import { requireSender } from '../payload.ts';
import { problem } from '../problem.ts';
import { problemOf, timestampOf } from '../times.ts';
import type * as T from '../types.ts';
import { whenOpen } from '../waiting.ts';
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
  for (const [index, input] of batch.messages.entries()) {
    if (input.topic !== undefined && !session.topics.typeOf(input.topic))
      await ensureTopic(session, input, pathOf(index));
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

/** Creates the message's topic at its first use. A restored message can wait in its lane without one. */
export async function ensureTopic(
  { topics }: Session,
  { topic, restore }: T.MessageInput,
  path: string,
): Promise<void> {
  try {
    if (topic !== undefined) await topics.use(topic);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (!restore) throw problem(error.code, error.message, { field: child(path, 'topic') });
  }
}

/** Of the input and not of the due times, which a repeat would work out differently. */
function fingerprintOf(input: unknown): string {
  return createHash('sha256').update(canonicalJson(input)).digest('base64url');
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
