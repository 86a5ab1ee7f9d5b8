/* What the server gives each of the two protocols, and what it needs of them. */
import type { Server, Socket } from 'node:net';
import type { Broker } from '../core/broker.ts';
import type { Clock } from '../core/clock.ts';
import type { Log } from '../core/log.ts';

export interface PortOptions {
  readonly broker: Broker;
  /** For due times and leases. */
  readonly clock: Clock;
  /** For polls and the deadlines of connections, which must not notice when a test skips 30 minutes. */
  readonly networkClock: Clock;
  readonly log: Log;
  readonly delayLevelsMs: readonly number[];
}

export interface Port {
  /** For connections without TLS. The caller makes it listen. */
  readonly server: Server;
  /** Takes a socket whose TLS handshake is done. */
  accept(socket: Socket): void;
  /** Resolves when every client has gone. */
  close(): Promise<void>;
}
