/* RabbitMQ takes a `user-id` only from that user, or from one with the tag `impersonator`. */
import type { Log } from '../../core/log.ts';
import type { ContentParts } from '../../core/message/content.ts';
import { field } from '../../core/message/table.ts';
import type { Rehearsal } from './rehearsal.ts';

const MOVED_HEADER = 'x-original-user-id';
const USERS_MAX = 1000;

/** Its sender could have left it out, so this gives nobody more than they had. */
export function withoutUserId(message: ContentParts): ContentParts {
  const userId = message.properties.get('userId');
  if (userId === undefined) return message;
  const properties = message.properties.withHeaders([[MOVED_HEADER, field.text(userId)]]).with({ userId: undefined });
  return { ...message, properties };
}

/** Finds out whom one connection may speak for. */
export class UserIds {
  readonly #rehearsal: Rehearsal;
  readonly #log: Log;
  readonly #allowed = new Map<string, boolean>();
  #warned = false;

  constructor(rehearsal: Rehearsal, log: Log) {
    this.#rehearsal = rehearsal;
    this.#log = log;
  }

  async keptIfAllowed(message: ContentParts): Promise<ContentParts> {
    const userId = message.properties.get('userId');
    if (userId === undefined) return message;
    return (this.#allowed.get(userId) ?? (await this.#ask(userId, message))) ? message : withoutUserId(message);
  }

  async #ask(userId: string, message: ContentParts): Promise<boolean> {
    const [refusal] = await this.#rehearsal.refusals([message]);
    const allowed = refusal === undefined;
    // It will be refused whatever its user id, and tells us nothing.
    if (!allowed && !refusal.startsWith('PRECONDITION_FAILED - user_id')) return true;
    if (this.#allowed.size >= USERS_MAX) this.#allowed.clear();
    this.#allowed.set(userId, allowed);
    if (!allowed && !this.#warned) {
      this.#warned = true;
      this.#log.warn(
        { userId },
        `user-id is being moved to the header ${MOVED_HEADER}: to keep it, give Tarry's login the tag impersonator`,
      );
    }
    return allowed;
  }
}
