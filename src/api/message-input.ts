import type { NewMessage } from '../core/control/types.ts';
import { restoredOf } from './export.ts';
import { child, invalid } from './fields.ts';
import { holdOptionsOf } from './hold.ts';
import { contentOf } from './payload.ts';
import { MessageInput } from './schemas/messages.ts';
import { whenOf } from './times.ts';
import type * as T from './types.ts';
import { validate } from './validate.ts';

/** Throws the `ProblemError` that the server would give, as far as that does not depend on the broker or the user. */
export function checkMessage(input: unknown, now: number): void {
  validate(MessageInput, input);
  messageOf(input, now, '');
}

/** For an input that fits its schema. */
export function messageOf(input: T.MessageInput, now: number, path: string): NewMessage {
  for (const name of ['key', 'group'] as const) {
    if (input[name]?.includes('\ufffd')) {
      throw invalid(child(path, name), 'has U+FFFD, the mark of text that was decoded wrongly; check its encoding');
    }
  }
  const when = whenOf(input, now, path);
  if (input.restore) return restoredOf(input, when, path);

  const content = contentOf(input, path);
  const hold = input.hold && holdOptionsOf(input.hold, child(path, 'hold'));
  if (input.key !== undefined && !when && !hold) {
    throw invalid(
      child(path, 'key'),
      'names a message while it is pending, so it needs one of delay, at and level, or a hold',
    );
  }
  if (input.mode !== undefined && input.key === undefined) throw invalid(child(path, 'mode'), 'needs a key');
  return { content, when, hold, mandatory: input.mandatory };
}
