/* One connection, never made again: ioredis would send a command twice, and hide an outage from the status. */
import { isIP } from 'node:net';
import { Redis } from 'ioredis';
import { deferred } from '../../core/deferred.ts';
import { messageOf } from '../../core/errors.ts';
import { secureContextOf } from '../tls-files.ts';
import type { Address } from './address.ts';

const ANSWER_MS_MAX = 30_000;
const KEEP_ALIVE_MS = 20_000;

const REMEDIES: readonly (readonly [RegExp, string])[] = [
  [/^MOVED /, 'in a Cluster, the URL must name the node that has the key'],
  [/^READONLY /, 'the URL must name the primary'],
  [/^WRONGTYPE /, 'check the name of the key'],
  [/^NOAUTH /, 'give a password'],
];

export type Argument = string | number | Buffer;
export type Command = readonly [name: string, ...Argument[]];

export class RedisFault extends Error {
  override readonly name = 'RedisFault';
  readonly code: 'connection-failed' | 'access-refused' | 'redis-refused';

  constructor(code: RedisFault['code'], message: string) {
    super(message);
    this.code = code;
  }
}

/** Every failure is a `RedisFault`. Text comes back as bytes. */
export class Link {
  readonly #address: Address;
  readonly #redis: Redis;
  readonly #ended = deferred<Error>();
  #cause: Error | undefined;
  #mode: string | undefined;

  private constructor(address: Address, signal: AbortSignal) {
    const { host, port, tls } = address;
    this.#address = address;
    this.#redis = new Redis({
      ...{ host, port, lazyConnect: true, retryStrategy: null, enableOfflineQueue: false },
      ...{ enableReadyCheck: false, disableClientInfo: true },
      ...{ commandTimeout: ANSWER_MS_MAX, keepAlive: KEEP_ALIVE_MS, disconnectTimeout: 0 },
      ...(tls && { tls: { secureContext: secureContextOf(tls), ...(!isIP(host) && { servername: host }) } }),
    });
    const close = (): void => this.close();
    signal.addEventListener('abort', close);
    this.#redis.on('error', (error) => {
      this.#cause ??= error;
    });
    this.#redis.once('end', () => {
      signal.removeEventListener('abort', close);
      this.#ended.resolve(this.#faultOf(new Error('the connection was closed')));
    });
  }

  /** The signal closes it. */
  static async open(address: Address, signal: AbortSignal): Promise<Link> {
    signal.throwIfAborted();
    const link = new Link(address, signal);
    try {
      await link.#guard(link.#redis.connect());
      await link.#logIn();
      return link;
    } catch (error) {
      link.close();
      throw error;
    }
  }

  get ended(): Promise<Error> {
    return this.#ended.promise;
  }

  get isCluster(): boolean {
    return this.#mode === 'cluster';
  }

  call<Reply>(...[name, ...args]: Command): Promise<Reply> {
    return this.#guard(this.#redis.callBuffer(name, args) as Promise<Reply>);
  }

  /** If Redis refuses one for want of memory or permission, it runs none. */
  async transact(commands: readonly Command[]): Promise<void> {
    // Were MULTI refused, commands already behind it would run, and again at each retry.
    await this.call('MULTI');
    const answers = await Promise.all([...commands.map((command) => this.call(...command)), this.call('EXEC')]);
    const error = (answers.at(-1) as unknown[]).find((answer) => answer instanceof Error);
    if (error) throw this.#faultOf(error);
  }

  close(): void {
    if (this.#redis.status !== 'end') this.#redis.disconnect();
  }

  /** Not left to ioredis, which goes on in database 0 if SELECT fails. */
  async #logIn(): Promise<void> {
    const { user, password, database, shown } = this.#address;
    if (user || password) await this.call('AUTH', ...(user ? [user] : []), password);
    const hello = await this.call<unknown[]>('HELLO', 2).then((answer) => answer.map(String));
    this.#mode = hello[hello.indexOf('mode') + 1];
    if (this.#mode === 'sentinel')
      throw new RedisFault('redis-refused', `${shown} is a Sentinel; the URL must name the primary`);
    if (database !== 0) await this.call('SELECT', database);
  }

  #guard<Reply>(answer: Promise<Reply>): Promise<Reply> {
    return answer.catch((error: unknown) => Promise.reject(this.#faultOf(error)));
  }

  #faultOf(error: unknown): RedisFault {
    const { shown } = this.#address;
    if (!(error instanceof Error && error.name === 'ReplyError')) {
      const cause = this.#cause ?? error;
      // A host with several addresses gives an error with no message.
      const words = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause).trim();
      return new RedisFault('connection-failed', `no connection to ${shown}: ${words}`);
    }
    // Redis quotes the arguments of a command that it does not know, and those of AUTH are secret.
    const words = error.message.replace(/(, with args beginning| script: \w+, on @).*/s, '');
    const remedy = REMEDIES.find(([pattern]) => pattern.test(words))?.[1];
    const code = /^(NOAUTH|WRONGPASS|NOPERM|ERR The user executing|ERR ACL) /.test(words)
      ? 'access-refused'
      : 'redis-refused';
    return new RedisFault(code, `${shown} answered: ${words}${remedy ? `; ${remedy}` : ''}`);
  }
}
