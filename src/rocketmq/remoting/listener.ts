import { createServer, type Server, type Socket } from 'node:net';
import { loadZstd } from '../../codecs/zstd.ts';
import { Window } from '../../core/consuming/window.ts';
import type { Port } from '../port.ts';
import { Connection, type Shared } from './connection.ts';
import { CONNECTIONS_MAX, STRANGERS_BYTES_MAX } from './limits.ts';
import type { RemotingOptions } from './link.ts';

/** RocketMQ's name server and broker on one port. */
export class RemotingListener implements Port {
  readonly server: Server;
  readonly #options: RemotingOptions;
  readonly #connections = new Set<Connection>();
  readonly #shared: Shared = { clients: new Set(), strangers: new Window(STRANGERS_BYTES_MAX) };
  #closed = false;

  private constructor(options: RemotingOptions) {
    this.#options = options;
    this.server = createServer((socket) => this.accept(socket));
    options.broker.onFenced.add((vhosts) => {
      for (const connection of this.#connections)
        if (vhosts.some((vhost) => vhost === connection.vhost)) connection.stop();
    });
    this.server.once('listening', () => {
      this.server.on('error', (error) => options.log.error({}, `could not accept a connection: ${error.message}`));
    });
  }

  static async create(options: RemotingOptions): Promise<RemotingListener> {
    await loadZstd();
    return new RemotingListener(options);
  }

  accept(socket: Socket): void {
    const isFull = this.#connections.size >= CONNECTIONS_MAX;
    if (isFull) this.#options.log.warn({ limit: CONNECTIONS_MAX }, 'connection refused: too many are open');
    if (isFull || this.#closed) {
      socket.destroy();
      return;
    }
    const connection = new Connection(socket.setNoDelay(true), this.#options, this.#shared);
    this.#connections.add(connection);
    void connection.ended.then(() => this.#connections.delete(connection));
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.server.close();
    const connections = [...this.#connections];
    for (const connection of connections) connection.stop();
    await Promise.all(connections.map(({ ended }) => ended));
  }
}
