import { REPLY_CODES } from '../../../amqp/errors.ts';
import { Refusal } from '../../../core/errors.ts';
import type { ContentParts } from '../../../core/message/content.ts';
import type { Permits } from './permits.ts';

/**
 * A key may replace or cancel only a message that the client could have published. Which message that is shows only
 * inside a step, which cannot wait for RabbitMQ. So the step is told no, RabbitMQ is asked, and the work is sent again.
 */
export class KeyGuard {
  readonly #permits: Permits;
  /** Kept until the work is through, however long that takes. */
  readonly #vouched = new Set<string>();
  #doubted: ContentParts | undefined;

  constructor(permits: Permits) {
    this.#permits = permits;
  }

  readonly mayTouch = (pending: ContentParts): boolean => {
    const name = this.#permits.nameOf(pending, undefined);
    if (this.#vouched.has(name) || this.#permits.isGranted(name)) return true;
    this.#doubted = pending;
    return false;
  };

  /** Whether work that met this error should be sent again. */
  async clears(error: unknown): Promise<boolean> {
    const doubted = this.#doubted;
    this.#doubted = undefined;
    if (!doubted || !(error instanceof Refusal && error.code === 'access-refused')) return false;
    const permit = this.#permits.ask(doubted, undefined);
    await permit.pending;
    // RabbitMQ looks for an exchange only after it has found the permission for its name.
    if (permit.refusal && permit.refusal.replyCode !== REPLY_CODES.NOT_FOUND) return false;
    this.#vouched.add(this.#permits.nameOf(doubted, undefined));
    return true;
  }

  workIsThrough(): void {
    if (this.#vouched.size > 0) this.#vouched.clear();
  }
}
