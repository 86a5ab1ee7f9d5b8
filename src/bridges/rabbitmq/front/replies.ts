import { FRAME, type Frame } from '../../../amqp/codec/frames.ts';
import type { Method, MethodName } from '../../../amqp/codec/methods.ts';
import { REPLY_CODES } from '../../../amqp/errors.ts';
import type { Content } from '../../../core/message/content.ts';
import { Confirms } from './confirms.ts';
import { bodyBytesIn, methodIn, payloadBytesOf } from './frames.ts';
import type { Wire } from './wire.ts';

const CARRIES_MESSAGE: ReadonlySet<MethodName | undefined> = new Set(['basic.deliver', 'basic.get-ok', 'basic.return']);

/** What a client hears on one channel. The front's own words wait while one of RabbitMQ's messages is half sent. */
export class Replies {
  /** Set in confirm mode. */
  confirms: Confirms | undefined;
  readonly #id: number;
  readonly #client: Wire;
  /** Of the message that is passing. Infinite until its header has come. */
  #bytesMissing = 0;
  #waiting: (() => void)[] = [];
  #confirmsDue = false;
  #muted = false;

  constructor(id: number, client: Wire) {
    this.#id = id;
    this.#client = client;
  }

  startConfirms(): void {
    this.confirms ??= new Confirms();
  }

  pass(frame: Frame, name: MethodName | undefined): void {
    if (this.confirms && (name === 'basic.ack' || name === 'basic.nack')) {
      this.confirms.answeredUpstream(methodIn<typeof name>(frame));
      this.#confirmSoon();
      return;
    }
    if (frame.type === FRAME.method) this.sendConfirms();
    this.#client.pass(frame);
    if (frame.type === FRAME.body) this.#bytesMissing -= payloadBytesOf(frame);
    else if (frame.type === FRAME.header) this.#bytesMissing = bodyBytesIn(frame);
    else if (CARRIES_MESSAGE.has(name)) this.#bytesMissing = Number.POSITIVE_INFINITY;
    if (this.#bytesMissing > 0) return;
    if (this.#waiting.length > 0) for (const say of this.#waiting.splice(0)) say();
    this.sendConfirms();
  }

  send(method: Method): void {
    this.sendConfirms();
    this.#say(() => this.#client.method(this.#id, method));
  }

  giveBack(content: Content): void {
    const { exchange, routingKey } = content;
    const method = {
      name: 'basic.return',
      replyCode: REPLY_CODES.NO_ROUTE,
      replyText: 'NO_ROUTE',
      exchange,
      routingKey,
    } as const;
    this.#say(() => this.#client.message(this.#id, method, content));
  }

  /** Answers the oldest message that Tarry holds. */
  confirm(accepted: boolean): void {
    if (!this.confirms) return;
    this.confirms.answeredByTarry(accepted);
    this.#confirmSoon();
  }

  readonly sendConfirms = (): void => {
    if (!this.#confirmsDue || this.#bytesMissing > 0 || this.#muted) return;
    this.#confirmsDue = false;
    for (const confirm of this.confirms?.take() ?? []) this.#client.method(this.#id, confirm);
  };

  /** The channel has closed, and its number may soon be another's. */
  mute(): void {
    this.#muted = true;
    this.#waiting = [];
  }

  #confirmSoon(): void {
    if (!this.#confirmsDue) process.nextTick(this.sendConfirms);
    this.#confirmsDue = true;
  }

  #say(say: () => void): void {
    if (this.#muted) return;
    if (this.#bytesMissing > 0) this.#waiting.push(say);
    else say();
  }
}
