import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { problem } from '../api/problem.ts';
import { systemClock } from '../core/clock.ts';

/** Two of the largest requests, and room beside them. */
const BYTES_MAX = 256 << 20;
/** What a request costs beyond its body, so that one bound covers many small ones too. */
const OVERHEAD_BYTES = 8 << 10;
/** How long a stop waits for clients to take their answers. */
const STOP_GRACE_MS = 1000;

/** One request, from its headers until both its work and its answer have ended. */
export interface Flight {
  /** Fires when the client has gone or the server stops. Its reason is a `ProblemError`. */
  readonly signal: AbortSignal;
  /** Says whether the whole answer was handed to the operating system. */
  readonly sent: Promise<boolean>;
  /** Throws `not-ready` if the server holds too much already. */
  reserve(bytes: number): void;
}

/** Bounds the bytes of all requests together, and knows when the last has ended. */
export class InFlight {
  #bytes = 0;
  #stopping = false;
  readonly #flights = new Map<AbortController, Promise<void>>();
  /** A pipelined response hears nothing when its socket closes, so the socket itself is watched. */
  readonly #onClose = new WeakMap<Socket, Set<() => void>>();

  /** `work` must answer, and must not reject. */
  run(request: IncomingMessage, response: ServerResponse, work: (flight: Flight) => Promise<void>): void {
    const controller = new AbortController();
    if (this.#stopping) controller.abort(stopping());
    const sent = this.#whenSent(request.socket, response);
    void sent.then((wasSent) => wasSent || controller.abort(problem('bad-request', 'the client has gone')));
    let held = OVERHEAD_BYTES;
    this.#bytes += held;
    const reserve = (bytes: number): void => {
      if (this.#bytes + bytes > BYTES_MAX) {
        throw problem('not-ready', `requests in progress fill the limit of ${BYTES_MAX} bytes; send again shortly`);
      }
      this.#bytes += bytes;
      held += bytes;
    };
    const ended = Promise.all([work({ signal: controller.signal, sent, reserve }), sent]).then(() => {
      this.#bytes -= held;
      this.#flights.delete(controller);
    });
    this.#flights.set(controller, ended);
  }

  /** `hangUp` is called when all have their answers, or have had their time, so that no client can hold up a stop. */
  async stop(hangUp: () => void): Promise<void> {
    this.#stopping = true;
    for (const controller of this.#flights.keys()) controller.abort(stopping());
    const cancel = systemClock.after(STOP_GRACE_MS, hangUp);
    await Promise.all(this.#flights.values());
    cancel();
    hangUp();
  }

  #whenSent(socket: Socket, response: ServerResponse): Promise<boolean> {
    if (socket.destroyed) return Promise.resolve(false);
    const listeners = this.#onClose.get(socket) ?? this.#watch(socket);
    return new Promise((resolve) => {
      // A response also finishes when its last write has failed.
      const end = (): void => {
        listeners.delete(end);
        resolve(!socket.destroyed && !socket.errored);
      };
      listeners.add(end);
      response.prependOnceListener('finish', end);
    });
  }

  #watch(socket: Socket): Set<() => void> {
    const listeners = new Set<() => void>();
    this.#onClose.set(socket, listeners);
    socket.once('close', () => {
      for (const listener of listeners) listener();
    });
    return listeners;
  }
}

function stopping(): Error {
  return problem('not-ready', 'the broker is stopping');
}
