import type { Socket } from 'node:net';
import { createServer, type Server, type TLSSocket } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import type { Config } from '../config/config.ts';
import type { Cancel, Clock } from '../core/clock.ts';
import { messageOf } from '../core/errors.ts';
import type { Log } from '../core/log.ts';
import { checkPems, type Material, type Pems, readPems, type TlsFiles } from './material.ts';

/** The files are read and compared, because a watch misses the swapped links of Kubernetes and certbot. */
export const RELOAD_MS = 5000;
const CONNECTIONS_MAX = 10_000;
/** Anyone can fail a handshake, so that must not fill the log. */
const FAILURE_LOG_MS = 10_000;

type TlsConfig = TlsFiles & Pick<Config, 'tlsClientCerts' | 'handshakeTimeoutMs'>;

interface TlsOptions {
  readonly log: Log;
  readonly clock: Clock;
}

/** Ends TLS for every protocol, with certificates that follow their files. */
export class Tls {
  readonly #config: TlsConfig;
  readonly #log: Log;
  readonly #clock: Clock;
  readonly #servers: Server[] = [];
  /** With those that are still in their handshake, of which no protocol knows. */
  readonly #sockets = new Set<Socket>();
  #pems: Pems;
  #material: Material;
  #reloading = Promise.resolve();
  #reloadFault: string | undefined;
  #cancelPoll: Cancel | undefined;
  #stopped = false;
  #failures = 0;
  #failureLoggedAt = Number.NEGATIVE_INFINITY;

  private constructor(config: TlsConfig, pems: Pems, { log, clock }: TlsOptions) {
    this.#config = config;
    this.#log = log;
    this.#clock = clock;
    this.#pems = pems;
    this.#material = checkPems(pems, config);
    this.#warnIfExpired();
  }

  /** Undefined if TLS is off. */
  static async open(config: Config, options: TlsOptions): Promise<Tls | undefined> {
    const { tlsCert } = config;
    if (tlsCert === undefined) return undefined;
    const settings = { ...config, tlsCert };
    return new Tls(settings, await readPems(settings), options);
  }

  get expiresAt(): number {
    return this.#material.expiresAt;
  }

  /** The files have changed to something that cannot be used. */
  get reloadFailed(): boolean {
    return this.#reloadFault !== undefined;
  }

  /** `accept` is given no socket with a certificate that failed its check. The caller makes the server listen. */
  createServer(accept: (socket: TLSSocket) => void): Server {
    const { tlsClientCa, tlsClientCerts, handshakeTimeoutMs } = this.#config;
    const server = createServer({
      ...this.#material.context,
      requestCert: tlsClientCa !== undefined,
      rejectUnauthorized: tlsClientCerts === 'required',
      handshakeTimeout: handshakeTimeoutMs,
      noDelay: true,
    });
    server.maxConnections = CONNECTIONS_MAX;
    server.on('connection', (socket: Socket) => {
      this.#sockets.add(socket);
      socket.once('close', () => this.#sockets.delete(socket));
    });
    server.on('secureConnection', (socket) => {
      // Where certificates are optional, Node lets a bad one through.
      if (!socket.authorized && socket.getPeerCertificate().raw) this.#refuse(socket);
      else accept(socket);
    });
    server.on('tlsClientError', (error, socket) => this.#refuse(socket, error));
    server.on('drop', () => this.#logFailure({ reason: `${this.#sockets.size} connections are open` }));
    server.once('listening', () => server.on('error', (error) => this.#logFailure({ reason: error.message })));
    if (this.#servers.push(server) === 1) this.#poll();
    return server;
  }

  /** Connections that are open stay as they are. Never rejects. */
  reload(): Promise<void> {
    this.#reloading = this.#reloading.then(() => this.#reloadOnce());
    return this.#reloading;
  }

  close(): void {
    this.#stopped = true;
    this.#cancelPoll?.();
    for (const server of this.#servers.splice(0)) server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #poll(): void {
    if (!this.#stopped) this.#cancelPoll = this.#clock.after(RELOAD_MS, () => this.reload().then(() => this.#poll()));
  }

  async #reloadOnce(): Promise<void> {
    try {
      const pems = await readPems(this.#config);
      if (!isDeepStrictEqual(pems, this.#pems)) this.#use(pems);
      this.#reloadFault = undefined;
    } catch (error) {
      const fault = messageOf(error);
      if (fault !== this.#reloadFault) this.#log.warn({}, `the last good TLS certificate stays in use: ${fault}`);
      this.#reloadFault = fault;
    }
  }

  #use(pems: Pems): void {
    this.#material = checkPems(pems, this.#config);
    this.#pems = pems;
    for (const server of this.#servers) server.setSecureContext(this.#material.context);
    this.#log.info(this.#described, 'reloaded the TLS certificate');
    this.#warnIfExpired();
  }

  get #described(): object {
    return { subject: this.#material.subject, expiresAt: new Date(this.expiresAt).toISOString() };
  }

  #warnIfExpired(): void {
    if (this.expiresAt > this.#clock.now()) return;
    this.#log.warn(this.#described, 'the TLS certificate has expired, so clients will refuse it; renew it');
  }

  #refuse(socket: TLSSocket, error?: NodeJS.ErrnoException): void {
    // Whatever its type says, `authorizationError` is a code or null.
    const reason: unknown = socket.authorizationError ?? error?.code ?? error?.message;
    // A load balancer's check connects and hangs up.
    if (reason !== 'ECONNRESET') this.#logFailure({ peer: socket.remoteAddress, reason });
    socket.destroy();
  }

  #logFailure(fields: object): void {
    this.#failures++;
    const now = this.#clock.now();
    if (Math.abs(now - this.#failureLoggedAt) < FAILURE_LOG_MS) return;
    this.#log.warn({ ...fields, count: this.#failures }, 'a TLS connection failed');
    this.#failureLoggedAt = now;
    this.#failures = 0;
  }
}
