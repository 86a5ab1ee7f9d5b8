/*
 * The answer to a send. A message's id travels as its two offsets, which a client repeats when it ends a transaction.
 *
 *   msgId         = broker's address and port, physical offset, in hexadecimal
 *   recall handle = "v1 TOPIC BROKER QUEUE_OFFSET PHYSICAL_OFFSET" in base64, of which a client reads only the broker
 */
import { Malformed } from '../../core/bytes.ts';
import type { Acceptance } from '../../core/control/types.ts';
import type { Answer } from '../../core/engine/requests.ts';
import type { Pending } from '../../core/message/entry.ts';
import { idFromNumbers, idOf, idToNumbers } from '../../core/message/id.ts';
import { quote } from '../../core/time/typed.ts';
import type { Link, Responder } from './link.ts';
import { BROKER_NAME, type Whereabouts } from './routes.ts';

const HANDLE = /^v1 .+ ([0-9A-F]{16}) ([0-9A-F]{16})$/;
const HEX = Buffer.from('0123456789ABCDEF');
const OFFSET_DIGITS = 16;

// These are written over for each send. Building the same as strings took a tenth of its time.
const offsetView = new DataView(new ArrayBuffer(8));
const offsetBytes = Buffer.from(offsetView.buffer);
const msgIdBytes = Buffer.alloc(2 * OFFSET_DIGITS);
let handle = { topic: '', bytes: Buffer.alloc(0) };

export class Receipt implements Answer<Pending> {
  readonly #link: Link;
  readonly #responder: Responder;
  readonly #queueId: number;
  /** Undefined unless the client has a use for a recall handle. */
  readonly #recallTopic: string | undefined;

  constructor(link: Link, responder: Responder, queueId: number, recallTopic: string | undefined) {
    this.#link = link;
    this.#responder = responder;
    this.#queueId = queueId;
    this.#recallTopic = recallTopic;
    link.underWay.enter();
  }

  resolve(entry: Pending): void {
    const numbers = idToNumbers(idOf(entry));
    const topic = this.#recallTopic;
    this.#reply(msgIdOf(this.#link.here, numbers[1]), numbers[0], topic && handleOf(topic, numbers));
  }

  resolveBatch(accepted: readonly Acceptance[]): void {
    const numbers = accepted.map(({ id }) => idToNumbers(id));
    const msgIds = numbers.map(([, physical]) => String(msgIdOf(this.#link.here, physical)));
    this.#reply(msgIds.join(), numbers[0]?.[0] ?? 0n, undefined);
  }

  reject(error: unknown): void {
    this.#responder.fail(error);
    this.#link.underWay.leave();
  }

  #reply(msgId: string | Buffer, offset: bigint, recallHandle: string | undefined): void {
    // The last keeps a client that traces from reporting each send.
    const fields = {
      msgId,
      queueId: String(this.#queueId),
      queueOffset: offset.toString(),
      recallHandle,
      TRACE_ON: 'false',
    };
    this.#responder.reply({ fields });
    this.#link.underWay.leave();
  }
}

/** It is good until the next call. */
function msgIdOf({ bytes }: Whereabouts, physicalOffset: bigint): Buffer {
  writeHex(msgIdBytes, 0, bytes);
  writeHex(msgIdBytes, OFFSET_DIGITS, bytesOf(physicalOffset));
  return msgIdBytes;
}

function handleOf(topic: string, offsets: readonly [bigint, bigint]): string {
  if (handle.topic !== topic)
    handle = { topic, bytes: Buffer.from(`v1 ${topic} ${BROKER_NAME} ${' '.repeat(2 * OFFSET_DIGITS + 1)}`) };
  const { bytes } = handle;
  writeHex(bytes, bytes.length - 2 * OFFSET_DIGITS - 1, bytesOf(offsets[0]));
  writeHex(bytes, bytes.length - OFFSET_DIGITS, bytesOf(offsets[1]));
  return bytes.toString('base64url');
}

function bytesOf(offset: bigint): Buffer {
  offsetView.setBigUint64(0, offset);
  return offsetBytes;
}

function writeHex(target: Buffer, at: number, bytes: Buffer): void {
  for (let i = 0; i < bytes.length; i++) {
    const byte = bytes[i] as number;
    target[at + 2 * i] = HEX[byte >> 4] as number;
    target[at + 2 * i + 1] = HEX[byte & 15] as number;
  }
}

export function idInHandle(text: string): string {
  const [, queueOffset, physicalOffset] = HANDLE.exec(Buffer.from(text, 'base64url').toString()) ?? [];
  if (!queueOffset) throw new Malformed(`${quote(text)} is not a recall handle`);
  return idFromNumbers(BigInt(`0x${queueOffset}`), BigInt(`0x${physicalOffset}`));
}
