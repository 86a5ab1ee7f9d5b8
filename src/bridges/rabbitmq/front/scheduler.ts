/*
 *   in line ─ RabbitMQ allows it ─► sent to the core ─ on disk ─► confirmed
 *                      └─ in a transaction ─► uncommitted ─ commit ─► on disk
 */
import type { Publication } from '../../../amqp/assembler.ts';
import { AmqpError, type CloseFields } from '../../../amqp/errors.ts';
import { REPLY_TO } from '../../../core/access/rules.ts';
import type { FrontSession } from '../../../core/bridging/front.ts';
import { type Deferred, deferred } from '../../../core/deferred.ts';
import { weightOf } from '../../../core/engine/gate.ts';
import type { PublishOutcome, Sender } from '../../../core/engine/requests.ts';
import { Refusal } from '../../../core/errors.ts';
import { BATCH_BYTES_MAX, BATCH_MESSAGES_MAX } from '../../../core/limits.ts';
import { type Content, newContent } from '../../../core/message/content.ts';
import { CANCEL_EXCHANGE } from '../../../core/message/labels.ts';
import { Properties } from '../../../core/message/properties.ts';
import { KeyGuard } from './key-guard.ts';
import type { Link } from './link.ts';
import { GRANTED, type Permit } from './permits.ts';
import type { Replies } from './replies.ts';

interface Diverted {
  readonly content: Content;
  readonly mandatory: boolean;
  readonly permit: Permit;
}

/** After a doubt about one key, RabbitMQ is asked about those of this many messages. */
const AHEAD = 1024;

/** One channel's publishes that are Tarry's, in their order. Whatever is behind one that is refused is dropped. */
export class Scheduler implements Sender {
  refusal: Refusal | undefined;
  readonly #link: Link;
  readonly #replies: Replies;
  readonly #fail: (reason: AmqpError | CloseFields) => void;
  readonly #keys: KeyGuard;
  /** Unanswered. The first `#sent` of them are with the core. */
  readonly #line: Diverted[] = [];
  #sent = 0;
  /** Narrowed after a key was doubted, because all that is behind the next doubt has to be sent again. */
  #sentMax = Number.POSITIVE_INFINITY;
  /** How many of those that were sent have come back refused. */
  #bounced = 0;
  /** How many of the line the guard's answers were fetched for. */
  #vouchedFor = 0;
  #session: FrontSession | undefined;
  #isWaiting = false;
  #idle: Deferred<void> | undefined;
  #transaction: { messages: Diverted[]; bytes: number } | undefined;

  constructor(link: Link, replies: Replies, fail: (reason: AmqpError | CloseFields) => void) {
    this.#link = link;
    this.#replies = replies;
    this.#fail = fail;
    this.#keys = new KeyGuard(link.permits);
  }

  get isIdle(): boolean {
    return this.#line.length === 0;
  }

