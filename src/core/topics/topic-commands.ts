import { exchange } from '../access/rules.ts';
import { Refusal } from '../errors.ts';
import { TTL_MS_MAX } from '../limits.ts';
import { Table } from '../message/table.ts';
import { quote } from '../time/typed.ts';
import { type Caller, type Edit, refuseReservedName } from '../topology/edit.ts';
import { declareExchange } from '../topology/exchange-commands.ts';
import { isTopic, retainedIdFor, TOPICS, type TopicExchange } from '../topology/topic-rules.ts';
import type { Vhost } from '../topology/topology.ts';
import { requireWhole } from '../topology/vhost-commands.ts';
import { checkTopicName } from './names.ts';
import { TOPIC_DEFAULTS, TOPIC_TYPES, TOPICS_MAX, type TopicChanges } from './types.ts';

const EXCHANGE = { type: 'topic', durable: true, autoDelete: false, internal: false, arguments: Table.EMPTY };

/** Returns whether it is new. */
export function putTopic(edit: Edit, caller: Caller, name: string, changes: TopicChanges): boolean {
  checkTopicName(name);
  caller.rights.require('configure', exchange(name));
  const { topology, attempt } = edit;
  const existing = topology.vhost(caller.vhost).exchanges.get(name);
  const before = existing?.topic;
  const { type = (before ?? TOPIC_DEFAULTS).type, retentionMs = (before ?? TOPIC_DEFAULTS).retentionMs } = changes;
  if (!TOPIC_TYPES.includes(type))
    throw new Refusal('invalid-argument', `a topic's type is one of ${TOPIC_TYPES.join(', ')}, not ${quote(type)}`);
  requireWhole("a topic's retention in milliseconds", retentionMs, 0, TTL_MS_MAX);
  if (before?.type === type && before.retentionMs === retentionMs) return false;

  if (!before) {
    refuseReservedName('exchange', name);
    if (topology.registry.inVhost(TOPICS, caller.vhost).size >= TOPICS_MAX)
      throw new Refusal('limit-exceeded', `vhost '${caller.vhost}' has its limit of ${TOPICS_MAX} topics: delete one`);
    declareExchange(edit, caller, { ...EXCHANGE, name, arguments: existing?.definition.arguments ?? Table.EMPTY });
  } else if (retentionMs === 0) attempt.changes.purged.push(before.retainedIn);
  const retainedIn = before?.retainedIn ?? retainedIdFor(topology.version + 1);
  edit.put(TOPICS.entry(caller.vhost, name, { type, retentionMs, retainedIn }));
  return !before;
}

export function requireTopic(vhost: Vhost, name: string): TopicExchange {
  const found = vhost.exchanges.get(name);
  if (!isTopic(found)) throw missing(vhost, name);
  return found;
}

export function missing(vhost: Vhost, name: string): Refusal {
  const remedy = vhost.exchanges.has(name) ? 'an exchange has that name, so make it a topic first' : 'create it first';
  return new Refusal('not-found', `no topic ${quote(name)} in vhost '${vhost.name}': ${remedy}`);
}
