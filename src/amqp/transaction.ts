import { toPublish } from '../core/access/rules.ts';
import { weightOf } from '../core/engine/gate.ts';
import type { Publish, Settlement, Verdict } from '../core/engine/requests.ts';
import { Refusal } from '../core/errors.ts';
import { BATCH_BYTES_MAX, BATCH_MESSAGES_MAX } from '../core/limits.ts';
import { JUST_PUBLISHED } from '../core/message/journey.ts';
import { CANCEL_EXCHANGE } from '../core/message/labels.ts';
import { ttlOf } from '../core/message/timing.ts';
import { AmqpError } from './errors.ts';
import type { Link } from './link.ts';
import type { Publisher } from './publisher.ts';
import type { Tagged, Unacked } from './unacked.ts';

const EXCHANGES_SEEN_MAX = 256;

/** What a `tx` channel has done since its last commit. Unlike RabbitMQ's, the commit is atomic across queues. */
export class Transaction {
  readonly #link: Link;
  readonly #publisher: Publisher;
  readonly #unacked: Unacked;
  #publishes: Publish[] = [];
  #settlements: (Settlement & { readonly tagged: Tagged })[] = [];
  /** Content that the commit will have in memory: what is published, and what is rejected or requeued. */
  #bytes = 0;
  #unfinishedBytes = 0;
  /** Looking an exchange up takes a step, so each is looked up once. The commit checks everything again. */
  readonly #exchangesSeen = new Set<string>();

  constructor(link: Link, publisher: Publisher, unacked: Unacked) {
    this.#link = link;
    this.#publisher = publisher;
    this.#unacked = unacked;
  }

  /** A missing or forbidden exchange and a bad expiration are refused at once, as in RabbitMQ. Routing waits for the commit. */
  publish(publish: Publish): Promise<void> | void {
    const { rights, content } = publish;
    const isCancel = content.exchange === CANCEL_EXCHANGE;
    toPublish(rights, content.exchange);
    ttlOf({ content, journey: JUST_PUBLISHED });
    if (this.#publishes.length === BATCH_MESSAGES_MAX) {
      throw new Refusal('limit-exceeded', `a transaction may publish at most ${BATCH_MESSAGES_MAX} messages`);
    }
    this.#grow(content.ref.bytes);
    this.#link.unfinished(weightOf(content));
    this.#unfinishedBytes += weightOf(content);
    this.#publishes.push(publish);
    if (isCancel || content.exchange === '' || this.#exchangesSeen.has(content.exchange)) return;
    if (this.#exchangesSeen.size === EXCHANGES_SEEN_MAX) this.#exchangesSeen.clear();
    this.#exchangesSeen.add(content.exchange);
    return this.#link.terms.session.checkExchange(content.exchange);
  }

  settle(taken: readonly Tagged[], verdict: Verdict): void {
    for (const tagged of taken) this.#settlements.push({ lease: tagged[1], verdict, tagged });
    if (verdict !== 'ack') this.#grow(taken.reduce((sum, [, lease]) => sum + lease.entry.ref.bytes, 0));
  }

  async commit(): Promise<void> {
    const publishes = this.#publishes;
    const outcomes = await this.#link.terms.session.commit(publishes, this.#settlements);
    this.#clear();
    for (const [index, publish] of publishes.entries())
      if (outcomes[index] === 'unroutable') this.#publisher.giveBack(publish);
    if (outcomes.includes('full')) {
      throw new AmqpError('PRECONDITION_FAILED', 'partial tx completion: a full queue refused a message');
    }
  }

  /** What was settled is unacknowledged again. It is not redelivered. */
  rollback(): void {
    this.#unacked.putBack(this.#settlements.map(({ tagged }) => tagged));
    this.#clear();
  }

  #grow(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes > BATCH_BYTES_MAX) {
      throw new Refusal('limit-exceeded', `a transaction may publish or reject at most ${BATCH_BYTES_MAX} bytes`);
    }
  }

  #clear(): void {
    this.#link.unfinished(-this.#unfinishedBytes);
    this.#publishes = [];
    this.#settlements = [];
    this.#bytes = 0;
    this.#unfinishedBytes = 0;
  }
}