  get hasUncommitted(): boolean {
    return (this.#transaction?.messages.length ?? 0) > 0;
  }

  async whenIdle(): Promise<void> {
    if (this.isIdle) return;
    this.#idle ??= deferred();
    await this.#idle.promise;
  }

  publish(publication: Publication): void {
    const { properties, mandatory } = publication;
    const content = newContent(this.#session?.gate.blockedBy ? copyOf(publication) : publication);
    const isCancel = content.exchange === CANCEL_EXCHANGE;
    if (!isCancel && properties.get('replyTo') === REPLY_TO) {
      throw new AmqpError(
        'PRECONDITION_FAILED',
        `${REPLY_TO} ends with its channel, so a delayed message cannot use it: name a queue`,
      );
    }
    const permit = isCancel ? GRANTED : this.#link.permits.ask(content, properties.get('userId'));
    const diverted = { content, mandatory, permit };
    if (this.#transaction) this.#keep(diverted, this.#transaction);
    this.#replies.confirms?.diverted();
    this.#line.push(diverted);
    this.#link.waiting(weightOf(content));
    this.#advance();
  }

  published(_: unknown, outcome: PublishOutcome | Error): void {
    if (typeof outcome !== 'string') {
      if (++this.#bounced === this.#sent) this.#waitFor(this.#reconsider(this.refusal ?? outcome));
      return;
    }
    this.#sent--;
    this.#sentMax++;
    if (this.#vouchedFor > 0 && --this.#vouchedFor === 0) this.#keys.workIsThrough();
    this.#note(this.#line[0] as Diverted, outcome);
    this.#replies.confirm(outcome !== 'full');
    this.#leave();
    this.#advance();
  }

  startTransactions(): void {
    this.#transaction ??= { messages: [], bytes: 0 };
  }

  async commit(): Promise<void> {
    const messages = this.#transaction?.messages ?? [];
    const session = this.#session as FrontSession;
    for (;;) {
      try {
        const outcomes = await session.commit(messages);
        for (const [index, outcome] of outcomes.entries()) this.#note(messages[index] as Diverted, outcome);
        break;
      } catch (error) {
        if (!(await this.#keys.clears(error, () => session.holdersOfKeys(messages)))) throw error;
      }
    }
    this.#keys.workIsThrough();
    this.rollback();
  }

  rollback(): void {
    if (!this.#transaction) return;
    this.#link.unfinished(-this.#transaction.bytes);
    this.#transaction = { messages: [], bytes: 0 };
  }

  /** For a channel that has gone. What waits at a gate that may stay shut for long is dropped, unconfirmed. */
  giveUpWaiting(): void {
    if (this.#session?.gate.blockedBy) this.#drop(this.#sent);
  }

  #keep(diverted: Diverted, transaction: { messages: Diverted[]; bytes: number }): void {
    const bytes = weightOf(diverted.content);
    if (transaction.messages.length === BATCH_MESSAGES_MAX || transaction.bytes + bytes > BATCH_BYTES_MAX) {
      const limits = `${BATCH_MESSAGES_MAX} messages and ${BATCH_BYTES_MAX} bytes`;
      throw new Refusal('limit-exceeded', `a transaction may schedule at most ${limits}`);
    }
    this.#link.unfinished(bytes);
    transaction.bytes += bytes;
    transaction.messages.push(diverted);
  }

  readonly #advance = (): void => {
    while (!this.#isWaiting && this.#bounced === 0 && this.#sent < Math.min(this.#line.length, this.#sentMax)) {
      const diverted = this.#line[this.#sent] as Diverted;
      const { pending, refusal } = diverted.permit;
      const session = this.#session;
      if (pending) this.#waitFor(pending);
      else if (refusal) this.#refuse(refusal, this.#sent);
      else if (!session) this.#waitFor(this.#enter());
      else if (!this.#mayPass(diverted, session)) return;
      else if (this.#transaction) this.#leave();
      else {
        this.#sent++;
        session.publish(diverted, this);
      }
    }
  };

  #mayPass({ content }: Diverted, { gate }: FrontSession): boolean {
    // A cancel makes room on a full disk.
    const passes = gate.open || (content.exchange === CANCEL_EXCHANGE && !!gate.blockedBy && !gate.storeIsAway);
    this.#link.notices?.set(this, passes ? undefined : gate.blockedBy);
    if (!passes) gate.wait(this.#advance);
    return passes;
  }

  async #enter(): Promise<void> {
    const { door, vhost, user } = this.#link;
    this.#session = await door.open({ vhost, user, mayTouch: this.#keys.mayTouch });
  }

  async #reconsider(error: Error): Promise<void> {
    const ahead = (): Promise<Content[]> => {
      const next = this.#line.slice(0, AHEAD);
      this.#vouchedFor = next.length;
      return (this.#session as FrontSession).holdersOfKeys(next);
    };
    this.#keys.workIsThrough();
    this.#vouchedFor = 1;
    const again = await this.#keys.clears(error, ahead).catch(AmqpError.from);
    this.#sent = 0;
    this.#bounced = 0;
    this.#sentMax = this.#vouchedFor;
    if (again === true) this.refusal = undefined;
    else this.#refuse(again || AmqpError.from(error), 0);
  }

  #waitFor(work: Promise<void>): void {
    this.#isWaiting = true;
    void work
      .catch((error) => this.#refuse(AmqpError.from(error), 0))
      .then(() => {
        this.#isWaiting = false;
        this.#advance();
      });
  }

  #note({ content, mandatory }: Diverted, outcome: PublishOutcome): void {
    if (content.exchange !== CANCEL_EXCHANGE) this.#link.health.count('messages', 1);
    else if (outcome === 'unroutable' && mandatory) this.#replies.giveBack(content);
  }

  #refuse(reason: AmqpError | CloseFields, from: number): void {
    // First, or the room that is made would let more in.
    this.#fail(reason);
    this.#drop(from);
  }

  #drop(from: number): void {
    this.#session?.gate.stopWaiting(this.#advance);
    this.#link.notices?.set(this, undefined);
    const dropped = this.#line.splice(from);
    for (const { permit } of dropped) permit.wantedBy--;
    this.#left(dropped.reduce((sum, { content }) => sum + weightOf(content), 0));
  }

  #leave(): void {
    this.#left(weightOf((this.#line.shift() as Diverted).content));
  }

  #left(bytes: number): void {
    if (this.isIdle) {
      this.#idle?.resolve();
      this.#idle = undefined;
    }
    this.#link.waiting(-bytes);
  }
}

/** For a message that may wait long, and would keep the whole chunk that it was read in. */
function copyOf(publication: Publication): Publication {
  const { properties, body } = publication;
  return { ...publication, properties: new Properties(Buffer.from(properties.bytes)), body: Buffer.from(body) };
}
