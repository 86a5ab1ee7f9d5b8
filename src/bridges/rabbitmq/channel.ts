import { FRAME, type Frame, readContentHeader } from '../../amqp/codec/frames.ts';
import { type Method, type MethodName, readMethod } from '../../amqp/codec/methods.ts';
import type { Output } from '../../amqp/output.ts';
import { Malformed } from '../../core/bytes.ts';
import { type Deferred, deferred } from '../../core/deferred.ts';
import { BODY_BYTES_MAX } from '../../core/limits.ts';
import type { ContentParts } from '../../core/message/content.ts';

/** RabbitMQ closed a channel or the connection. The message is its own words. */
export class Closed extends Error {
  override readonly name = 'Closed';
  readonly code: number;
  readonly onlyChannel: boolean;

  constructor({ name, replyCode, replyText }: Method<'channel.close' | 'connection.close'>) {
    super(replyText);
    this.code = replyCode;
    this.onlyChannel = name === 'channel.close';
  }
}

export interface Arrival {
  readonly method: Method<'basic.deliver' | 'basic.return'>;
  /** Not yet checked. */
  readonly properties: Buffer;
  readonly bodyBytes: number;
  /** Undefined if it was passed over, being larger than Tarry's limit. */
  readonly body: Buffer | undefined;
}

const NOTICES = ['basic.ack', 'basic.nack', 'basic.cancel', 'connection.blocked', 'connection.unblocked'] as const;
export type Notice = Method<(typeof NOTICES)[number]>;
const isNotice = (method: Method): method is Notice => (NOTICES as readonly string[]).includes(method.name);

export interface ChannelEvents {
  notice?(notice: Notice): void;
  message?(arrival: Arrival): void;
}

/** The client's end of a channel. Channel 0 is the connection's own. */
export class Channel {
  events: ChannelEvents = {};
  /** Why it has ended. */
  failure: Error | undefined;
  readonly #id: number;
  readonly #output: Output;
  /** Answers come in the order of their requests. */
  readonly #waiting = new Set<{ readonly name: MethodName; readonly result: Deferred<Method> }>();
  readonly #watchers = new Set<(error: Error) => void>();
  #method: Arrival['method'] | undefined;
  #arrival: Arrival | undefined;
  #filled = 0;

  constructor(id: number, output: Output) {
    this.#id = id;
    this.#output = output;
  }

  send(method: Method): void {
    if (!this.failure) this.#output.method(this.#id, method);
  }

  publish(message: ContentParts, { mandatory }: { mandatory: boolean }): void {
    const { exchange, routingKey } = message;
    const method = { name: 'basic.publish', exchange, routingKey, mandatory, immediate: false } as const;
    if (!this.failure) this.#output.message(this.#id, method, message);
  }

  /** Several may be under way. */
  call(method: Method, answer = `${method.name}-ok` as MethodName): Promise<Method> {
    this.send(method);
    return this.expect(answer);
  }

  expect<N extends MethodName>(name: N): Promise<Method<N>> {
    const result = deferred<Method>();
    if (this.failure) result.reject(this.failure);
    else this.#waiting.add({ name, result });
    return result.promise as Promise<Method<N>>;
  }

  /** Calls back at its end, unless the function that is returned has been called. */
  onEnd(watcher: (error: Error) => void): () => void {
    if (this.failure) watcher(this.failure);
    else this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  end(error: Error): void {
    if (this.failure) return;
    this.failure = error;
    for (const { result } of this.#waiting) result.reject(error);
    for (const watcher of this.#watchers) watcher(error);
  }

  take({ type, payload }: Frame): void {
    if (type === FRAME.method) {
      if (this.#method) throw new Malformed('a method came inside a message');
      this.#takeMethod(readMethod(payload));
      return;
    }
    if (!this.#method || (type === FRAME.body) !== (this.#arrival !== undefined)) {
      throw new Malformed('a part of a message came out of turn');
    }
    if (this.#arrival) {
      const part = payload.slice(payload.end - payload.at);
      this.#arrival.body?.set(part, this.#filled);
      this.#filled += part.length;
    } else {
      const { bodyBytes, properties } = readContentHeader(payload);
      const body = bodyBytes > BODY_BYTES_MAX ? undefined : Buffer.allocUnsafe(bodyBytes);
      this.#arrival = { method: this.#method, properties, bodyBytes, body };
      this.#filled = 0;
    }
    const arrival = this.#arrival;
    if (this.#filled < arrival.bodyBytes) return;
    this.#method = undefined;
    this.#arrival = undefined;
    this.events.message?.(arrival);
  }

  #takeMethod(method: Method): void {
    if (method.name === 'basic.deliver' || method.name === 'basic.return') this.#method = method;
    else if (isNotice(method)) this.events.notice?.(method);
    else if (method.name === 'channel.close' || method.name === 'connection.close') {
      this.send({ name: `${method.name}-ok` });
      this.end(new Closed(method));
    } else {
      const [first] = this.#waiting;
      if (first?.name !== method.name) throw new Malformed(`expected ${first?.name ?? 'nothing'}, got ${method.name}`);
      this.#waiting.delete(first);
      first.result.resolve(method);
    }
  }
}
