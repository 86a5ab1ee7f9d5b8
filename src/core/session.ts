import type { Consumer, Delivery, Lease, Receiver } from './consuming/consumer.ts';
import { Control, type Services } from './control/control.ts';
import { deferred } from './deferred.ts';
import type { Engine } from './engine/engine.ts';
import type { Gate } from './engine/gate.ts';
import type { ReleaseHold } from './engine/hold.ts';
import type { Publish, PublishOutcome, Sender, Settlement, Verdict } from './engine/requests.ts';
import { addConsumer, type ConsumerOptions, removeConsumer } from './topology/consumer-commands.ts';
import type { Caller, Edit } from './topology/edit.ts';
import * as exchanges from './topology/exchange-commands.ts';
import * as queues from './topology/queue-commands.ts';

/**
 * All that a logged-in client may do in one vhost, in terms that belong to no protocol. A promise resolves when its
 * change is on disk, and rejects with a `Refusal` or with `Unavailable`.
 */
export class Session {
  readonly user: string;
  readonly control: Control;
  readonly #engine: Engine;
  readonly #caller: Caller;
  #mayOwnQueues = false;

  constructor(services: Services, user: string, caller: Caller) {
    this.control = new Control(services, caller);
    this.#engine = services.engine;
    this.user = user;
    this.#caller = caller;
  }

  get vhost(): string {
    return this.#caller.vhost;
  }

  get gate(): Gate {
    return this.#engine.gate;
  }

  get hold(): ReleaseHold {
    return this.#engine.hold;
  }

  declareExchange(options: exchanges.ExchangeOptions): Promise<void> {
    return this.#run(exchanges.declareExchange, options);
  }

  checkExchange(name: string): Promise<void> {
    return this.#run(exchanges.checkExchange, name);
  }

  deleteExchange(options: { name: string; ifUnused: boolean }): Promise<void> {
    return this.#run(exchanges.deleteExchange, options);
  }

  bind(options: exchanges.BindingOptions): Promise<void> {
    return this.#run(exchanges.bind, options);
  }

  unbind(options: exchanges.BindingOptions): Promise<void> {
    return this.#run(exchanges.unbind, options);
  }

  declareQueue(options: queues.QueueOptions): Promise<queues.QueueStatus> {
    this.#mayOwnQueues ||= options.exclusive;
    return this.#run(queues.declareQueue, options);
  }

  checkQueue(name: string): Promise<queues.QueueStatus> {
    return this.#run(queues.checkQueue, name);
  }

  purgeQueue(name: string): Promise<number> {
    return this.#run(queues.purgeQueue, name);
  }

  deleteQueue(options: queues.DeleteQueueOptions): Promise<number> {
    return this.#run(queues.deleteQueue, options);
  }

  /** The caller should wait while the gate is shut. */
  publish({ vhost, content, mandatory }: Publish, sender: Sender): void {
    this.#engine.submit({ kind: 'publish', vhost, content, mandatory, sender });
  }

  async consume(options: ConsumerOptions, receiver: Receiver): Promise<Consumer> {
    return this.#engine.attach(await this.#run(addConsumer, options), receiver);
  }

  /** Every delivery to the consumer has been made when this resolves. */
  cancel(consumer: Consumer): Promise<void> {
    consumer.stop();
    return this.#engine.leaving ? this.sync() : this.#engine.command((edit) => removeConsumer(edit, consumer));
  }

  async get(queue: string): Promise<{ delivery: Delivery; remaining: number } | undefined> {
    const {
      deliveries: [delivery],
      remaining,
    } = await this.#engine.get(this.#caller, queue, { max: 1 });
    return delivery && { delivery, remaining };
  }

  settle(lease: Lease, verdict: Verdict): void {
    this.#engine.submit({ kind: 'settle', lease, verdict });
  }

  /** If it is refused, the leases are still the caller's to settle. */
  commit(publishes: readonly Publish[], settlements: readonly Settlement[]): Promise<PublishOutcome[]> {
    const answer = deferred<PublishOutcome[]>();
    this.#engine.submit({ kind: 'transaction', publishes, settlements, answer });
    return answer.promise;
  }

  /** Resolves when all that was asked or decided before it is on disk and has been answered. */
  sync(): Promise<void> {
    return this.#engine.command(() => {});
  }

  /** Deletes the session's exclusive queues. Its consumers and leases should be gone by now. */
  async close(): Promise<void> {
    if (this.#mayOwnQueues && !this.#engine.leaving) await this.#run(queues.deleteExclusiveQueues, undefined);
  }

  #run<A, T>(command: (edit: Edit, caller: Caller, argument: A) => T, argument: A): Promise<T> {
    return this.#engine.command((edit) => command(edit, this.#caller, argument));
  }
}
