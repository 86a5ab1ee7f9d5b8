/* The bounds, the start and the end of a port that speaks HTTP. */
import type { Server } from 'node:http';
import type { Socket } from 'node:net';
import type { Log } from '../core/log.ts';
import type { InFlight } from './in-flight.ts';
import { guardAgainstSlowReaders } from './slow-readers.ts';

const CONNECTIONS_MAX = 10_000;

export interface Lifecycle {
  /** Serves a connection that came in by another port. */
  accept(socket: Socket): void;
  /** Ends long polls, lets requests that are with the broker finish, and drops every connection. */
  close(): Promise<void>;
}

export function lifecycleOf(server: Server, inFlight: InFlight, log: Log): Lifecycle {
  server.maxConnections = CONNECTIONS_MAX;
  guardAgainstSlowReaders(server, log);
  let state: 'new' | 'serving' | 'closed' = 'new';
  // A failure to listen is the caller's to report. Later ones, such as running out of descriptors, pass.
  server.once('listening', () => {
    state = 'serving';
    server.on('error', (err) => log.warn({ err }, 'cannot accept an HTTP connection'));
  });
  return {
    accept(socket: Socket): void {
      // Node keeps no list of connections, and so times none out, until it hears this.
      if (state === 'new') server.emit('listening');
      if (state === 'closed') socket.destroy();
      else server.emit('connection', socket);
    },
    async close(): Promise<void> {
      state = 'closed';
      const closed = new Promise((resolve) => server.close(resolve));
      await inFlight.stop(() => server.closeAllConnections());
      await closed;
    },
  };
}
