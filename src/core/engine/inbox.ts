import { OVERHEAD_BYTES, weightOf } from './gate.ts';
import type { Command, MessageRequest, Request } from './requests.ts';
import { STEP } from './step.ts';

/** An ack costs a step a fraction of what a publish does. */
const ACK_WEIGHT = 0.25;

/** Requests in the order of their arrival, handed out one step's worth at a time. */
export class Inbox {
  #requests: Request[] = [];
  #start = 0;

  get empty(): boolean {
    return this.#start === this.#requests.length;
  }

  push(request: Request): void {
    this.#requests.push(request);
  }

  putBack(requests: readonly Request[]): void {
    if (requests.length > 0) this.#requests = [...requests, ...this.takeAll()];
  }

  /** Stops at the first command, which must see what came before it and not what comes after. */
  takeBatch(countMax: number): MessageRequest[] {
    const batch: MessageRequest[] = [];
    let bytes = 0;
    let count = 0;
    while (count < countMax && bytes < STEP.requestBytes) {
      const request = this.#requests[this.#start + batch.length];
      if (!request || request.kind === 'command') break;
      batch.push(request);
      bytes += bytesOf(request);
      count += request.kind === 'settle' && request.verdict === 'ack' ? ACK_WEIGHT : 1;
    }
    this.#advance(batch.length);
    return batch;
  }

  takeCommand(): Command | undefined {
    const request = this.#requests[this.#start];
    if (request?.kind !== 'command') return undefined;
    this.#advance(1);
    return request;
  }

  takeAll(): Request[] {
    const all = this.#requests.slice(this.#start);
    this.#requests = [];
    this.#start = 0;
    return all;
  }

  #advance(count: number): void {
    this.#start += count;
    if (this.#start > 0 && this.#start * 2 >= this.#requests.length) this.#requests = this.takeAll();
  }
}

/** About how many messages the requests bring, up to a bound. A step releases as many, or batches would crowd releases out. */
export function messagesIn(requests: readonly MessageRequest[]): number {
  let bytes = 0;
  for (const request of requests)
    if (request.kind === 'operation' || request.kind === 'transaction') bytes += bytesOf(request);
  return Math.min(Math.floor(bytes / OVERHEAD_BYTES), STEP.heads.count);
}

/** The content that a step must hold for the request. */
function bytesOf(request: MessageRequest): number {
  switch (request.kind) {
    case 'publish':
      return request.content.ref.bytes;
    case 'settle':
      return request.verdict === 'ack' ? 0 : request.lease.entry.ref.bytes;
    case 'transaction':
      return (
        request.publishes.reduce((sum, { content }) => sum + weightOf(content), 0) +
        request.settlements.reduce((sum, settlement) => sum + bytesOf({ kind: 'settle', ...settlement }), 0)
      );
    case 'get':
      return 0;
    case 'operation':
      return request.operation.bytes;
  }
}
