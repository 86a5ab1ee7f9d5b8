import type { CloseFields } from '../../../amqp/errors.ts';
import type { Clock } from '../../../core/clock.ts';
import { deferred } from '../../../core/deferred.ts';
import { Refusal } from '../../../core/errors.ts';
import { NAME_BYTES_MAX } from '../../../core/limits.ts';
import { routingKeysOf } from '../../../core/message/address.ts';
import { type ContentParts, newContent } from '../../../core/message/content.ts';
import { JUST_PUBLISHED } from '../../../core/message/journey.ts';
import { Recent } from './recent.ts';
import type { SideChannel } from './side-channel.ts';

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
    // The name itself where it cannot be taken for the JSON, because a new string would be hashed for each message.
    const isPlain = keys === undefined && userId === undefined && !exchange.startsWith('[');
    return isPlain ? exchange : JSON.stringify([exchange, keys, userId]);
  }

  dependsOnKeys(exchange: string): boolean {
    return exchange !== '' && !BLIND_TO_KEYS.includes(this.#typeOf(exchange));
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
    // Read as text, it has grown past what can be written.
    if (userId && Buffer.byteLength(userId) > NAME_BYTES_MAX)
      throw new Refusal('invalid-argument', 'user-id is not UTF-8');
    const { exchange } = content;
    const keys = this.#keysOf(content) ?? [content.routingKey];
    const answered = deferred();
    const permit: Permit = { pending: answered.promise, refusal: undefined, wantedBy: 1 };
    this.#recent.set(name, permit);
    const isWanted = (): boolean => permit.wantedBy > 0;
    // One key at a time, since a question takes far more memory than a key in CC.
    const answer = (refusal: CloseFields | undefined): void => {
      const routingKey = refusal ? undefined : keys.pop();
      if (routingKey !== undefined) {
        this.#side.mayPublish({ exchange, routingKey, userId }, { answer, isWanted });
        return;
      }
      permit.refusal = refusal;
      if (refusal) this.#recent.delete(name);
      permit.pending = undefined;
      answered.resolve();
    };
    answer(undefined);
    return permit;
  }

  forget(): void {
    this.#recent.clear();
  }

  /** Undefined if they make no difference. */
  #keysOf(content: ContentParts): string[] | undefined {
    if (!this.dependsOnKeys(content.exchange)) return undefined;
    return routingKeysOf({ content: newContent(content), journey: JUST_PUBLISHED });
  }
}
