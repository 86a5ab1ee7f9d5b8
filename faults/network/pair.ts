import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';

interface PairEvents {
  request(chunk: Buffer): void;
  closed(): void;
}

/** One connection through the proxy. */
export class Pair {
  readonly client: Socket;
  readonly server: Socket;
  /** Sees each chunk from the server, also one that is lost. */
  onAnswer: ((chunk: Buffer) => void) | undefined;
  /** The sockets that are told nothing more. */
  readonly #deaf = new Set<Socket>();
  #held: (() => void)[] | undefined;

  constructor(client: Socket, server: Socket, { request, closed }: PairEvents) {
    this.client = client;
    this.server = server;
    client.on('data', request);
    server.on('data', (chunk) => this.onAnswer?.(chunk));
    this.#relay(client, server, closed);
    this.#relay(server, client, closed);
  }

  lose(way: 'requests' | 'answers' | 'both'): void {
    if (way !== 'answers') this.#deaf.add(this.server);
    if (way !== 'requests') this.#deaf.add(this.client);
  }

  hold(): void {
    this.#held ??= [];
  }

  release(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const pass of held) pass();
  }

  /** Ends it for the client, whose last words stay held. */
  strand(): void {
    this.hold();
    reset(this.client);
  }

  halfOpen(ended: 'client' | 'server'): void {
    this.lose('both');
    reset(this[ended]);
  }

  cut(): void {
    reset(this.client);
    this.server.destroy();
  }

  #relay(from: Socket, to: Socket, closed: () => void): void {
    const pass = (action: () => void): void => {
      if (this.#deaf.has(to)) return;
      if (this.#held) this.#held.push(action);
      else action();
    };
    from.on('data', (chunk) => pass(() => to.writable && !to.write(chunk) && from.pause()));
    from.on('drain', () => to.resume());
    from.on('error', () => {});
    from.on('close', () => {
      pass(() => to.end());
      // Paused, it would never notice its own end.
      to.resume();
      if (to.destroyed) closed();
    });
  }
}

function reset(socket: Socket): void {
  const canReset = !(socket instanceof TLSSocket || socket.destroyed || socket.writableEnded || socket.connecting);
  if (canReset) socket.resetAndDestroy();
  socket.destroy();
}
