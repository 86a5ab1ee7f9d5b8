import { randomUUID } from 'node:crypto';
import { Admin, Consumer, type Message, type MessageToProduce, ProduceAcks, Producer } from '@platformatic/kafka';
import type { Context } from '../measure.ts';
import { sum } from '../process-usage.ts';
import { LOOPBACK } from '../servers/host.ts';

export const PARTITIONS = 4;
/** As many as a sink sends at once. */
const BATCH_RECORDS = 1024;
const BATCH_BYTES_MAX = 512 * 1024;

/** Numbered records into and out of one Kafka's topics. */
export class Traffic {
  readonly #context: Context;
  readonly #client: { clientId: string; bootstrapBrokers: string[]; timeout: number };
  readonly #producer: Producer;
  readonly #watcher: Consumer;
  readonly #consumers: Consumer[] = [];
  readonly #batchSize: number;
  readonly #filled = new Map<string, number>();

  constructor(port: number, context: Context) {
    const { patience, bodyBytes } = context.settings;
    this.#context = context;
    this.#client = { clientId: 'bench', bootstrapBrokers: [`${LOOPBACK}:${port}`], timeout: patience * 1000 };
    this.#producer = new Producer({ ...this.#client, acks: ProduceAcks.ALL });
    this.#watcher = this.#newConsumer();
    this.#batchSize = Math.min(BATCH_RECORDS, Math.ceil(BATCH_BYTES_MAX / bodyBytes));
  }

  async create(topics: string[]): Promise<void> {
    const admin = new Admin(this.#client);
    await admin.createTopics({ topics, partitions: PARTITIONS, replicas: 1 }).finally(() => admin.close());
  }

  /** Each key is the record's number in the topic. Returns how many the topic has been given in all. */
  async fill(topic: string, count: number, headersOf: () => Record<string, string>): Promise<number> {
    const value = Buffer.alloc(this.#context.settings.bodyBytes, 'x');
    const first = this.#filled.get(topic) ?? 0;
    const end = first + count;
    for (let start = first; start < end; start += this.#batchSize) {
      this.#context.signal.throwIfAborted();
      const messages = Array.from({ length: Math.min(this.#batchSize, end - start) }, (_, index) => {
        const pairs = Object.entries(headersOf()).map(
          ([name, text]) => [Buffer.from(name), Buffer.from(text)] as const,
        );
        return { topic, key: Buffer.from(String(start + index)), value, headers: new Map(pairs) };
      });
      await this.#producer.send({ messages });
    }
    this.#filled.set(topic, end);
    return end;
  }

  async size(topic: string): Promise<number> {
    return sum(((await this.#watcher.listOffsets({ topics: [topic] })).get(topic) ?? []).map(Number));
  }

  /** Returns a function that gives the topic's next record. Between calls, little more than one fetch is read ahead. */
  async reader(topic: string): Promise<() => Promise<Message>> {
    const stream = await this.#newConsumer().consume({ topics: [topic], mode: 'earliest', autocommit: false });
    const { signal } = this.#context;
    // The error reaches whoever is reading.
    stream.on('error', () => {});
    signal.addEventListener('abort', () => stream.destroy(signal.reason), { once: true });
    const records = stream[Symbol.asyncIterator]();
    return async () => (await records.next()).value;
  }

  /** Reads the next batch while the last is on its way. */
  async copy(next: () => Promise<Message>, topic: string, count: number): Promise<void> {
    let sending: Promise<unknown> = Promise.resolve();
    for (let left = count; left > 0; left -= this.#batchSize) {
      const messages: MessageToProduce[] = [];
      while (messages.length < Math.min(left, this.#batchSize)) {
        const { key, value, headers } = await next();
        messages.push({ topic, key, value, headers });
      }
      await sending;
      sending = this.#producer.send({ messages });
      // It is awaited later, and may fail before.
      sending.catch(() => {});
    }
    await sending;
  }

  /** Throws unless the topic has each of the first `count` numbers once, and nothing else. */
  async audit(topic: string, count: number): Promise<void> {
    const size = await this.size(topic);
    if (size !== count) throw new Error(`${topic} has ${size} records, and should have ${count}`);
    const next = await this.reader(topic);
    const seen = new Uint8Array(count);
    for (let read = 0; read < count; read++) {
      const number = Number((await next()).key.toString());
      if (seen[number] !== 0) throw new Error(`${topic} has the record ${number} once too often`);
      seen[number] = 1;
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#producer.close(), ...this.#consumers.map((consumer) => consumer.close(true))]);
  }

  #newConsumer(): Consumer {
    const consumer = new Consumer({ ...this.#client, groupId: randomUUID(), maxWaitTime: 500 });
    this.#consumers.push(consumer);
    return consumer;
  }
}
