/* A node's copy of the stored definitions, linked and indexed for routing. */
import type { StoredTopology } from '../../store/store.ts';
import { invariant } from '../errors.ts';
import type { LaneId, QueueId } from '../message/entry.ts';
import { CANCEL_EXCHANGE } from '../message/labels.ts';
import { Table } from '../message/table.ts';
import { type Matcher, newMatcher } from '../routing/matchers.ts';
import {
  type BindingDefinition,
  type ConsumerDefinition,
  type Definition,
  decodeDefinition,
  type ExchangeDefinition,
  keyOf,
  type QueueDefinition,
} from './definitions.ts';
import { type ExchangeRules, exchangeRulesOf } from './exchange-rules.ts';
import { laneId } from './lane.ts';
import { POLICIES, type Policy, policiesIn, policyFor, successionOf } from './policy.ts';
import { lengthToMatch } from './policy-budget.ts';
import { type QueueRules, queueRulesOf } from './queue-rules.ts';
import { type Registration, Registry } from './registry.ts';
import { asGroupRules, CONSUMER_GROUPS, type GroupRecord, TOPICS, type Topic } from './topic-rules.ts';

export interface Vhost {
  readonly name: string;
  readonly exchanges: Map<string, Exchange>;
  readonly queues: Map<string, Queue>;
  /** In order of precedence. */
  policies: readonly Policy[];
  /** Of its queues and exchanges, which is what policies are matched against. */
  nameBytes: number;
}

interface Destination {
  readonly vhost: Vhost;
  readonly name: string;
  readonly lane: LaneId;
  readonly inbound: Set<Binding>;
  /** This and the rules are replaced between steps, when policies change. */
  policy: Policy | undefined;
}

export interface Exchange extends Destination {
  readonly kind: 'exchange';
  readonly definition: ExchangeDefinition;
  rules: ExchangeRules;
  /** Those of which it is the source, by key. */
  readonly bindings: Map<string, Binding>;
  readonly matcher: Matcher<Binding>;
  /** Set while it is a topic. */
  topic: Topic | undefined;
}

export interface Queue extends Destination {
  readonly kind: 'queue';
  readonly id: QueueId;
  readonly definition: QueueDefinition;
  rules: QueueRules;
  /** Set while it is a consumer group's. */
  group: GroupRecord | undefined;
  /** Of every node, oldest first. */
  readonly consumers: Map<string, ConsumerDefinition>;
}

export interface Binding {
  readonly definition: BindingDefinition;
  readonly source: Exchange;
  readonly destination: Exchange | Queue;
  readonly routingKey: string;
  readonly arguments: Table;
}

/** A queue or an exchange whose policy or consumer group has changed is listed as if it had been put. */
export interface Applied {
  readonly definition: Definition;
  readonly exists: boolean;
}

const BUILT_IN = {
  '': 'direct',
  'amq.direct': 'direct',
  'amq.fanout': 'fanout',
  'amq.topic': 'topic',
  'amq.headers': 'headers',
  'amq.match': 'headers',
  [CANCEL_EXCHANGE]: 'direct',
};

export class Topology {
  version = 0;
  readonly vhosts = new Map<string, Vhost>();
  readonly queues = new Map<QueueId, Queue>();
  readonly registry = new Registry();
  readonly #stored = new Map<string, { readonly text: string; readonly definition: Definition }>();

