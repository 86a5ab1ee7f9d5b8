import { createServer, type Server } from 'node:net';
import { Connection, type ConnectionOptions } from './connection.ts';
import { AmqpError } from './errors.ts';
import { CONNECTIONS_MAX } from './limits.ts';

/** The AMQP 0-9-1 server. The caller makes it listen. */
export class AmqpListener {
  readonly server: Server;
  readonly #connections = new Set<Connection>();

  constructor(options: ConnectionOptions) {
    // Keep-alive finds dead peers among clients that turn heartbeats off, as PHP's do.
    this.server = createServer({ noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 }, (socket) => {
      const connection = new Connection(socket, options);
      this.#connections.add(connection);
      void connection.ended.then(() => this.#connections.delete(connection));
    });
    options.broker.onFenced.add((vhosts, { message }) => {
      for (const connection of this.#connections) {
        if (vhosts.some((vhost) => vhost === connection.vhost))
          connection.stop(new AmqpError('CONNECTION_FORCED', message));
      }
    });
    this.server.maxConnections = CONNECTIONS_MAX;
    this.server.on('drop', () => options.log.warn({ limit: CONNECTIONS_MAX }, 'connection refused: too many are open'));
    this.server.once('listening', () => {
      this.server.on('error', (error) => options.log.error({}, `could not accept a connection: ${error.message}`));
    });
  }

  /** Tells every client that the broker is stopping, and resolves when they have all gone. */
  async close(failure?: Error): Promise<void> {
    this.server.close();
    const reason = failure
      ? new AmqpError('INTERNAL_ERROR', `the broker has stopped: ${failure.message}`)
      : new AmqpError('CONNECTION_FORCED', 'the broker is shutting down');
    const connections = [...this.#connections];
    for (const connection of connections) connection.stop(reason);
    await Promise.all(connections.map(({ ended }) => ended));
  }
}
