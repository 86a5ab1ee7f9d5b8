import { REPLY_TO } from '../core/access/rules.ts';
import type { Consumer, Delivery, Lease, Receiver } from '../core/consuming/consumer.ts';
import { Window } from '../core/consuming/window.ts';
import { Refusal } from '../core/errors.ts';
import { present } from '../core/message/present.ts';
import { Table } from '../core/message/table.ts';
import type { Session } from '../core/session.ts';
import { Arguments } from '../core/topology/arguments.ts';
import type { Method } from './codec/methods.ts';
import { AmqpError } from './errors.ts';
import { CONSUMERS_PER_CHANNEL_MAX, UNACKED_MAX } from './limits.ts';
import type { Link } from './link.ts';
import { uniqueName } from './names.ts';
import type { Unacked } from './unacked.ts';

/** The receiving side of a channel: its consumers, their prefetch, and `basic.get`. */
export class Consumers {
  readonly #channel: number;
  readonly #link: Link;
  readonly #session: Session;
  readonly #unacked: Unacked;
  readonly #byTag = new Map<string, Consumer>();
  readonly #channelPrefetch = new Window(UNACKED_MAX);
  /** For consumers started from now on, 0 for none. */
  #consumerPrefetch = 0;
  #replies: { readonly tag: string; readonly queue: string } | undefined;
  #stopped = false;

  constructor(channel: number, link: Link, unacked: Unacked) {
    this.#channel = channel;
    this.#link = link;
    this.#session = link.terms.session;
    this.#unacked = unacked;
  }

  /** The queue that stands for `amq.rabbitmq.reply-to` on this channel. */
  get replyQueue(): string | undefined {
    return this.#replies && this.#byTag.has(this.#replies.tag) ? this.#replies.queue : undefined;
  }

  qos({ prefetchSize, prefetchCount, global }: Method<'basic.qos'>): void {
    if (prefetchSize !== 0) throw new AmqpError('NOT_IMPLEMENTED', `prefetch_size must be 0, not ${prefetchSize}`);
    // As in RabbitMQ, a limit for each consumer lifts the channel's, so a client that wants both sets that one last.
    this.#channelPrefetch.resize((global && prefetchCount) || UNACKED_MAX);
    if (!global) this.#consumerPrefetch = prefetchCount;
    this.#send({ name: 'basic.qos-ok' });
  }

