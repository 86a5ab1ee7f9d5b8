/* A source that consumes a queue on RabbitMQ, and acks there what Tarry has on disk. */
import type { Cancel } from '../../core/clock.ts';
import { deferred } from '../../core/deferred.ts';
import { BODY_BYTES_MAX } from '../../core/limits.ts';
import { Table } from '../../core/message/table.ts';
import type { SourceContext, SourcePlan } from '../kind.ts';
import type { Address } from './address.ts';
import { type Arrival, type Channel, Closed } from './channel.ts';
import { Connection } from './connection.ts';
import { type Delivery, ItemReader } from './intake-items.ts';

const BATCH_MESSAGES = 500;
/** The socket is not read while this much waits for the next batch. */
const WAITING_BYTES_MAX = 8 << 20;
const POLL_MS = 2000;
const NOT_FOUND = 404;

export function intakePlan(address: Address, queue: string): SourcePlan {
  return { address: address.shown, run: (context) => new Intake(queue, context).run(address) };
}

class Intake {
  readonly #queue: string;
  readonly #context: SourceContext;
  readonly #items: ItemReader;
  readonly #waiting: Delivery[] = [];
  #connection!: Connection;
  #channel!: Channel;
  #waitingBytes = 0;
  #taking = 0;
  /** Ready in the queue, at the last look. */
  #ready: number | undefined;
  #news = deferred();
  #cancelTimer: Cancel | undefined;

  constructor(queue: string, context: SourceContext) {
    this.#queue = queue;
    this.#context = context;
    this.#items = new ItemReader(queue, context);
  }

  async run(address: Address): Promise<void> {
    const { clock, health, signal } = this.#context;
    if (signal.aborted) return;
    // A stop waits for the acks of a batch that is being stored, or the batch would come again.
    const closer = new AbortController();
    const stop = (): void => void (this.#taking === 0 && closer.abort());
    signal.addEventListener('abort', stop);
    health.lag = () => ({ messages: this.#ready === undefined ? undefined : this.#ready + this.#held });
    try {
      this.#connection = await Connection.open(address, { name: 'Tarry source', clock, signal: closer.signal });
      await this.#becomeConsumer();
      health.set('running');
      this.#pollLater();
      while (!signal.aborted) await this.#takeBatch();
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      signal.removeEventListener('abort', stop);
      health.lag = () => ({});
      closer.abort();
      this.#cancelTimer?.();
      await this.#connection?.ended;
    }
  }

  get #held(): number {
    return this.#waiting.length + this.#taking;
  }

  /** There must be one consumer over all nodes, or a cancel could overtake its message. */
  async #becomeConsumer(): Promise<void> {
    for (let exclusive = true; ; ) {
      if ((await this.#look()) > 0) {
        exclusive = true;
        this.#context.health.set('standby');
        this.#cancelTimer = this.#context.clock.after(POLL_MS, () => this.#news.resolve());
        await this.#nextNews();
        continue;
      }
      try {
        return await this.#consume(exclusive);
      } catch (error) {
        if (!(exclusive && error instanceof Closed && error.message.endsWith('in exclusive use'))) throw error;
        // Another node was quicker. Or else the queue has a single active consumer anyway, and takes no exclusive one.
        exclusive = false;
      }
    }
  }

  /** Makes the queue if it is missing, and returns how many consumers it has. */
  async #look(): Promise<number> {
    if (!this.#channel || this.#channel.failure) await this.#openChannel();
    try {
      return await this.#connection.answer(this.#declare({ passive: true }));
    } catch (error) {
      if (!(error instanceof Closed && error.code === NOT_FOUND)) throw error;
      await this.#openChannel();
      return this.#connection.answer(this.#declare({ passive: false }));
    }
  }

  async #declare({ passive }: { passive: boolean }): Promise<number> {
    const flags = { passive, durable: true, exclusive: false, autoDelete: false, noWait: false };
    this.#channel.send({ name: 'queue.declare', queue: this.#queue, ...flags, arguments: Table.EMPTY });
    const { messageCount, consumerCount } = await this.#channel.expect('queue.declare-ok');
    this.#ready = messageCount;
    return consumerCount;
  }

  async #openChannel(): Promise<void> {
    const channel = await this.#connection.channel();
    channel.events = {
      message: (arrival) => this.#arrived(arrival),
      notice: () => this.#connection.close(new Error(`the queue '${this.#queue}' has been deleted, or has failed`)),
    };
    channel.onEnd(() => this.#news.resolve());
    this.#channel = channel;
  }

  async #consume(exclusive: boolean): Promise<void> {
    const channel = this.#channel;
    const flags = { exclusive, noLocal: false, noAck: false, noWait: false };
    void channel.call({ name: 'basic.qos', prefetchSize: 0, prefetchCount: 2 * BATCH_MESSAGES, global: false });
    await this.#connection.answer(
      channel.call({ name: 'basic.consume', queue: this.#queue, consumerTag: '', ...flags, arguments: Table.EMPTY }),
    );
  }

  #pollLater(): void {
    // A failure ends the channel, and is reported for that.
    const poll = (): void =>
      void this.#declare({ passive: true }).then(
        () => this.#pollLater(),
        () => {},
      );
    if (!this.#channel.failure) this.#cancelTimer = this.#context.clock.after(POLL_MS, poll);
  }

  #arrived({ method, properties, body, bodyBytes }: Arrival): void {
    if (method.name !== 'basic.deliver') return;
    if (!body) {
      const size = `${bodyBytes} bytes, over the limit of ${BODY_BYTES_MAX}`;
      this.#context.health.failed(new Error(`a message of ${size}, stays unacknowledged in '${this.#queue}'`));
      return;
    }
    this.#waiting.push({ tag: method.deliveryTag, redelivered: method.redelivered, properties, body });
    this.#waitingBytes += properties.length + body.length;
    if (this.#waitingBytes >= WAITING_BYTES_MAX) this.#connection.setReading(false);
    this.#news.resolve();
  }

  async #takeBatch(): Promise<void> {
    // What cannot be acked will come again.
    if (this.#channel.failure) throw this.#channel.failure;
    if (this.#waiting.length === 0) return this.#nextNews();
    const batch = this.#waiting.splice(0, BATCH_MESSAGES);
    for (const { properties, body } of batch) this.#waitingBytes -= properties.length + body.length;
    this.#connection.setReading(this.#waitingBytes < WAITING_BYTES_MAX);
    this.#taking = batch.length;
    await this.#context.take({ items: batch.map((delivery) => this.#items.read(delivery)) });
    this.#taking = 0;
    // One by one, because an ack of many would also cover one that was too large.
    for (const { tag } of batch) this.#channel.send({ name: 'basic.ack', deliveryTag: tag, multiple: false });
  }

  async #nextNews(): Promise<void> {
    if (this.#channel.failure) throw this.#channel.failure;
    this.#news = deferred();
    await this.#news.promise;
  }
}
