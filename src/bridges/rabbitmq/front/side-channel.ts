/*
 * A channel of the front's own on the client's connection, where RabbitMQ answers questions with the client's rights.
 *
 * Each question ends in one reply, or in the channel's close, which is RabbitMQ's no. So many can be under way:
 * a close refuses the oldest, and the others are asked again on a new channel.
 * RabbitMQ remembers a channel's permissions for up to a minute, so each channel is used only briefly.
 */
import type { Frame } from '../../../amqp/codec/frames.ts';
import type { Method } from '../../../amqp/codec/methods.ts';
import { type CloseFields, REPLY_CODES } from '../../../amqp/errors.ts';
import type { Cancel, Clock } from '../../../core/clock.ts';
import { Table } from '../../../core/message/table.ts';
import { INERT, standInKey } from '../rehearsal.ts';
import { methodIn, nameOf } from './frames.ts';
import { TRUST_MS } from './recent.ts';
import type { Wire } from './wire.ts';

/** All that RabbitMQ looks at to allow a publish. */
interface Target {
  readonly exchange: string;
  readonly routingKey: string;
  readonly userId: string | undefined;
}

interface Asker {
  /** Called with RabbitMQ's refusal, or with nothing for a yes. */
  answer(refusal: CloseFields | undefined): void;
  isWanted(): boolean;
}

interface Question extends Asker {
  ask(): void;
}

const ASKED_AT_ONCE_MAX = 256;

const NO_BODY: Buffer = Buffer.alloc(0);
const GONE: CloseFields = { replyCode: REPLY_CODES.CONNECTION_FORCED, replyText: '', classId: 0, methodId: 0 };

export class SideChannel {
  readonly id: number;
  readonly #upstream: Wire;
  readonly #clock: Clock;
  readonly #asked: () => void;
  /** Unanswered. The first `#sent` of them are with RabbitMQ. */
  readonly #questions: Question[] = [];
  #sent = 0;
  /** Starts again from 1 after a refusal, so that many refusals do not each repeat all that is behind them. */
  #sentMax = ASKED_AT_ONCE_MAX;
  #state: 'closed' | 'open' | 'closing' | 'ended' = 'closed';
  #isStale = false;
  #cancelTimer: Cancel | undefined;

  constructor(id: number, upstream: Wire, clock: Clock, asked: () => void) {
    this.id = id;
    this.#upstream = upstream;
    this.#clock = clock;
    this.#asked = asked;
  }

  get isWaiting(): boolean {
    return this.#questions.length > 0;
  }

  /** RabbitMQ checks a publish when it comes, and a rollback then keeps it from every queue. */
  mayPublish(target: Target, asker: Asker): void {
    const { exchange, userId } = target;
    const routingKey = standInKey(target);
    const publish = { name: 'basic.publish', exchange, routingKey, mandatory: false, immediate: false } as const;
    const ask = (): void => {
      this.#upstream.message(this.id, publish, { properties: INERT.with({ userId }), body: NO_BODY });
      this.#send({ name: 'tx.rollback' });
    };
    this.#add({ ...asker, ask });
  }

  /** True only if RabbitMQ says so, and not if it keeps the answer from this user. */
  lacksExchange(exchange: string): Promise<boolean> {
    const flags = { passive: true, durable: false, autoDelete: false, internal: false, noWait: false };
    const ask = (): void =>
      this.#send({ name: 'exchange.declare', exchange, type: '', ...flags, arguments: Table.EMPTY });
    return new Promise((resolve) => {
      this.#add({
        ask,
        isWanted: () => true,
        answer: (refusal) => resolve(refusal?.replyCode === REPLY_CODES.NOT_FOUND),
      });
    });
  }

  receive(frame: Frame): void {
    const name = nameOf(frame);
    if (this.#state === 'ended') return;
    if (name === 'channel.close-ok') this.#state = 'closed';
    else if (name === 'tx.rollback-ok' || name === 'exchange.declare-ok') {
      this.#sent--;
      this.#sentMax = Math.min(this.#sentMax + 1, ASKED_AT_ONCE_MAX);
      this.#questions.shift()?.answer(undefined);
    } else if (name === 'channel.close') {
      this.#send({ name: 'channel.close-ok' });
      this.#state = 'closed';
      const refused = this.#sent > 0 ? this.#questions.shift() : undefined;
      this.#sent = 0;
      this.#sentMax = 1;
      const { replyCode, replyText, classId, methodId } = methodIn<typeof name>(frame);
      refused?.answer({ replyCode, replyText, classId, methodId });
    }
    this.#askNext();
  }

  /** With its connection. Every question is refused from now on. */
  end(): void {
    this.#state = 'ended';
    this.#cancelTimer?.();
    for (const { answer } of this.#questions.splice(0)) answer(GONE);
  }

  #add(question: Question): void {
    this.#questions.push(question);
    if (this.#state === 'ended') this.end();
    else this.#askNext();
    this.#asked();
  }

  #askNext(): void {
    if (this.#state === 'open' && this.#isStale && this.#sent === 0) {
      this.#state = 'closing';
      this.#send({ name: 'channel.close', replyCode: 200, replyText: '', classId: 0, methodId: 0 });
    }
    if (this.#state !== 'closed' && this.#isStale) return;
    while (this.#sent < Math.min(this.#questions.length, this.#sentMax)) {
      const question = this.#questions[this.#sent] as Question;
      if (!question.isWanted()) {
        // Only the first is cheap to take out.
        if (this.#sent > 0) return;
        this.#questions.shift()?.answer(GONE);
        continue;
      }
      if (this.#state === 'closed') this.#open();
      this.#sent++;
      question.ask();
    }
  }

  #open(): void {
    this.#state = 'open';
    this.#isStale = false;
    this.#cancelTimer?.();
    this.#cancelTimer = this.#clock.after(TRUST_MS, () => {
      this.#isStale = true;
      this.#askNext();
    });
    this.#send({ name: 'channel.open' });
    this.#send({ name: 'tx.select' });
  }

  #send(method: Method): void {
    this.#upstream.method(this.id, method);
  }
}
