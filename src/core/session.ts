import type { Login } from './access/login.ts';
import type { Resource, Rights } from './access/rights.ts';
import * as rules from './access/rules.ts';
import { Admin } from './admin/admin.ts';
import type { Consumer, Delivery, Lease, Receiver } from './consuming/consumer.ts';
import { Control } from './control/control.ts';
import { deferred } from './deferred.ts';
import { Doctor } from './doctor/doctor.ts';
import type { Engine } from './engine/engine.ts';
import type { Gate } from './engine/gate.ts';
import { OUTBOX_HOLDER, type ReleaseHold } from './engine/release-holds.ts';
import type { Publish, PublishOutcome, Sender, Settlement, Verdict } from './engine/requests.ts';
import { History } from './history/history.ts';
import type { Services } from './services.ts';
import { Topics } from './topics/topics.ts';
import { addConsumer, type ConsumerOptions, removeConsumer } from './topology/consumer-commands.ts';
import type { Caller, Edit } from './topology/edit.ts';
import * as exchanges from './topology/exchange-commands.ts';
import * as queues from './topology/queue-commands.ts';
import { limitOf, type VhostLimits } from './topology/vhost-rules.ts';

/** The counts of a queue for a user who may not see them. */
const UNSEEN: queues.QueueStatus = { ready: 0, consumers: 0 };

/**
 * All that a logged-in client may do in one vhost, in terms that belong to no protocol. A promise resolves when its
 * change is on disk, and rejects with a `Refusal` or with `Unavailable`.
 */
export class Session {
  readonly login: Login;
  readonly control: Control;
  readonly topics: Topics;
  readonly admin: Admin;
  readonly history: History;
  readonly doctor: Doctor;
  readonly #engine: Engine;
  readonly #caller: Caller;
  /** With the names of their queues. */
  readonly #consumers = new Map<Consumer, string>();
  #mayOwnQueues = false;

  constructor(services: Services, login: Login, caller: Caller) {
    this.login = login;
    this.control = new Control(services, caller);
    this.topics = new Topics(services, caller);
    this.admin = new Admin(services, caller);
    this.history = new History(services, caller);
    this.doctor = new Doctor(services, caller);
    this.#engine = services.engine;
    this.#caller = caller;
  }

  get user(): string {
    return this.login.user;
  }

  get rights(): Rights {
    return this.#caller.rights;
  }

  /** Why a client that stays connected must go, if it must. */
  get lapse(): string | undefined {
    const { login, user, vhost } = this;
    if (login.revoked) return `user '${user}' has been deleted`;
    if (!login.permissionIn(vhost)) return `vhost '${vhost}' has been deleted, or closed to user '${user}'`;
    for (const [{ stopped }, name] of this.#consumers) {
      if (!stopped && !rules.isReplyQueue(name) && !this.rights.may('read', rules.queue(name)))
        return `user '${user}' may no longer read queue '${name}'`;
    }
    return undefined;
  }

  limit(what: keyof VhostLimits): number {
    return limitOf(this.#engine.topology.registry, this.vhost, what);
  }

  get vhost(): string {
    return this.#caller.vhost;
  }

  get gate(): Gate {
    return this.#engine.gate;
  }

  get outboxHold(): ReleaseHold {
    return this.#engine.releaseHolds.of(OUTBOX_HOLDER);
  }

  declareExchange(options: exchanges.ExchangeOptions): Promise<void> {
    return this.#run(exchanges.declareExchange, options, rules.toDeclareExchange);
  }

  checkExchange(name: string): Promise<void> {
    return this.#run(exchanges.checkExchange, name, (rights) => rules.toCheck(rights, rules.exchange(name)));
  }

  deleteExchange(options: { name: string; ifUnused: boolean }): Promise<void> {
    return this.#run(exchanges.deleteExchange, options, toConfigure(rules.exchange(options.name)));
  }

  bind(options: exchanges.BindingOptions): Promise<void> {
    return this.#run(exchanges.bind, options, rules.toBind);
  }

  unbind(options: exchanges.BindingOptions): Promise<void> {
    return this.#run(exchanges.unbind, options, rules.toBind);
  }

  async declareQueue(options: queues.QueueOptions): Promise<queues.QueueStatus> {
    this.#mayOwnQueues ||= options.exclusive;
    return this.#seen(options.name, await this.#run(queues.declareQueue, options, rules.toDeclareQueue), UNSEEN);
  }

  async checkQueue(name: string): Promise<queues.QueueStatus> {
    const status = await this.#run(queues.checkQueue, name, (rights) => rules.toCheck(rights, rules.queue(name)));
    return this.#seen(name, status, UNSEEN);
  }

  purgeQueue(name: string): Promise<number> {
    return this.#run(queues.purgeQueue, name, (rights) => rights.require('read', rules.queue(name)));
  }

  async deleteQueue(options: queues.DeleteQueueOptions): Promise<number> {
    const { name } = options;
    return this.#seen(name, await this.#run(queues.deleteQueue, options, toConfigure(rules.queue(name))), 0);
  }

  /** The caller should wait while the gate is shut. */
  publish({ content, mandatory }: Publish, sender: Sender): void {
    this.#engine.submit({ kind: 'publish', rights: this.rights, content, mandatory, sender });
  }

  async consume(options: ConsumerOptions, receiver: Receiver): Promise<Consumer> {
    const { queue } = options;
    const definition = await this.#run(addConsumer, options, (rights) => rules.toConsume(rights, queue));
    const consumer = this.#engine.attach(definition, {
      ...receiver,
      cancelled: (): void => {
        this.#consumers.delete(consumer);
        receiver.cancelled();
      },
    });
    this.#consumers.set(consumer, queue);
    try {
      // The right may have been taken away while the consumer was being stored.
      rules.toConsume(this.rights, queue);
    } catch (refusal) {
      await this.cancel(consumer);
      throw refusal;
    }
    return consumer;
  }

  /** Every delivery to the consumer has been made when this resolves. */
  cancel(consumer: Consumer): Promise<void> {
    consumer.stop();
    this.#consumers.delete(consumer);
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
    return this.#engine.sync();
  }

  /** Deletes the session's exclusive queues. Its consumers and leases should be gone by now. */
  async close(): Promise<void> {
    if (!this.#mayOwnQueues || this.#engine.leaving) return;
    await this.#engine.command((edit) => queues.deleteExclusiveQueues(edit, this.#caller));
  }

  #seen<T>(queue: string, counts: T, hidden: T): T {
    return this.rights.maySee(rules.queue(queue)) ? counts : hidden;
  }

  /** The rule is applied within the step, so that no command slips in behind the change that forbids it. */
  #run<A, T>(
    command: (edit: Edit, caller: Caller, argument: A) => T,
    argument: A,
    rule: (rights: Rights, argument: A) => void,
  ): Promise<T> {
    return this.#engine.command((edit) => {
      rule(this.rights, argument);
      return command(edit, this.#caller, argument);
    });
  }
}

function toConfigure(resource: Resource): (rights: Rights) => void {
  return (rights) => rights.require('configure', resource);
}
