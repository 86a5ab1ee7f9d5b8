import type { CloseFields } from '../../../amqp/errors.ts';
import type { Clock } from '../../../core/clock.ts';
import { deferred } from '../../../core/deferred.ts';
import { routingKeysOf } from '../../../core/message/address.ts';
import { type ContentParts, newContent } from '../../../core/message/content.ts';
import { JUST_PUBLISHED } from '../../../core/message/journey.ts';
import { Recent } from './recent.ts';
import type { SideChannel, Target } from './side-channel.ts';

/** RabbitMQ's word on one publish. */
export interface Permit {
  /** Undefined once it has answered. */
  pending: Promise<void> | undefined;
  refusal: CloseFields | undefined;
  /** Whoever no longer waits for the answer counts this down, to spare RabbitMQ the question. */
  wantedBy: number;
}

export const GRANTED: Permit = { pending: undefined, refusal: undefined, wantedBy: 0 };
/** A topic exchange has permissions for routing keys, and a plugin's type might have. */
const BLIND_TO_KEYS: readonly (string | undefined)[] = ['direct', 'fanout', 'headers'];

/** What RabbitMQ lets one connection publish. A refusal is never remembered. */
export class Permits {
  readonly #side: SideChannel;
  readonly #typeOf: (exchange: string) => string | undefined;
  readonly #recent: Recent<Permit>;

  constructor(side: SideChannel, clock: Clock, typeOf: (exchange: string) => string | undefined) {
    this.#side = side;
    this.#typeOf = typeOf;
    this.#recent = new Recent(clock);
  }

  /** The same for messages that RabbitMQ would judge alike. Throws a `Refusal` for a bad CC or BCC. */
  nameOf(content: ContentParts, userId: string | undefined): string {
    const { exchange } = content;
    const keys = this.#keysOf(content);
    return keys === undefined && userId === undefined ? `=${exchange}` : JSON.stringify([exchange, keys, userId]);
  }

  isGranted(name: string): boolean {
    const permit = this.#recent.get(name);
    return permit !== undefined && !permit.pending;
  }

  ask(content: ContentParts, userId: string | undefined): Permit {
    const name = this.nameOf(content, userId);
    const known = this.#recent.get(name);
    if (known && (!known.pending || known.wantedBy > 0)) {
      known.wantedBy++;
      return known;
    }
    const { exchange } = content;
    const targets = (this.#keysOf(content) ?? ['']).map((routingKey): Target => ({ exchange, routingKey, userId }));
    const answered = deferred();
    const permit: Permit = { pending: answered.promise, refusal: undefined, wantedBy: 1 };
    this.#recent.set(name, permit);
    let unanswered = targets.length;
    const answer = (refusal: CloseFields | undefined): void => {
      permit.refusal ??= refusal;
      if (--unanswered > 0) return;
      if (permit.refusal) this.#recent.delete(name);
      permit.pending = undefined;
      answered.resolve();
    };
    const isWanted = (): boolean => permit.wantedBy > 0 && !permit.refusal;
    for (const target of targets) this.#side.mayPublish(target, { answer, isWanted });
    return permit;
  }

  forget(): void {
    this.#recent.clear();
  }

  /** Undefined if they make no difference. */
  #keysOf(content: ContentParts): string[] | undefined {
    if (content.exchange === '' || BLIND_TO_KEYS.includes(this.#typeOf(content.exchange))) return undefined;
    return routingKeysOf({ content: newContent(content), journey: JUST_PUBLISHED });
  }
}
