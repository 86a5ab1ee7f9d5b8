/*
 * One publish, encoded once. Each copy has only its key, its time and its body written in:
 *
 *   method frame, content header frame (… key, time …), body frame (message number (4), noise)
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
const KEY_DIGITS = 10;
const HEADER_VALUE_BYTES = 8;
const DIGIT_ZERO = 48;
/** Bodies are cut from this, so that a store gains nothing by compressing its neighbours together. */
const NOISE: Buffer = randomBytes(1024 * 1024);
let noiseAt = 0;

export interface Address {
  readonly exchange: string;
  readonly routingKey: string;
  /** The header that carries the time. Without one, the `expiration` property does. */
  readonly header?: string | undefined;
  /** Carries no time at all. */
  readonly undelayed?: boolean | undefined;
  /** Gives each message the `x-schedule-key` that `keyOf` makes of this and its number. */
  readonly keyPrefix?: string | undefined;
}

export function keyOf(prefix: string, number: number): string {
  return prefix + String(number).padStart(KEY_DIGITS, '0');
}

export class PreparedMessage {
  readonly #frames: Buffer;
  readonly #bodyBytes: number;
  readonly #bodyAt: number;
  readonly #keyEnd: number | undefined;
  readonly #timeEnd: number | undefined;
  readonly #timeIsText: boolean;

  constructor(address: Address, { bodyBytes, frameMax }: { bodyBytes: number; frameMax: number }) {
    const { exchange, routingKey, header, undelayed, keyPrefix } = address;
    if (bodyBytes + FRAME_OVERHEAD_BYTES > frameMax) {
      throw new Error(`a body of ${bodyBytes} bytes does not fit the broker's frame_max of ${frameMax}`);
    }
    const key = keyPrefix === undefined ? undefined : keyOf(keyPrefix, 0);
    const headers = {
      ...(key && { 'x-schedule-key': field.text(key) }),
      ...(header && !undelayed && { [header]: field.integer(0) }),
    };
    const properties = Properties.of({
      ...(Object.keys(headers).length > 0 && { headers: Table.of(headers) }),
      ...(!header && !undelayed && { expiration: '0'.repeat(EXPIRATION_DIGITS) }),
      deliveryMode: PERSISTENT,
    }).bytes;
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
    this.#keyEnd = key === undefined ? undefined : this.#frames.lastIndexOf(key) + Buffer.byteLength(key);
    this.#timeIsText = !header;
    // The expiration is the last property. Headers are followed by the delivery mode's one byte.
    this.#timeEnd = undelayed ? undefined : this.#bodyAt - FRAME_OVERHEAD_BYTES - (header ? 1 : 0);
  }

  get length(): number {
    return this.#frames.length;
  }

  /** Writes a copy at `at`. `timeMs` is a whole number, not negative. */
  write(target: Buffer, at: number, { number, timeMs }: { number: number; timeMs: number }): void {
    target.set(this.#frames, at);
    if (this.#keyEnd !== undefined) writeDigits(target, at + this.#keyEnd, number);
    if (this.#timeEnd !== undefined) (this.#timeIsText ? writeDigits : writeLong)(target, at + this.#timeEnd, timeMs);
    writeNoise(target, at + this.#bodyAt, this.#bodyBytes);
    target.writeUInt32BE(number, at + this.#bodyAt);
  }
}

export function writeNoise(target: Buffer, at: number, length: number): void {
  noiseAt = (noiseAt + length) % (NOISE.length - length);
  NOISE.copy(target, at, noiseAt, noiseAt + length);
}

/** Over the last of the zeros that stop at `end`. */
function writeDigits(target: Buffer, end: number, value: number): void {
  for (let rest = value, at = end - 1; rest > 0; rest = Math.floor(rest / 10)) target[at--] = DIGIT_ZERO + (rest % 10);
}

function writeLong(target: Buffer, end: number, value: number): void {
  target.writeUInt32BE(Math.floor(value / 2 ** 32), end - HEADER_VALUE_BYTES);
  target.writeUInt32BE(value >>> 0, end - HEADER_VALUE_BYTES / 2);
}
