import { type Deferred, deferred } from '../core/deferred.ts';
import { weightOf } from '../core/engine/gate.ts';
import type { Publish, PublishOutcome, Sender } from '../core/engine/requests.ts';
import type { Refusal, Unavailable } from '../core/errors.ts';
import { JUST_PUBLISHED } from '../core/message/journey.ts';
import { present } from '../core/message/present.ts';
import { REPLY_CODES } from './errors.ts';
import type { Link } from './link.ts';

/** A channel's publishes on their way to disk, and the confirms and returns that answer them. */
export class Publisher implements Sender {
  refusal: Refusal | undefined;
  confirming = false;
  readonly #channel: number;
  readonly #link: Link;
  readonly #fail: (error: Error) => void;
  #unanswered = 0;
  #allAnswered: Deferred<void> | undefined;
  /** Answers come in order, so a run of acks is sent as one. */
  #lastTag = 0;
  #lastTagSent = 0;

  constructor(channel: number, link: Link, fail: (error: Error) => void) {
    this.#channel = channel;
    this.#link = link;
    this.#fail = fail;
  }

  publish(publish: Publish): void {
    this.#unanswered++;
    this.#link.waiting(weightOf(publish.content));
    this.#link.terms.session.publish(publish, this);
  }

  /** Undefined if every publish has its answer already. */
  whenAnswered(): Promise<void> | undefined {
    if (this.#unanswered === 0) return undefined;
    this.#allAnswered ??= deferred();
    return this.#allAnswered.promise;
  }

  published(publish: Publish, outcome: PublishOutcome | Refusal | Unavailable): void {
    if (typeof outcome !== 'string') this.#fail(outcome);
    else {
      if (outcome === 'unroutable') this.giveBack(publish);
      if (this.confirming) this.#confirm(outcome !== 'full');
    }
    if (--this.#unanswered === 0) {
      this.#allAnswered?.resolve();
      this.#allAnswered = undefined;
    }
    this.#link.waiting(-weightOf(publish.content));
  }

  /** Returns an unroutable message, if its publisher asked for that. */
  giveBack({ content, mandatory }: Publish): void {
    if (!mandatory) return;
    const { exchange, routingKey } = content;
    this.#link.output.message(
      this.#channel,
      { name: 'basic.return', replyCode: REPLY_CODES.NO_ROUTE, replyText: 'NO_ROUTE', exchange, routingKey },
      present({ content, journey: JUST_PUBLISHED }),
    );
  }

  /** Must be called before any frame that the acks so far have to precede. */
  readonly sendAcks = (): void => {
    if (this.#lastTagSent === this.#lastTag) return;
    const multiple = this.#lastTag - this.#lastTagSent > 1;
    this.#link.output.method(this.#channel, { name: 'basic.ack', deliveryTag: this.#lastTag, multiple });
    this.#lastTagSent = this.#lastTag;
  };

  #confirm(accepted: boolean): void {
    if (accepted) {
      if (this.#lastTag++ === this.#lastTagSent) this.#link.output.beforeWrite(this.sendAcks);
      return;
    }
    this.sendAcks();
    this.#lastTagSent = ++this.#lastTag;
    this.#link.output.method(this.#channel, {
      name: 'basic.nack',
      deliveryTag: this.#lastTag,
      multiple: false,
      requeue: false,
    });
  }
}
