import { Refusal } from '../core/errors.ts';
import { BODY_BYTES_MAX } from '../core/limits.ts';
import type { ContentParts } from '../core/message/content.ts';
import { Properties } from '../core/message/properties.ts';
import { BASIC_CLASS, type ContentHeader, FRAME, type Frame, readContentHeader } from './codec/frames.ts';
import { type Method, readMethod } from './codec/methods.ts';
import { AmqpError } from './errors.ts';
import type { Link } from './link.ts';

export interface Publication extends ContentParts {
  readonly name: 'basic.publish';
  readonly mandatory: boolean;
}

/** One whole thing that a client has said on a channel. */
export type Incoming = Exclude<Method, { name: 'basic.publish' }> | Publication;

const NO_BODY: Buffer = Buffer.alloc(0);

/**
 * Joins the frames of one channel.
 *
 *   method ─basic.publish─► header ─► body, until its length is reached ─► method
 */
export class Assembler {
  readonly #link: Pick<Link, 'unfinished'>;
  #method: Method<'basic.publish'> | undefined;
  #properties: Properties | undefined;
  #bodyBytes = 0;
  /** Only for a body of several frames. */
  #body: Buffer | undefined;
  #filled = 0;
  #unfinishedBytes = 0;
  #skipping = false;
  /** A transaction keeps its messages for long, and each would keep the whole chunk that it was read in. */
  #copying = false;

  constructor(link: Pick<Link, 'unfinished'>) {
    this.#link = link;
  }

  /** Whether the error that `add` has just thrown was about a message. */
  get inMessage(): boolean {
    return this.#method !== undefined;
  }

  /** Where the message that is being read is going. */
  get exchange(): string | undefined {
    return this.#method?.exchange;
  }

  add({ type, payload }: Frame): Incoming | undefined {
    if (type === FRAME.method) {
      if (this.#method) throw unexpected('a method', this.#properties ? 'the rest of a body' : 'a content header');
      const method = readMethod(payload);
      this.#copying ||= method.name === 'tx.select';
      if (method.name !== 'basic.publish') return method;
      if (this.#skipping) return undefined;
      this.#method = method;
      if (method.immediate) throw new AmqpError('NOT_IMPLEMENTED', 'immediate=true');
      return undefined;
    }
    if (this.#skipping) return undefined;
    if (type === FRAME.header) {
      if (!this.#method || this.#properties) throw unexpected('a content header', this.#method ? 'a body' : 'a method');
      return this.#header(readContentHeader(payload));
    }
    if (!this.#properties) throw unexpected('a body', this.#method ? 'a content header' : 'a method');
    return this.#bodyPart(payload.slice(payload.end - payload.at));
  }

  /** From now on messages are passed over, as they are on a channel that is closing. */
  skipMessages(): void {
    this.#skipping = true;
    this.#reset();
  }

  #header({ classId, bodyBytes, properties }: ContentHeader): Publication | undefined {
    if (classId !== BASIC_CLASS)
      throw unexpected(`one for class ${classId}`, `a content header for class ${BASIC_CLASS}`);
    if (bodyBytes > BODY_BYTES_MAX) {
      throw new Refusal(
        'limit-exceeded',
        `message size ${bodyBytes} is larger than the limit of ${BODY_BYTES_MAX} bytes`,
      );
    }
    this.#properties = Properties.parse(this.#kept(properties));
    this.#count(properties.length);
    this.#bodyBytes = bodyBytes;
    return bodyBytes === 0 ? this.#finish(NO_BODY) : undefined;
  }

  #bodyPart(part: Buffer): Publication | undefined {
    if (this.#filled + part.length > this.#bodyBytes) {
      throw new AmqpError(
        'FRAME_ERROR',
        `a body is longer than the ${this.#bodyBytes} bytes that its header announced`,
      );
    }
    if (part.length === this.#bodyBytes) return this.#finish(this.#kept(part));
    if (!this.#body) {
      this.#count(this.#bodyBytes);
      this.#body = Buffer.allocUnsafe(this.#bodyBytes);
    }
    this.#filled += part.copy(this.#body, this.#filled);
    return this.#filled === this.#bodyBytes ? this.#finish(this.#body) : undefined;
  }

  #finish(body: Buffer): Publication {
    const { name, exchange, routingKey, mandatory } = this.#method as Method<'basic.publish'>;
    const properties = this.#properties as Properties;
    this.#reset();
    return { name, exchange, routingKey, mandatory, properties, body };
  }

  #kept(bytes: Buffer): Buffer {
    if (!this.#copying) return bytes;
    const copy = Buffer.allocUnsafeSlow(bytes.length);
    bytes.copy(copy);
    return copy;
  }

  #count(bytes: number): void {
    this.#link.unfinished(bytes);
    this.#unfinishedBytes += bytes;
  }

  #reset(): void {
    this.#link.unfinished(-this.#unfinishedBytes);
    this.#unfinishedBytes = 0;
    this.#method = undefined;
    this.#properties = undefined;
    this.#body = undefined;
    this.#filled = 0;
  }
}

function unexpected(got: string, expected: string): AmqpError {
  return new AmqpError('UNEXPECTED_FRAME', `expected ${expected}, got ${got}`);
}
