import { type Call, isPoll, type Operation, type ResultOf } from '../api/operations.ts';
import { TarryError } from './errors.ts';
import { deadlineOf, type Running } from './loop.ts';
import type { Transport } from './transport.ts';
import type { StopOptions } from './types.ts';
import { type After, after, follow } from './waiting.ts';

/** What the views of all vhosts share: the transport, the calls under way and the workers. */
export class Connection {
  readonly workers = new Set<Running>();
  /** Times the renewal of leases, which run on the broker's clock. */
  readonly leaseTimer: After;
  readonly #transport: Transport;
  readonly #calls = new Set<Promise<unknown>>();
  readonly #ended = new AbortController();
  #closed: Promise<void> | undefined;

  constructor(transport: Transport, leaseTimer: After = after) {
    this.#transport = transport;
    this.leaseTimer = leaseTimer;
  }

  async send<O extends Operation>(call: Call<O>): Promise<ResultOf<O>> {
    this.#ended.signal.throwIfAborted();
    call.signal?.throwIfAborted();
    const sent = isPoll(call.operation) ? this.#untilClosed(call) : this.#transport.send(call);
    this.#calls.add(sent);
    try {
      return await sent;
    } finally {
      this.#calls.delete(sent);
    }
  }

  refuseIfClosing(): void {
    if (this.#closed) throw closedError();
  }

  async close(options: StopOptions = {}): Promise<void> {
    this.#closed ??= this.#close(deadlineOf(options));
    return this.#closed;
  }

  async #close(deadlineMs: number): Promise<void> {
    // Workers go first, as their handlers may still need the connection.
    await Promise.all([...this.workers].map((worker) => worker.stop({ deadlineMs })));
    this.#ended.abort(closedError());
    await Promise.allSettled(this.#calls);
    await this.#transport.close();
  }

  async #untilClosed<O extends Operation>(call: Call<O>): Promise<ResultOf<O>> {
    const either = new AbortController();
    const links = [follow(either, call.signal), follow(either, this.#ended.signal)];
    try {
      return await this.#transport.send({ ...call, signal: either.signal });
    } finally {
      for (const forget of links) forget();
    }
  }
}

function closedError(): TarryError {
  return new TarryError('closed', 'the client has been closed; open another');
}
