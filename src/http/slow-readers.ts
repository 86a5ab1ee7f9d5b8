/* Bounds what HTTP clients that do not read can make the broker hold. */
import type { IncomingMessage, RequestListener, Server, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Log } from '../core/log.ts';

const PIPELINED_MAX = 128;
const UNSENT_BYTES_MAX = 128 << 20;
/** A few of the largest answers fill that while they are being read. */
const GRACE_MS = 2000;

/** For a server that has its listeners. */
export function guardAgainstSlowReaders(server: Server, log: Log): void {
  const waiting = new WeakMap<Socket, number>();
  const unsent = new UnsentAnswers(log);
  for (const event of ['request', 'checkExpectation']) {
    const listeners = server.listeners(event) as RequestListener[];
    if (listeners.length === 0) continue;
    const serve = (request: IncomingMessage, response: ServerResponse): void => {
      response.on('prefinish', () => unsent.watch(response));
      for (const listener of listeners) listener.call(server, request, response);
    };
    // Node would start on every pipelined request at once, and keep all their answers.
    server.removeAllListeners(event).on(event, (request: IncomingMessage, response: ServerResponse) => {
      if (response.socket) return serve(request, response);
      const { socket } = request;
      const count = (waiting.get(socket) ?? 0) + 1;
      waiting.set(socket, count);
      if (count === PIPELINED_MAX + 1) {
        log.warn({ limit: PIPELINED_MAX }, 'an HTTP connection was closed: it has too many pipelined requests');
        socket.destroy();
      }
      // A response gets the socket when the one before it has been sent.
      response.once('socket', () =>
        process.nextTick(() => {
          waiting.set(socket, (waiting.get(socket) as number) - 1);
          if (!socket.destroyed) serve(request, response);
        }),
      );
    });
  }
}

/** Past the limit the oldest go. Refusing new requests instead would punish the clients that do read. */
class UnsentAnswers {
  readonly #log: Log;
  readonly #answers = new Map<ServerResponse, { readonly bytes: number; readonly sinceMs: number }>();
  #bytes = 0;

  constructor(log: Log) {
    this.#log = log;
  }

  watch(response: ServerResponse): void {
    const { socket } = response.req;
    const bytes = socket.writableLength;
    if (bytes === 0 || socket.destroyed) return;
    const now = performance.now();
    for (const [oldest, { sinceMs }] of this.#answers) {
      if (this.#bytes + bytes <= UNSENT_BYTES_MAX || now - sinceMs < GRACE_MS) break;
      this.#log.warn(
        { limit: UNSENT_BYTES_MAX },
        'an HTTP connection was closed: too many bytes of answers are unread',
      );
      oldest.req.socket.destroy();
      this.#forget(oldest);
    }
    this.#answers.set(response, { bytes, sinceMs: now });
    this.#bytes += bytes;
    response.once('close', () => this.#forget(response));
  }

  #forget(response: ServerResponse): void {
    this.#bytes -= this.#answers.get(response)?.bytes ?? 0;
    this.#answers.delete(response);
  }
}
