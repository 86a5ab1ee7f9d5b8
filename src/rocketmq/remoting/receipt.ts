/*
 * The answer to a send. A message's id travels as its two offsets, which a client repeats when it ends a transaction.
 *
 *   msgId         = broker's address and port, physical offset, in hexadecimal
 *   recall handle = "v1 TOPIC BROKER DUE_TIME ID" in base64
 */
import { Malformed } from '../../core/bytes.ts';
import type { Acceptance } from '../../core/control/types.ts';
import type { Answer } from '../../core/engine/requests.ts';
import type { Pending } from '../../core/message/entry.ts';
import { formatId, idOf, idToNumbers } from '../../core/message/id.ts';
import { quote } from '../../core/time/typed.ts';
import type { Link, Responder } from './link.ts';
import { BROKER_NAME } from './routes.ts';

const HANDLE_VERSION = 'v1';
/** Has room for the longest handle. */
const scratch = Buffer.alloc(256);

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
    const id = idOf(entry);
    const [queueOffset, physicalOffset] = idToNumbers(id);
    const topic = this.#recallTopic;
    this.#reply(this.#msgId(physicalOffset), queueOffset, topic && handleOf(topic, entry.dueAt, formatId(id)));
  }

  resolveBatch(accepted: readonly Acceptance[]): void {
    const numbers = accepted.map(({ id }) => idToNumbers(id));
    this.#reply(numbers.map(([, physical]) => this.#msgId(physical)).join(), numbers[0]?.[0] ?? 0n, undefined);
  }

  reject(error: unknown): void {
    this.#responder.fail(error);
    this.#link.underWay.leave();
  }

  #msgId(physicalOffset: bigint): string {
    return this.#link.here.hex + physicalOffset.toString(16).toUpperCase().padStart(16, '0');
  }

  #reply(msgId: string, queueOffset: bigint, recallHandle: string | undefined): void {
    const queueId = String(this.#queueId);
    // The last keeps a client that traces from reporting each send.
    this.#responder.reply({
      fields: { msgId, queueId, queueOffset: String(queueOffset), recallHandle, TRACE_ON: 'false' },
    });
    this.#link.underWay.leave();
  }
}

function handleOf(topic: string, dueAt: number, id: string): string {
  return scratch.toString('base64url', 0, scratch.write(`${HANDLE_VERSION} ${topic} ${BROKER_NAME} ${dueAt} ${id}`));
}

export function idInHandle(handle: string): string {
  const words = Buffer.from(handle, 'base64url').toString().split(' ');
  const id = words.at(-1);
  if (words[0] !== HANDLE_VERSION || words.length < 5 || !id)
    throw new Malformed(`${quote(handle)} is not a recall handle`);
  return id;
}
