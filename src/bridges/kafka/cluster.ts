/*
 * Requests to the brokers of one cluster, with the library's connections and codecs. Its Consumer and Producer are not
 * used: in 1.35 the first lets through aborted records whose marker is in a later fetch, and the second does not
 * advance the sequences of the partitions that succeeded in a request that partly failed, after which Kafka can drop
 * new records as repeats.
 */
import { isIP } from 'node:net';
import { type API, apiVersionsV3, Connection, metadataV12, ResponseError } from '@platformatic/kafka';
import { systemClock } from '../../core/clock.ts';
import { secureContextOf } from '../tls-files.ts';
import { waitFor } from '../waiting.ts';
import type { Address, Endpoint } from './address.ts';
import { describeError, KafkaError } from './errors.ts';

const CONNECT_MS = 10_000;
export const REQUEST_MS = 30_000;

/** A broker answers one request of a connection at a time, so those that wait on purpose have their own. */
export type Line = 'general' | 'fetch' | 'group';

export interface Topic {
  readonly errorCode: number;
  readonly id: string;
  /** The broker of each partition, or -1. */
  readonly leaders: readonly number[];
}

/** Kafka's timeouts run in real time, so the pauses between requests do too. */
export const pause = (ms: number, signal: AbortSignal): Promise<void> =>
  waitFor(signal, (done) => systemClock.after(ms, done));

export class Cluster {
  /** Told when a connection that worked has ended. Brokers also close those that are idle. */
  onLost: () => void = () => {};
  readonly #address: Address;
  readonly #groupWaitMs: number;
  readonly #links = new Map<string, { connection: Connection; ready: Promise<void> }>();
  #brokers = new Map<number, Endpoint>();
  /** The last to answer, which is asked first. */
  #favourite: Endpoint | undefined;
  #closed = false;

  /** `groupWaitMs` is how long a request on the group's line may be kept waiting. */
  constructor(address: Address, groupWaitMs = 0) {
    this.#address = address;
    this.#groupWaitMs = groupWaitMs;
  }

  /** Never creates one. It also learns where the brokers are. */
  async topics(names: readonly string[]): Promise<Map<string, Topic>> {
    const { brokers, topics } = await this.askAny(metadataV12.api, [...names], false, false);
    this.#brokers = new Map(brokers.map(({ nodeId, host, port }) => [nodeId, { host, port }]));
    return new Map(
      topics.map(({ name, errorCode, topicId, partitions }) => {
        const leaders = partitions.toSorted((a, b) => a.partitionIndex - b.partitionIndex).map((one) => one.leaderId);
        return [name as string, { errorCode, id: topicId, leaders }];
      }),
    );
  }

  /** Rejects with a `KafkaError` if there is no answer. The error codes in an answer are the caller's to read. */
  async ask<Args extends unknown[], Answer>(
    to: { broker: number; line?: Line },
    api: API<Args, Answer>,
    ...args: Args
  ): Promise<Answer> {
    const endpoint = this.#brokers.get(to.broker);
    if (!endpoint) throw new KafkaError(to.broker < 0 ? 'a partition has no leader' : `broker ${to.broker} is away`);
    return this.#ask(endpoint, to.line ?? 'general', api, args);
  }

  async askAny<Args extends unknown[], Answer>(api: API<Args, Answer>, ...args: Args): Promise<Answer> {
    const known = [this.#favourite ?? [], this.#address.bootstrap, [...this.#brokers.values()]].flat();
    // One that is switched off would otherwise cost all the time that it has to connect.
    const { bootstrap } = this.#address;
    if (!this.#favourite && bootstrap.length > 1) {
      const greet = (one: Endpoint): Promise<Endpoint> =>
        this.#ask(one, 'general', apiVersionsV3.api, ['tarry', '1']).then(() => one);
      known.unshift(await Promise.any(bootstrap.map(greet)).catch(({ errors }) => Promise.reject(errors[0])));
    }
    let first: unknown;
    for (const endpoint of new Map(known.map((one) => [`${one.host}:${one.port}`, one])).values()) {
      try {
        const answer = await this.#ask(endpoint, 'general', api, args);
        this.#favourite = endpoint;
        return answer;
      } catch (error) {
        first ??= error;
      }
    }
    throw first;
  }

  /** For a broker whose picture of the cluster is known to be old. */
  preferAnyBut(broker: number): void {
    this.#favourite = [...this.#brokers].find(([id]) => id !== broker)?.[1] ?? this.#favourite;
  }

  /** Whatever waits for an answer is rejected. */
  close(): void {
    this.#closed = true;
    for (const { connection } of this.#links.values()) destroy(connection);
    this.#links.clear();
  }

  async #ask<Args extends unknown[], Answer>(
    endpoint: Endpoint,
    line: Line,
    api: API<Args, Answer>,
    args: Args,
  ): Promise<Answer> {
    if (this.#closed) throw new KafkaError('the bridge is stopping');
    const key = `${line} ${endpoint.host}:${endpoint.port}`;
    const link = this.#links.get(key) ?? this.#connect(key, endpoint, line);
    const { connection } = link;
    let isReady = false;
    try {
      await link.ready;
      isReady = true;
      if (connection.status === 'reauthenticating') await connection.ready();
      return await api.async(connection, ...args);
    } catch (error) {
      if (isReady && error instanceof ResponseError) return error.response as Answer;
      if (this.#links.get(key) === link) this.#links.delete(key);
      destroy(connection);
      const words = describeError(error);
      const place = `${endpoint.host}:${endpoint.port}`;
      const hint = isReady ? '' : hintFor(words);
      throw new KafkaError(`${words.includes(place) ? '' : `${place}: `}${words}${hint}`);
    }
  }

  #connect(key: string, { host, port }: Endpoint, line: Line): { connection: Connection; ready: Promise<void> } {
    const { sasl, tls } = this.#address;
    const connection = new Connection('tarry', {
      connectTimeout: CONNECT_MS,
      requestTimeout: REQUEST_MS + (line === 'group' ? this.#groupWaitMs : 0),
      ...(sasl && { sasl }),
      ...(tls && { tls: { secureContext: secureContextOf(tls) }, tlsServerName: !isIP(host) }),
    });
    connection.on('error', () => connection.socket?.destroy());
    const open = async (): Promise<void> => {
      await connection.connect(host, port);
      const { apiKeys } = await apiVersionsV3.api.async(connection, 'tarry', '1');
      const { key: wanted, version } = metadataV12.api;
      if (!apiKeys.some(({ apiKey, maxVersion }) => apiKey === wanted && maxVersion >= version))
        throw new Error('Tarry needs Kafka 3.1 or later');
      connection.once('close', () => {
        if (this.#links.get(key) === link) this.#links.delete(key);
        if (!this.#closed) this.onLost();
      });
    };
    const link = { connection, ready: open() };
    this.#links.set(key, link);
    return link;
  }
}

function destroy(connection: Connection): void {
  // Closing stops its timers, but would wait for what is unwritten.
  connection.close(() => {});
  connection.socket?.destroy();
}

/** A listener that expects TLS or a login hangs up without a word. */
function hintFor(words: string): string {
  return /Connection closed|correlation_id/.test(words) ? '; check whether it needs kafkas:// or a login' : '';
}
