import { randomBytes } from 'node:crypto';

/** The pseudo-queue of direct reply-to. Behind it stands an exclusive queue whose name starts with this and a dot. */
export const REPLY_TO = 'amq.rabbitmq.reply-to';

export function uniqueName(prefix: string): string {
  return prefix + randomBytes(16).toString('base64url');
}
