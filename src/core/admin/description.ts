/* A vhost's topology and counts, as far as one caller may see them. */
import type { Counts } from '../../store/store.ts';
import type { Resource, Rights } from '../access/rights.ts';
import type { Totals } from '../control/types.ts';
import { NONE_PENDING } from '../message/entry.ts';
import { tagsOf } from '../topics/group-commands.ts';
import type { GroupSettings } from '../topics/types.ts';
import type {
  BindingDefinition,
  ConsumerDefinition,
  ExchangeDefinition,
  QueueDefinition,
} from '../topology/definitions.ts';
import type { ExchangeRules } from '../topology/exchange-rules.ts';
import type { Policy, PolicyRecord } from '../topology/policy.ts';
import type { QueueRules } from '../topology/queue-rules.ts';
import { type GroupRecord, isGroup, type TopicRecord } from '../topology/topic-rules.ts';
import type { Exchange, Queue, Topology } from '../topology/topology.ts';
import { type ReleaseRule, releaseRuleOf } from '../topology/vhost-rules.ts';

export interface PolicyDescription extends PolicyRecord {
  readonly name: string;
}

/** The pending messages and `release` are those of its own lane. */
interface Described extends Pick<Totals, 'scheduled' | 'held' | 'parked'> {
  readonly policy: PolicyDescription | undefined;
  readonly release: ReleaseRule | undefined;
}

export interface ExchangeDescription extends Described {
  readonly definition: ExchangeDefinition;
  /** Its type, its arguments and its policy, merged. */
  readonly rules: ExchangeRules;
  readonly topic: TopicRecord | undefined;
}

export interface QueueDescription extends Described, Totals {
  readonly definition: QueueDefinition;
  /** Its arguments and its policy, merged. */
  readonly rules: QueueRules;
  readonly group: (GroupRecord & GroupSettings) | undefined;
  /** Of every node, oldest first. */
  readonly consumers: readonly ConsumerDefinition[];
}

export interface Description {
  /** By name, with the built-in ones. */
  readonly exchanges: ExchangeDescription[];
  readonly queues: QueueDescription[];
  /** Those whose two ends may both be seen. The default exchange has none. */
  readonly bindings: BindingDefinition[];
}

export const byName = (a: { name: string }, b: { name: string }): number => (a.name < b.name ? -1 : 1);

export function describePolicy({ name, pattern, applyTo, priority, definition }: Policy): PolicyDescription {
  return { name, pattern, applyTo, priority, definition };
}

export function describeVhost(topology: Topology, counts: Counts, rights: Rights, only?: Resource): Description {
  const vhost = topology.vhost(rights.vhost);
  const visible = <T extends Exchange | Queue>(all: Map<string, T>): T[] =>
    (only ? [all.get(only.name)] : [...all.values()])
      .filter((one): one is T => one !== undefined && (!only || one.kind === only.kind) && rights.maySee(one))
      .sort(byName);
  const [exchanges, queues] = [visible(vhost.exchanges), visible(vhost.queues)];
  const common = ({ lane, policy }: Exchange | Queue): Described => ({
    policy: policy && describePolicy(policy),
    release: releaseRuleOf(topology.registry, vhost.name, lane),
    ...(counts.lanes.get(lane) ?? NONE_PENDING),
  });
  const bindings = new Set([
    ...exchanges.flatMap((exchange) => [...exchange.bindings.values()]),
    ...[...exchanges, ...queues].flatMap(({ inbound }) => [...inbound]),
  ]);
  return {
    exchanges: exchanges.map((one) => ({
      ...common(one),
      definition: one.definition,
      rules: one.rules,
      topic: one.topic,
    })),
    queues: queues.map((one) => ({
      ...common(one),
      ...(counts.queues.get(one.id) ?? { ready: 0, leased: 0 }),
      definition: one.definition,
      rules: one.rules,
      group: isGroup(one) ? { ...one.group, tags: tagsOf(one) } : undefined,
      consumers: Array.from(one.consumers.values(), (consumer) => consumerFor(rights, consumer)),
    })),
    bindings: [...bindings]
      .filter(({ source, destination }) => rights.maySee(source) && rights.maySee(destination))
      .map(({ definition }) => definition),
  };
}

/** Who else is connected, and from where, is for the monitoring role. */
function consumerFor(rights: Rights, consumer: ConsumerDefinition): ConsumerDefinition {
  if (consumer.user === rights.user || rights.hasRole('monitoring')) return consumer;
  return { ...consumer, user: undefined, connection: undefined, channel: undefined };
}
