import { isReplyQueue, REPLY_TO } from '../core/access/rules.ts';
import { Refusal } from '../core/errors.ts';
import type { Session } from '../core/session.ts';
import type { BindingOptions } from '../core/topology/exchange-commands.ts';
import type { QueueStatus } from '../core/topology/queue-commands.ts';
import type { Method } from './codec/methods.ts';
import { AmqpError } from './errors.ts';
import { uniqueName } from './names.ts';

const count = (messages: number): number => Math.min(messages, 0xffffffff);

/** The methods of a channel that concern exchanges, queues and bindings. Each resolves to its reply. */
export class Declarations {
  readonly #session: Session;
  #lastQueue: string | undefined;

  constructor(session: Session) {
    this.#session = session;
  }

  /** An empty name means the queue that was last declared on the channel. */
  queueNamed(name: string): string {
    const queue = name || this.#lastQueue;
    if (!queue) throw new AmqpError('NOT_FOUND', 'no queue was named, and none has been declared on this channel');
    return queue;
  }

  async declareExchange(method: Method<'exchange.declare'>): Promise<Method> {
    const { exchange: name, type, durable, autoDelete, internal } = method;
    if (method.passive) await this.#session.checkExchange(name);
    else
      await this.#session.declareExchange({ name, type, durable, autoDelete, internal, arguments: method.arguments });
    return { name: 'exchange.declare-ok' };
  }

  async deleteExchange({ exchange, ifUnused }: Method<'exchange.delete'>): Promise<Method> {
    await this.#session.deleteExchange({ name: exchange, ifUnused });
    return { name: 'exchange.delete-ok' };
  }

  async bindExchange(method: Method<'exchange.bind'>): Promise<Method> {
    await this.#session.bind(exchangeBinding(method));
    return { name: 'exchange.bind-ok' };
  }

  async unbindExchange(method: Method<'exchange.unbind'>): Promise<Method> {
    await this.#session.unbind(exchangeBinding(method));
    return { name: 'exchange.unbind-ok' };
  }

  async declareQueue(method: Method<'queue.declare'>): Promise<Method> {
    const { passive, durable, exclusive, autoDelete } = method;
    const serverNamed = method.queue === '' && !passive;
    const name = serverNamed ? uniqueName('amq.gen-') : this.queueNamed(method.queue);
    let status: QueueStatus;
    if (name === REPLY_TO || isReplyQueue(name)) status = await this.#checkReplyQueue(name);
    else {
      status = await (passive
        ? this.#session.checkQueue(name)
        : this.#session.declareQueue({
            name,
            serverNamed,
            durable,
            exclusive,
            autoDelete,
            arguments: method.arguments,
          }));
      this.#lastQueue = name;
    }
    return {
      name: 'queue.declare-ok',
      queue: name,
      messageCount: count(status.ready),
      consumerCount: status.consumers,
    };
  }

  async bindQueue(method: Method<'queue.bind'>): Promise<Method> {
    await this.#session.bind(this.#queueBinding(method));
    return { name: 'queue.bind-ok' };
  }

  async unbindQueue(method: Method<'queue.unbind'>): Promise<Method> {
    await this.#session.unbind(this.#queueBinding(method));
    return { name: 'queue.unbind-ok' };
  }

  async purgeQueue({ queue }: Method<'queue.purge'>): Promise<Method> {
    return { name: 'queue.purge-ok', messageCount: count(await this.#session.purgeQueue(this.queueNamed(queue))) };
  }

  async deleteQueue({ queue, ifUnused, ifEmpty }: Method<'queue.delete'>): Promise<Method> {
    const deleted = await this.#session.deleteQueue({ name: this.queueNamed(queue), ifUnused, ifEmpty });
    return { name: 'queue.delete-ok', messageCount: count(deleted) };
  }

  /** A server declares the reply-to name that it was given to learn whether the requester is still there. */
  async #checkReplyQueue(name: string): Promise<QueueStatus> {
    try {
      if (name !== REPLY_TO) await this.#session.checkQueue(name);
    } catch (error) {
      if (!(error instanceof Refusal && error.code === 'locked')) throw error;
    }
    return { ready: 0, consumers: 1 };
  }

  #queueBinding(method: Method<'queue.bind' | 'queue.unbind'>): BindingOptions {
    const destination = this.queueNamed(method.queue);
    // With neither a name nor a key, the key too is the name of the last queue.
    const routingKey = method.queue === '' && method.routingKey === '' ? destination : method.routingKey;
    return { source: method.exchange, destinationKind: 'queue', destination, routingKey, arguments: method.arguments };
  }
}

function exchangeBinding(method: Method<'exchange.bind' | 'exchange.unbind'>): BindingOptions {
  const { source, destination, routingKey } = method;
  return { source, destinationKind: 'exchange', destination, routingKey, arguments: method.arguments };
}
