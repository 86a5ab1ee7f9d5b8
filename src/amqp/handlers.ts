import { REPLY_TO } from '../core/access/rules.ts';
import type { Verdict } from '../core/engine/requests.ts';
import { newContent } from '../core/message/content.ts';
import type { Incoming, Publication } from './assembler.ts';
import type { Method } from './codec/methods.ts';
import { Consumers } from './consumers.ts';
import { Declarations } from './declarations.ts';
import { AmqpError } from './errors.ts';
import type { Link } from './link.ts';
import { Publisher } from './publisher.ts';
import { Transaction } from './transaction.ts';
import { Unacked } from './unacked.ts';

/** What each method does on an open channel. */
export class Handlers {
  readonly publisher: Publisher;
  readonly #channel: number;
  readonly #link: Link;
  readonly #unacked = new Unacked();
  readonly #consumers: Consumers;
  readonly #declarations: Declarations;
  #transaction: Transaction | undefined;

  constructor(channel: number, link: Link, fail: (error: Error) => void) {
    this.#channel = channel;
    this.#link = link;
    this.publisher = new Publisher(channel, link, fail);
    this.#consumers = new Consumers(channel, link, this.#unacked);
    this.#declarations = new Declarations(link.terms.session);
  }

  /** Returns a promise if the channel must wait for it before the next method. */
  handle(method: Incoming): Promise<void> | void {
    const declarations = this.#declarations;
    // biome-ignore format: one method to a line
    switch (method.name) {
      case 'basic.publish': return this.#publish(method);
      case 'basic.ack': return this.#settle(method.deliveryTag, method.multiple, 'ack');
      case 'basic.nack': return this.#settle(method.deliveryTag, method.multiple, method.requeue ? 'return' : 'reject');
      case 'basic.reject': return this.#settle(method.deliveryTag, false, method.requeue ? 'requeue' : 'reject');
      case 'basic.recover': case 'basic.recover-async': return this.#recover(method);
      case 'basic.qos': return this.#consumers.qos(method);
      case 'basic.consume': return this.#consumers.consume(method, declarations.queueNamed(method.queue));
      case 'basic.cancel': return this.#consumers.cancel(method);
      // Some clients answer the broker's own basic.cancel.
      case 'basic.cancel-ok': return;
      case 'basic.get': return this.#consumers.get(method, declarations.queueNamed(method.queue));
      case 'exchange.declare': return this.#reply(method, declarations.declareExchange(method));
      case 'exchange.delete': return this.#reply(method, declarations.deleteExchange(method));
      case 'exchange.bind': return this.#reply(method, declarations.bindExchange(method));
      case 'exchange.unbind': return this.#reply(method, declarations.unbindExchange(method));
      case 'queue.declare': return this.#reply(method, declarations.declareQueue(method));
      case 'queue.bind': return this.#reply(method, declarations.bindQueue(method));
      case 'queue.unbind': return this.#reply(method, declarations.unbindQueue(method));
      case 'queue.purge': return this.#reply(method, declarations.purgeQueue(method));
      case 'queue.delete': return this.#reply(method, declarations.deleteQueue(method));
      case 'confirm.select': return this.#selectConfirms(method);
      case 'tx.select': return this.#selectTransactions();
      case 'tx.commit': return this.#commit();
      case 'tx.rollback': return this.#rollback();
      case 'channel.flow': return this.#flow(method);
      case 'access.request': return this.#send({ name: 'access.request-ok', ticket: 1 });
      case 'channel.open': throw new AmqpError('CHANNEL_ERROR', `channel ${this.#channel} is already open`);
      default: throw new AmqpError('COMMAND_INVALID', `a client cannot send ${method.name} on channel ${this.#channel}`);
    }
  }

  stopDeliveries(): void {
    this.#consumers.stop();
  }

  /** Gives back all that the channel holds. No method may be under way. */
  async release(): Promise<void> {
    this.#transaction?.rollback();
    await Promise.all([this.publisher.whenAnswered(), this.#consumers.release()]);
  }

  #publish({ exchange, routingKey, mandatory, body, properties }: Publication): Promise<void> | void {
    const { user, rights } = this.#link.terms.session;
    const userId = properties.get('userId');
    if (userId !== undefined && userId !== user) {
      throw new AmqpError(
        'PRECONDITION_FAILED',
        `user_id property set to '${userId}' but authenticated user was '${user}'`,
      );
    }
    let sent = properties;
    if (properties.get('replyTo') === REPLY_TO) {
      const replyTo = this.#consumers.replyQueue;
      if (!replyTo)
        throw new AmqpError('PRECONDITION_FAILED', `consume ${REPLY_TO} on this channel before naming it in reply_to`);
      sent = properties.with({ replyTo });
    }
    const content = newContent({ exchange, routingKey, properties: sent, body });
    return (this.#transaction ?? this.publisher).publish({ rights, content, mandatory });
  }

  #settle(tag: number, multiple: boolean, verdict: Verdict): void {
    const taken = this.#unacked.take(tag, multiple);
    if (this.#transaction) this.#transaction.settle(taken, verdict);
    else for (const [, lease] of taken) this.#link.terms.session.settle(lease, verdict);
  }

  #recover({ name, requeue }: Method<'basic.recover' | 'basic.recover-async'>): void {
    if (!requeue) throw new AmqpError('NOT_IMPLEMENTED', `${name} with requeue=false`);
    for (const [, lease] of this.#unacked.takeAll()) this.#link.terms.session.settle(lease, 'return');
    if (name === 'basic.recover') this.#send({ name: 'basic.recover-ok' });
  }

  #selectConfirms({ noWait }: Method<'confirm.select'>): void {
    if (this.#transaction) throw new AmqpError('PRECONDITION_FAILED', 'cannot switch from tx to confirm mode');
    this.publisher.confirming = true;
    if (!noWait) this.#send({ name: 'confirm.select-ok' });
  }

  #selectTransactions(): void {
    if (this.publisher.confirming) throw new AmqpError('PRECONDITION_FAILED', 'cannot switch from confirm to tx mode');
    this.#transaction ??= new Transaction(this.#link, this.publisher, this.#unacked);
    this.#send({ name: 'tx.select-ok' });
  }

  async #commit(): Promise<void> {
    await this.#requireTransaction().commit();
    this.#send({ name: 'tx.commit-ok' });
  }

  #rollback(): void {
    this.#requireTransaction().rollback();
    this.#send({ name: 'tx.rollback-ok' });
  }

  #requireTransaction(): Transaction {
    if (!this.#transaction) throw new AmqpError('PRECONDITION_FAILED', 'channel is not transactional');
    return this.#transaction;
  }

  #flow({ active }: Method<'channel.flow'>): void {
    if (!active) throw new AmqpError('NOT_IMPLEMENTED', 'channel.flow with active=false: use a prefetch limit');
    this.#send({ name: 'channel.flow-ok', active });
  }

  async #reply(request: Method, reply: Promise<Method>): Promise<void> {
    const method = await reply;
    if (!('noWait' in request && request.noWait)) this.#send(method);
  }

  #send(method: Method): void {
    this.#link.output.method(this.#channel, method);
  }
}
