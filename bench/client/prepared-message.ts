/*
 * One publish, encoded once. Each copy has only its time and its body written in:
 *
 *   method frame, content header frame (… time …), body frame (message number (4), noise)
 */
import { randomBytes } from 'node:crypto';
import { FRAME_OVERHEAD_BYTES, writeContentFrames, writeMethodFrame } from '../../src/amqp/codec/frames.ts';
import { ByteWriter } from '../../src/core/bytes.ts';
import { Properties } from '../../src/core/message/properties.ts';
import { field, Table } from '../../src/core/message/table.ts';
import { CHANNEL } from './connection.ts';

export const NUMBER_BYTES = 4;
const PERSISTENT = 2;
/** An expiration is text. Leading zeros give every one the same length; this many hold 10 years. */
const EXPIRATION_DIGITS = 12;
const HEADER_VALUE_BYTES = 8;
const DIGIT_ZERO = 48;
/** Bodies are cut from this, so that a store gains nothing by compressing its neighbours together. */
const NOISE: Buffer = randomBytes(1024 * 1024);

export interface Address {
  readonly exchange: string;
  readonly routingKey: string;
  /** The header that carries the time. Without one, the `expiration` property does. */
  readonly header?: string | undefined;
}

export class PreparedMessage {
  readonly #frames: Buffer;
  readonly #bodyBytes: number;
  readonly #bodyAt: number;
  readonly #timeEnd: number;
  readonly #timeIsText: boolean;
  #noiseAt = 0;

  constructor({ exchange, routingKey, header }: Address, sizes: { bodyBytes: number; frameMax: number }) {
    const { bodyBytes, frameMax } = sizes;
    if (bodyBytes + FRAME_OVERHEAD_BYTES > frameMax) {
      throw new Error(`a body of ${bodyBytes} bytes does not fit the broker's frame_max of ${frameMax}`);
    }
    const time = header
      ? { headers: Table.of({ [header]: field.integer(0) }) }
      : { expiration: '0'.repeat(EXPIRATION_DIGITS) };
    const properties = Properties.of({ ...time, deliveryMode: PERSISTENT }).bytes;
    const writer = new ByteWriter();
    writeMethodFrame(writer, CHANNEL, {
      name: 'basic.publish',
      exchange,
      routingKey,
      mandatory: false,
      immediate: false,
    });
    writeContentFrames(writer, CHANNEL, { properties, body: Buffer.alloc(bodyBytes) }, frameMax);
    this.#frames = writer.finish();
    this.#bodyBytes = bodyBytes;
    this.#bodyAt = writer.length - 1 - bodyBytes;
    this.#timeIsText = !header;
    // The expiration is the last property. Headers are followed by the delivery mode's one byte.
    this.#timeEnd = this.#bodyAt - FRAME_OVERHEAD_BYTES - (header ? 1 : 0);
  }

  get length(): number {
    return this.#frames.length;
  }

  /** Writes a copy at `at`. `timeMs` is a whole number, not negative. */
  write(target: Buffer, at: number, { number, timeMs }: { number: number; timeMs: number }): void {
    target.set(this.#frames, at);
    const timeEnd = at + this.#timeEnd;
    if (this.#timeIsText) {
      for (let rest = timeMs, digitAt = timeEnd - 1; rest > 0; rest = Math.floor(rest / 10)) {
        target[digitAt--] = DIGIT_ZERO + (rest % 10);
      }
    } else {
      target.writeUInt32BE(Math.floor(timeMs / 2 ** 32), timeEnd - HEADER_VALUE_BYTES);
      target.writeUInt32BE(timeMs >>> 0, timeEnd - HEADER_VALUE_BYTES / 2);
    }
    this.#noiseAt = (this.#noiseAt + this.#bodyBytes) % (NOISE.length - this.#bodyBytes);
    NOISE.copy(target, at + this.#bodyAt, this.#noiseAt, this.#noiseAt + this.#bodyBytes);
    target.writeUInt32BE(number, at + this.#bodyAt);
  }
}
