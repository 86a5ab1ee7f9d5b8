/* A row of the outbox as the core takes it. It is checked by the code that checks `POST /v1/messages`. */
import { invalid, isPlainObject } from '../../api/fields.ts';
import { messageOf } from '../../api/message-input.ts';
import { ProblemError } from '../../api/problem.ts';
import { MessageInput } from '../../api/schemas/messages.ts';
import { validate } from '../../api/validate.ts';
import type { SourceItem } from '../../core/control/source.ts';
import type { NewMessage } from '../../core/control/types.ts';
import { Refusal } from '../../core/errors.ts';

export type Row = [
  id: string,
  action: 'schedule' | 'cancel',
  key: string | null,
  dueAtMs: number | null,
  fields: unknown,
  body: Buffer,
];

/** The API has these, but here a column says them, or they need a user. Only a row that was edited can have one. */
const NOT_FIELDS = ['key', 'delay', 'at', 'level', 'timezone', 'body', 'bodyBase64', 'userId', 'restore'];

export function itemOf(row: Row, now: number): SourceItem {
  const [id, action, key] = row;
  if (action === 'cancel') return key ? { id, cancel: key } : { id, unusable: 'key: is missing' };
  try {
    return { id, schedule: messageIn(row, now) };
  } catch (error) {
    if (error instanceof ProblemError || error instanceof Refusal) return { id, unusable: error.message };
    throw error;
  }
}

function messageIn([, , key, dueAtMs, fields, body]: Row, now: number): NewMessage {
  if (!isPlainObject(fields)) throw invalid('fields', 'must be a JSON object');
  const misplaced = NOT_FIELDS.find((name) => name in fields);
  if (misplaced) throw invalid('fields', `cannot have ${misplaced}; remove it`);
  const input: unknown = {
    ...fields,
    ...(key !== null && { key }),
    // A time long past would be taken for an epoch in the wrong unit.
    ...(dueAtMs !== null && { at: Math.max(dueAtMs, Math.floor(now)) }),
  };
  validate(MessageInput, input);
  const { content, mandatory } = messageOf(input, now, '');
  return { content: { ...content, body }, mandatory, when: dueAtMs === null ? undefined : { at: dueAtMs } };
}
