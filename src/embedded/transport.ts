import { type Call, isPoll, type Operation, type ResultOf } from '../api/operations.ts';
import { perform } from '../api/perform.ts';
import { ProblemError } from '../api/problem.ts';
import { errorOfProblem } from '../client/errors.ts';
import { isChange, type Transport } from '../client/transport.ts';
import { abortable } from '../client/waiting.ts';
import type { Login } from '../core/access/login.ts';
import type { Broker } from '../core/broker.ts';
import type { Clock } from '../core/clock.ts';
import { messageOf } from '../core/errors.ts';
import { VERSION } from '../version.ts';

/** Performs calls as the HTTP server would, with no socket in between. */
export class EmbeddedTransport implements Transport {
  /** Grows whenever a call starts or ends. */
  activity = 0;
  readonly #broker: Broker;
  readonly #login: Login;
  readonly #clock: Clock;
  readonly #shutDown: () => Promise<void>;
  /** Calls under way, but for polls, which may wait. */
  readonly #calls = new Set<Promise<unknown>>();

  constructor(broker: Broker, clock: Clock, shutDown: () => Promise<void>) {
    this.#broker = broker;
    this.#login = broker.internalLogin('embedded');
    this.#clock = clock;
    this.#shutDown = shutDown;
  }

  async send<O extends Operation>(call: Call<O>): Promise<ResultOf<O>> {
    const result = this.#perform(call);
    if (!isPoll(call.operation)) {
      const ended: Promise<unknown> = result.catch(() => {}).then(() => this.#calls.delete(ended));
      this.#calls.add(ended);
      return abortable(result, call.signal);
    }
    // A poll heeds the signal itself. Leaving before it ends could strand what it has just leased.
    const received = (await result) as ResultOf<'receive'>;
    if (received.messages.length === 0) call.signal?.throwIfAborted();
    return received as ResultOf<O>;
  }

  async idle(): Promise<void> {
    await Promise.all(this.#calls);
    await this.#broker.idle();
  }

  async close(): Promise<void> {
    await Promise.all(this.#calls);
    await this.#shutDown();
  }

  async #perform<O extends Operation>(call: Call<O>): Promise<ResultOf<O>> {
    this.activity++;
    try {
      const context = { broker: this.#broker, login: this.#login, clock: this.#clock, version: VERSION };
      const result = await perform(context, call);
      // The client has made the input plain JSON already.
      return (result === undefined ? undefined : JSON.parse(JSON.stringify(result))) as ResultOf<O>;
    } catch (error) {
      call.signal?.throwIfAborted();
      if (error instanceof ProblemError) throw errorOfProblem(error.problem, isChange(call.operation));
      const failure = errorOfProblem(
        { status: 500, code: 'internal', detail: messageOf(error) },
        isChange(call.operation),
      );
      throw Object.assign(failure, { cause: error });
    } finally {
      this.activity++;
    }
  }
}
