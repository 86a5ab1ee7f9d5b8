import type { Rights } from '../access/rights.ts';
import type { Attempt } from '../engine/step.ts';
import { Refusal } from '../errors.ts';
import { FRONT_QUEUE } from '../message/labels.ts';
import { describe } from './arguments.ts';
import { type Definition, encodeDefinition, keyOf, type Owner } from './definitions.ts';
import { forgetUse } from './queue-use.ts';
import { CONSUMER_GROUPS, groupsIn, TOPICS } from './topic-rules.ts';
import type { Binding, Exchange, Queue, Topology, Vhost } from './topology.ts';

/** Who asks, and in which vhost. */
export interface Caller {
  readonly vhost: string;
  readonly owner: Owner;
  readonly rights: Rights;
}

/** The changes that one command would make to the topology, which stays as it is until they are accepted. */
export class Edit {
  readonly topology: Topology;
  readonly attempt: Attempt;
  readonly #dropped = new Set<Binding | Exchange | Queue>();
  readonly #bindingsDropped = new Map<Exchange, number>();
  /** Of the one vhost in which a command may delete topics. */
  #groups: ReadonlyMap<string, readonly Queue[]> | undefined;

  constructor(topology: Topology, attempt: Attempt) {
    this.topology = topology;
    this.attempt = attempt;
  }

  put(definition: Definition): void {
    this.attempt.changes.topology.set(keyOf(definition), encodeDefinition(definition));
  }

  drop(definition: Definition): void {
    this.attempt.changes.topology.set(keyOf(definition), undefined);
  }

  dropBinding(binding: Binding): void {
    if (!this.#first(binding)) return;
    this.drop(binding.definition);
    this.#bindingsDropped.set(binding.source, (this.#bindingsDropped.get(binding.source) ?? 0) + 1);
  }

  dropExchange(exchange: Exchange): void {
    if (!this.#first(exchange)) return;
    for (const binding of [...exchange.bindings.values(), ...exchange.inbound]) this.dropBinding(binding);
    this.drop(exchange.definition);
    const { topic, vhost, name } = exchange;
    if (!topic) return;
    this.drop(TOPICS.entry(vhost.name, name, topic));
    this.attempt.changes.purged.push(topic.retainedIn);
    // Their queues stay, as those of any exchange do.
    this.#groups ??= groupsIn(vhost);
    for (const queue of this.#groups.get(name) ?? []) this.#dropGroup(queue);
  }

  dropQueue(queue: Queue): void {
    if (!this.#first(queue)) return;
    for (const binding of queue.inbound) this.dropBinding(binding);
    for (const consumer of queue.consumers.values()) this.drop(consumer);
    this.drop(queue.definition);
    this.attempt.changes.purged.push(queue.id);
    forgetUse(this.attempt, queue);
    this.#dropGroup(queue);
  }

  /** If it is a consumer group's queue that is being filled. */
  endFilling({ vhost, name, group }: Queue): void {
    if (group?.fillsBelow !== undefined)
      this.put(CONSUMER_GROUPS.entry(vhost.name, name, { ...group, fillsBelow: undefined }));
  }

  /** Drops the auto-delete exchanges that this edit has left with no binding, and those that they leave so. */
  dropUnbound(): void {
    for (let before = -1; before !== this.#dropped.size; ) {
      before = this.#dropped.size;
      for (const [exchange, count] of this.#bindingsDropped) {
        if (exchange.definition.autoDelete && count === exchange.bindings.size) this.dropExchange(exchange);
      }
    }
  }

  #dropGroup({ vhost, name, group }: Queue): void {
    if (group) this.drop(CONSUMER_GROUPS.entry(vhost.name, name, group));
  }

  #first(thing: Binding | Exchange | Queue): boolean {
    return !this.#dropped.has(thing) && Boolean(this.#dropped.add(thing));
  }
}

export function requireExchange(vhost: Vhost, name: string): Exchange {
  const exchange = vhost.exchanges.get(name);
  if (!exchange) throw new Refusal('not-found', `no ${describe('exchange', { vhost: vhost.name, name })}`);
  return exchange;
}

export function requireQueue(topology: Topology, caller: Caller, name: string): Queue {
  const queue = findQueue(topology, caller, name);
  if (!queue) throw new Refusal('not-found', `no ${describe('queue', { vhost: caller.vhost, name })}`);
  return queue;
}

/** Refuses a queue that is exclusive to someone else. */
export function findQueue(topology: Topology, caller: Caller, name: string): Queue | undefined {
  const queue = topology.vhost(caller.vhost).queues.get(name);
  if (queue && !mayUse(queue, caller)) {
    throw new Refusal(
      'locked',
      `cannot obtain exclusive access to locked ${describe('queue', queue.definition)}: it belongs to another connection`,
    );
  }
  return queue;
}

export function mayUse(queue: Queue, caller: Caller): boolean {
  return !queue.definition.owner || isOwnedBy(queue, caller.owner);
}

export function isOwnedBy({ definition: { owner } }: Queue, { node, session }: Owner): boolean {
  return owner?.node === node && owner.session === session;
}

const reservedPrefixOf = (name: string): string | undefined => ['amq.', 'tarry.'].find((it) => name.startsWith(it));

export const isReservedName = (name: string): boolean => reservedPrefixOf(name) !== undefined;

/** What is in it goes upstream under Tarry's own login, so there is no way in but the front. */
export function refuseFrontQueue(name: string): void {
  if (name === FRONT_QUEUE)
    throw new Refusal('access-refused', `queue '${name}' takes only what was scheduled through the front`);
}

export function refuseReservedName(kind: 'queue' | 'exchange', name: string): void {
  const prefix = reservedPrefixOf(name);
  if (prefix) throw new Refusal('access-refused', `${kind} name '${name}' starts with the reserved prefix '${prefix}'`);
}
