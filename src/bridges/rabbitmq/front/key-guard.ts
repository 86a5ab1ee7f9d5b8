import { REPLY_CODES } from '../../../amqp/errors.ts';
import { Refusal } from '../../../core/errors.ts';
import type { ContentParts } from '../../../core/message/content.ts';
import type { Permit, Permits } from './permits.ts';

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

  /** Whether work that met this error should be sent again. `ahead` finds what the rest of it would be doubted for. */
  async clears(error: unknown, ahead: () => Promise<readonly ContentParts[]>): Promise<boolean> {
    const doubted = this.#doubted;
    this.#doubted = undefined;
    if (!doubted || !(error instanceof Refusal && error.code === 'access-refused')) return false;
    if (!(await this.#vouchFor(this.#ask([doubted])))) return false;
    // If all of an exchange is one question, it has just been answered.
    if (this.#permits.dependsOnKeys(doubted.exchange)) await this.#vouchFor(this.#ask(await ahead()));
    return true;
  }

  workIsThrough(): void {
    if (this.#vouched.size > 0) this.#vouched.clear();
  }

  #ask(messages: readonly ContentParts[]): Map<string, Permit> {
    const asked = new Map<string, Permit>();
    for (const message of messages) {
      const name = this.#permits.nameOf(message, undefined);
      if (!this.#vouched.has(name) && !asked.has(name)) asked.set(name, this.#permits.ask(message, undefined));
    }
    return asked;
  }

  /** Stops at the first that is refused. */
  async #vouchFor(asked: ReadonlyMap<string, Permit>): Promise<boolean> {
    for (const [name, permit] of asked) {
      await permit.pending;
      // RabbitMQ looks for an exchange only after it has found the permission for its name.
      if (permit.refusal && permit.refusal.replyCode !== REPLY_CODES.NOT_FOUND) {
        for (const unwanted of asked.values()) unwanted.wantedBy--;
        return false;
      }
      this.#vouched.add(name);
    }
    return true;
  }
}
