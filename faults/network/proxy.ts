/* A TCP link on loopback that breaks as networks do. It knows no protocol. */
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { createServer as createTlsServer, type TlsOptions } from 'node:tls';
import { LOOPBACK } from '../../bench/servers/host.ts';
import { Pair } from './pair.ts';

export interface ProxyOptions {
  readonly port: number;
  readonly host?: string | undefined;
  /** A key and a certificate, with which it ends TLS for the server. */
  readonly tls?: TlsOptions | undefined;
}

export class FaultProxy {
  /** Sees each chunk from a client before it is passed on. */
  onRequest: ((chunk: Buffer, pair: Pair) => void) | undefined;
  readonly #server: Server;
  readonly #pairs = new Set<Pair>();
  /** What befalls a new connection. */
  #greeting: ((pair: Pair) => void) | 'refuse' | undefined;

  private constructor({ port, host = LOOPBACK, tls }: ProxyOptions) {
    const accept = (client: Socket): void => {
      if (this.#greeting === 'refuse') return void (tls ? client.destroy() : client.resetAndDestroy());
      const pair: Pair = new Pair(client, connect({ host, port, noDelay: true }), {
        request: (chunk) => this.onRequest?.(chunk, pair),
        closed: () => this.#pairs.delete(pair),
      });
      this.#pairs.add(pair);
      this.#greeting?.(pair);
    };
    const options = { noDelay: true };
    this.#server = tls ? createTlsServer({ ...tls, ...options }, accept) : createServer(options, accept);
  }

  static async start(options: ProxyOptions): Promise<FaultProxy> {
    const proxy = new FaultProxy(options);
    await once(proxy.#server.listen(0, LOOPBACK), 'listening');
    return proxy;
  }

  get port(): number {
    return (this.#server.address() as AddressInfo).port;
  }

  /** Resets every connection, and new ones too. */
  reset(): void {
    this.#greeting = 'refuse';
    for (const pair of this.#pairs) pair.cut();
  }

  /** Neither side ever hears anything more on a connection, not even of a close. New ones fare the same. */
  silence(): void {
    this.#befall((pair) => pair.lose('both'));
  }

  /** As `silence`, but all that was said arrives at the mend, however long ago its sender gave up. */
  partition(): void {
    this.#befall((pair) => pair.hold());
  }

  /** In a partition: the clients give up and connect afresh, while what they had sent is still on its way. */
  strand(): void {
    this.#greeting = undefined;
    for (const pair of this.#pairs) pair.strand();
  }

  /** On the open connections, what goes one way is lost. */
  lose(way: 'requests' | 'answers'): void {
    for (const pair of this.#pairs) pair.lose(way);
  }

  /** The open connections end for one side, and the other is not told. */
  halfOpen(ended: 'client' | 'server'): void {
    for (const pair of this.#pairs) pair.halfOpen(ended);
  }

  /** Resolves when `marker` is on its way to the server. It arrives, but that connection hears no answer from then on. */
  deafenAt(marker: string | Buffer): Promise<Pair> {
    return new Promise((resolve) => {
      this.onRequest = (chunk, pair) => {
        if (!chunk.includes(marker)) return;
        this.onRequest = undefined;
        pair.lose('answers');
        resolve(pair);
      };
    });
  }

  /** New connections work again, and so do those that were partitioned. */
  mend(): void {
    this.#greeting = undefined;
    for (const pair of this.#pairs) pair.release();
  }

  close(): void {
    this.#server.close();
    this.reset();
  }

  #befall(fault: (pair: Pair) => void): void {
    this.#greeting = fault;
    this.#pairs.forEach(fault);
  }
}