  async consume(method: Method<'basic.consume'>, queueName: string): Promise<void> {
    const { noAck, exclusive } = method;
    const tag = method.consumerTag || uniqueName('amq.ctag-');
    if (this.#byTag.has(tag)) throw new AmqpError('NOT_ALLOWED', `attempt to reuse consumer tag '${tag}'`);
    if (this.#byTag.size >= CONSUMERS_PER_CHANNEL_MAX) {
      throw new Refusal('limit-exceeded', `a channel may have at most ${CONSUMERS_PER_CHANNEL_MAX} consumers`);
    }
    const args = new Arguments(method.arguments, 'a consumer');
    args.forbid(['x-stream-offset'], 'it is for streams, which are not supported');
    const priority = args.integer('x-priority', Number.NEGATIVE_INFINITY) ?? 0;
    const queue = queueName === REPLY_TO ? await this.#declareReplyQueue(tag, noAck) : queueName;
    const labels = {
      tag,
      noAck,
      prefetch: this.#consumerPrefetch,
      channel: this.#channel,
      connection: this.#link.name,
    };
    const consumer = await this.#session.consume({ queue, exclusive, priority, ...labels }, this.#receiver(tag, noAck));
    this.#byTag.set(tag, consumer);
    if (!method.noWait) this.#send({ name: 'basic.consume-ok', consumerTag: tag });
    if (!this.#stopped) consumer.start();
  }

  async cancel({ consumerTag, noWait }: Method<'basic.cancel'>): Promise<void> {
    const consumer = this.#byTag.get(consumerTag);
    this.#byTag.delete(consumerTag);
    if (consumer) await this.#session.cancel(consumer);
    if (!noWait) this.#send({ name: 'basic.cancel-ok', consumerTag });
  }

  async get({ noAck }: Method<'basic.get'>, queue: string): Promise<void> {
    if (!noAck && this.#unacked.size >= UNACKED_MAX) {
      throw new Refusal('limit-exceeded', `a channel may have at most ${UNACKED_MAX} unacknowledged messages`);
    }
    const got = await this.#session.get(queue);
    if (!got) {
      this.#send({ name: 'basic.get-empty' });
      return;
    }
    const { lease, redelivered } = got.delivery;
    const deliveryTag = this.#tag(lease, noAck);
    if (deliveryTag === undefined) return;
    const message = present(got.delivery);
    const { exchange, routingKey } = message;
    const messageCount = Math.min(got.remaining, 0xffffffff);
    this.#link.output.message(
      this.#channel,
      { name: 'basic.get-ok', deliveryTag, redelivered, exchange, routingKey, messageCount },
      message,
    );
  }

  /** Nothing more is sent. Deliveries already on their way go back to their queues. */
  stop(): void {
    this.#stopped = true;
    for (const consumer of this.#byTag.values()) consumer.stop();
  }

  /** Leases go back before the consumers leave, or a consumer that takes over would start behind them. */
  async release(): Promise<void> {
    if (this.#byTag.size === 0 && this.#unacked.size === 0) return;
    for (const [, lease] of this.#unacked.takeAll()) this.#session.settle(lease, 'requeue');
    await this.#session.sync();
    const consumers = [...this.#byTag.values()];
    this.#byTag.clear();
    await Promise.all(consumers.map((consumer) => this.#session.cancel(consumer)));
  }

  async #declareReplyQueue(tag: string, noAck: boolean): Promise<string> {
    if (!noAck) throw new AmqpError('PRECONDITION_FAILED', `a consumer of ${REPLY_TO} must be no-ack`);
    if (this.replyQueue) throw new AmqpError('PRECONDITION_FAILED', `this channel already consumes ${REPLY_TO}`);
    const name = uniqueName(`${REPLY_TO}.`);
    const flags = { serverNamed: true, durable: false, exclusive: true, autoDelete: true };
    await this.#session.declareQueue({ name, ...flags, arguments: Table.EMPTY });
    this.#replies = { tag, queue: name };
    return name;
  }

  #receiver(consumerTag: string, noAck: boolean): Receiver {
    const { output, terms } = this.#link;
    const own = this.#consumerPrefetch > 0 ? [new Window(this.#consumerPrefetch)] : [];
    return {
      prefetch: noAck ? [] : [...own, this.#channelPrefetch],
      outlet: output.outlet,
      deliver: (delivery: Delivery): void => {
        const { lease, redelivered } = delivery;
        output.releaseAfterWrite(lease.entry.ref.bytes);
        const deliveryTag = this.#tag(lease, noAck);
        if (deliveryTag === undefined) return;
        const message = present(delivery);
        const { exchange, routingKey } = message;
        output.message(
          this.#channel,
          { name: 'basic.deliver', consumerTag, deliveryTag, redelivered, exchange, routingKey },
          message,
        );
      },
      cancelled: (): void => {
        if (this.#byTag.delete(consumerTag) && terms.wantsCancelNotices && !this.#stopped) {
          this.#send({ name: 'basic.cancel', consumerTag, noWait: true });
        }
      },
    };
  }

  /** Undefined if the delivery must not be sent. */
  #tag(lease: Lease, noAck: boolean): number | undefined {
    if (this.#stopped) {
      this.#session.settle(lease, 'unsent');
      return undefined;
    }
    // Even a no-ack message stays on disk until the socket has taken it.
    if (noAck) this.#link.output.afterWrite((sent) => this.#session.settle(lease, sent ? 'ack' : 'requeue'));
    return this.#unacked.tag(noAck ? undefined : lease);
  }

  #send(method: Method): void {
    this.#link.output.method(this.#channel, method);
  }
}
