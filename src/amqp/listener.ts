import { createServer, type Server, type Socket } from 'node:net';
import { Connection, type ConnectionOptions } from './connection.ts';
import { AmqpError } from './errors.ts';
import { CONNECTIONS_MAX } from './limits.ts';

type Served = Pick<Connection, 'ended' | 'vhost' | 'stop'>;
type ListenerOptions = Pick<ConnectionOptions, 'broker' | 'log'>;

/** Keeps the connections of one port that speaks AMQP 0-9-1. The caller makes it listen. */
export class Listener {
  readonly server: Server;
  readonly #connections = new Set<Served>();
  readonly #options: ListenerOptions;
  readonly #serve: (socket: Socket) => Served | undefined;
  #closed = false;

  constructor(options: ListenerOptions, serve: (socket: Socket) => Served | undefined) {
    this.#options = options;
    this.#serve = serve;
    this.server = createServer((socket) => this.accept(socket));
    options.broker.onFenced.add((vhosts, { message }) => {
      for (const connection of this.#connections) {
        if (vhosts.some((vhost) => vhost === connection.vhost))
          connection.stop(new AmqpError('CONNECTION_FORCED', message));
      }
    });
    this.server.once('listening', () => {
      this.server.on('error', (error) => options.log.error({}, `could not accept a connection: ${error.message}`));
    });
  }

  /** Takes a socket of its own server, or one whose TLS handshake is done. */
  accept(socket: Socket): void {
    const isFull = this.#connections.size >= CONNECTIONS_MAX;
    if (isFull) this.#options.log.warn({ limit: CONNECTIONS_MAX }, 'connection refused: too many are open');
    // Keep-alive finds dead peers among clients that turn heartbeats off, as PHP's do.
    const connection =
      isFull || this.#closed ? undefined : this.#serve(socket.setNoDelay(true).setKeepAlive(true, 60_000));
    if (!connection) {
      socket.destroy();
      return;
    }
    this.#connections.add(connection);
    void connection.ended.then(() => this.#connections.delete(connection));
  }

  /** Tells every client that the broker is stopping, and resolves when they have all gone. */
  async close(failure?: Error): Promise<void> {
    this.#closed = true;
    this.server.close();
    const reason = failure
      ? new AmqpError('INTERNAL_ERROR', `the broker has stopped: ${failure.message}`)
      : new AmqpError('CONNECTION_FORCED', 'the broker is shutting down');
    const connections = [...this.#connections];
    for (const connection of connections) connection.stop(reason);
    await Promise.all(connections.map(({ ended }) => ended));
  }
}

export class AmqpListener extends Listener {
  constructor(options: ConnectionOptions) {
    super(options, (socket) => new Connection(socket, options));
  }
}
