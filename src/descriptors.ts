/* A store that cannot open a file stops the broker, so connections must never take the last descriptors. */
import { readFileSync } from 'node:fs';
import type { Server, Socket } from 'node:net';
import type { Log } from './core/log.ts';

/** For the segments that are being read, the index, bridges and Node itself. Half of a limit too small for that. */
const RESERVED = 1024;
const WARN_EVERY_MS = 10_000;
/** As `maxConnections`. Node 20 takes 0 for no limit. */
const NONE = -1;

/** Only Linux says. Node has already raised it as far as it may. */
function openFilesMax(): number {
  try {
    return Number(/^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'))?.[1] ?? Infinity);
  } catch {
    return Infinity;
  }
}

/** Shares the descriptors that are not reserved among all ports. */
export class DescriptorBudget {
  readonly #log: Log;
  readonly #limit = openFilesMax();
  /** With the limit that each has of its own. */
  readonly #servers = new Map<Server, number>();
  #left = this.#limit - Math.min(RESERVED, Math.ceil(this.#limit / 2));
  #warnedAt = -Infinity;

  constructor(log: Log) {
    this.#log = log;
  }

  /** Each connection of `server` takes `each` descriptors. */
  cover(server: Server, each: number): void {
    this.#servers.set(server, server.maxConnections ?? Infinity);
    this.#change(0);
    server.on('connection', (socket: Socket) => {
      // HTTPS hands on a socket that its own port has counted.
      if ('encrypted' in socket) return;
      this.#change(-each);
      socket.once('close', () => this.#change(each));
    });
    server.on('drop', () => {
      if (this.#left > 0 || performance.now() - this.#warnedAt < WARN_EVERY_MS) return;
      this.#warnedAt = performance.now();
      this.#log.warn(
        { openFilesMax: this.#limit },
        'connections are refused: raise the limit on open files (ulimit -n)',
      );
    });
  }

  #change(by: number): void {
    this.#left += by;
    for (const [server, own] of this.#servers) server.maxConnections = this.#left > 0 ? own : NONE;
  }
}