  /** Brings it up to the store's version. Returns what changed. */
  catchUp({ version, definitions }: StoredTopology): Applied[] {
    if (version === this.version) return [];
    const changes = new Map<string, string | undefined>();
    for (const key of this.#stored.keys()) if (!definitions.has(key)) changes.set(key, undefined);
    for (const [key, text] of definitions) if (this.#stored.get(key)?.text !== text) changes.set(key, text);
    // A binding may read the same although one of its ends has been deleted and declared again.
    for (const key of [...changes.keys()]) {
      for (const { definition } of this.#bindingsOf(this.#stored.get(key)?.definition)) {
        changes.set(keyOf(definition), definitions.get(keyOf(definition)));
      }
    }
    return this.apply(changes, version);
  }

  apply(changes: ReadonlyMap<string, string | undefined>, version: number): Applied[] {
    const [dropped, put]: [Definition[], Definition[]] = [[], []];
    for (const [key, text] of changes) {
      const before = this.#stored.get(key)?.definition;
      const after = text === undefined ? undefined : { text, definition: decodeDefinition(text) };
      // A consumer that changes keeps its place among the others.
      if (before && !(after && before.kind === 'consumer')) dropped.push(before);
      if (after) put.push(after.definition);
      if (after) this.#stored.set(key, after);
      else this.#stored.delete(key);
    }
    // Bindings and consumers refer to the others, and consumers keep the order in which they came.
    const turn = (d: Definition): number => (d.kind === 'consumer' ? 2 + d.since : Number(d.kind === 'binding'));
    for (const definition of dropped.sort((a, b) => turn(b) - turn(a))) this.#drop(definition);
    for (const definition of put.sort((a, b) => turn(a) - turn(b))) this.#put(definition);
    const ofPolicies = [...dropped, ...put].filter((d) => d.kind === 'registration' && d.register === POLICIES.name);
    const vhosts = new Set(ofPolicies.map((definition) => (definition as Registration).vhost));
    const governed = [...vhosts].flatMap((name) => this.#applyPolicies(this.vhost(name)));
    governed.push(...this.#linkTopics([...dropped, ...put]));
    this.version = version;
    return [
      ...dropped.map((definition) => ({ definition, exists: false })),
      ...Array.from(new Set([...put, ...governed]), (definition) => ({ definition, exists: true })),
    ];
  }

  /** Every vhost starts with the built-in exchanges. Which vhosts may be opened is decided at login. */
  vhost(name: string): Vhost {
    let vhost = this.vhosts.get(name);
    if (!vhost) {
      vhost = { name, exchanges: new Map(), queues: new Map(), policies: [], nameBytes: 0 };
      this.vhosts.set(name, vhost);
      const flags = { durable: true, autoDelete: false, internal: false, arguments: Table.EMPTY };
      for (const [exchange, type] of Object.entries(BUILT_IN)) {
        this.#put({ kind: 'exchange', vhost: name, name: exchange, type, ...flags });
      }
    }
    return vhost;
  }

  /** Returns those whose policy is no longer what it was. */
  #applyPolicies(vhost: Vhost): Definition[] {
    const before = vhost.policies;
    vhost.policies = policiesIn(this.registry, vhost.name);
    const successor = successionOf(before, vhost.policies);
    return [...vhost.exchanges.values(), ...vhost.queues.values()].flatMap((governed) => {
      const policy = successor(governed);
      if (policy === governed.policy) return [];
      governed.policy = policy;
      if (governed.kind === 'queue') governed.rules = rulesOf(governed);
      else governed.rules = exchangeRulesOf(governed.definition, policy);
      return [governed.definition];
    });
  }

  /** Brings exchanges and queues into line with the two registers. Returns the queues that have changed. */
  #linkTopics(changed: readonly Definition[]): Definition[] {
    return changed.flatMap((definition) => {
      if (definition.kind === 'consumer' || definition.kind === 'binding') return [];
      const { name } = definition;
      const what = definition.kind === 'registration' ? definition.register : definition.kind;
      const vhost = this.vhosts.get(definition.vhost);
      const exchange = what === 'exchange' || what === TOPICS.name ? vhost?.exchanges.get(name) : undefined;
      if (exchange) {
        const record = this.registry.get(TOPICS, definition.vhost, name);
        exchange.topic = record && { ...record, name };
      }
      const queue = what === 'queue' || what === CONSUMER_GROUPS.name ? vhost?.queues.get(name) : undefined;
      const group = queue && this.registry.get(CONSUMER_GROUPS, definition.vhost, name);
      if (!queue || group === queue.group) return [];
      queue.group = group;
      queue.rules = rulesOf(queue);
      return [queue.definition];
    });
  }

  #bindingsOf(definition: Definition | undefined): Binding[] {
    if (definition?.kind === 'queue') return [...(this.queues.get(definition.id)?.inbound ?? [])];
    const exchange =
      definition?.kind === 'exchange' ? this.vhost(definition.vhost).exchanges.get(definition.name) : undefined;
    return exchange ? [...exchange.inbound, ...exchange.bindings.values()] : [];
  }

  #put(definition: Definition): void {
    if (definition.kind === 'consumer') {
      this.queues.get(definition.queue)?.consumers.set(definition.id, definition);
      return;
    }
    if (definition.kind === 'registration') {
      this.registry.put(definition);
      return;
    }
    const vhost = this.vhost(definition.vhost);
    if (definition.kind === 'binding') {
      link(vhost, definition);
      return;
    }
    vhost.nameBytes += lengthToMatch(definition.name);
    const policy = policyFor(vhost.policies, definition);
    const common = { vhost, name: definition.name, lane: laneId(definition), inbound: new Set<Binding>(), policy };
    if (definition.kind === 'exchange') {
      const rules = exchangeRulesOf(definition, policy);
      const matcher = newMatcher<Binding>(rules.match);
      vhost.exchanges.set(definition.name, {
        kind: 'exchange',
        ...common,
        definition,
        rules,
        bindings: new Map(),
        matcher,
        topic: undefined,
      });
    } else {
      const rules = queueRulesOf(definition, policy?.settings);
      const { id } = definition;
      const queue: Queue = { kind: 'queue', ...common, id, definition, rules, group: undefined, consumers: new Map() };
      vhost.queues.set(queue.name, queue);
      this.queues.set(queue.id, queue);
    }
  }

  #drop(definition: Definition): void {
    if (definition.kind === 'queue' || definition.kind === 'exchange')
      this.vhost(definition.vhost).nameBytes -= lengthToMatch(definition.name);
    switch (definition.kind) {
      case 'consumer':
        this.queues.get(definition.queue)?.consumers.delete(definition.id);
        break;
      case 'registration':
        this.registry.drop(definition);
        break;
      case 'binding':
        unlink(this.vhost(definition.vhost), definition);
        break;
      case 'exchange':
        this.vhost(definition.vhost).exchanges.delete(definition.name);
        break;
      case 'queue':
        this.vhost(definition.vhost).queues.delete(definition.name);
        this.queues.delete(definition.id);
    }
  }
}

function rulesOf({ definition, policy, group }: Queue): QueueRules {
  const rules = queueRulesOf(definition, policy?.settings);
  return group ? asGroupRules(rules, definition.name) : rules;
}

function link(vhost: Vhost, definition: BindingDefinition): void {
  const source = vhost.exchanges.get(definition.source);
  const destination = (definition.destinationKind === 'queue' ? vhost.queues : vhost.exchanges).get(
    definition.destination,
  );
  invariant(source && destination, 'a binding has both of its ends');
  const binding = {
    definition,
    source,
    destination,
    routingKey: definition.routingKey,
    arguments: definition.arguments,
  };
  source.bindings.set(keyOf(definition), binding);
  source.matcher.add(binding);
  destination.inbound.add(binding);
}

function unlink(vhost: Vhost, definition: BindingDefinition): void {
  const key = keyOf(definition);
  const binding = vhost.exchanges.get(definition.source)?.bindings.get(key);
  invariant(binding, 'a binding exists until it is dropped');
  binding.source.bindings.delete(key);
  binding.source.matcher.remove(binding);
  binding.destination.inbound.delete(binding);
}
