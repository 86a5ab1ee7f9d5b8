/* What the stores hold, by vhost. All nodes of a store report the same. */
import { laneOf } from '../core/topology/lane.ts';
import { TOPICS } from '../core/topology/topic-rules.ts';
import type { Topology } from '../core/topology/topology.ts';
import { releaseRuleOf } from '../core/topology/vhost-rules.ts';
import type { Counts } from '../store/store.ts';
import { type Family, gauge, type Sample } from './format.ts';

export const VHOST_LABELS_MAX = 100;
/** The label that all further vhosts share. No vhost has this name. */
export const OTHER_VHOSTS = '';

export interface Holdings {
  readonly vhosts: readonly string[];
  readonly topology: Topology;
  readonly counts: Counts;
}

class Row {
  readonly messages = { scheduled: 0, held: 0, ready: 0, leased: 0, parked: 0 };
  readonly overdueSeconds = { free: 0, limited: 0, paused: 0 };
  retained = 0;
  queues = 0;
  consumers = 0;
}

export function backlogFamilies(stores: readonly Holdings[], now: number): Family[] {
  const vhosts = stores.flatMap((store) => store.vhosts).sort();
  const rows = new Map(vhosts.slice(0, VHOST_LABELS_MAX).map((vhost) => [vhost, new Row()]));
  const others = new Row();
  if (vhosts.length > VHOST_LABELS_MAX) rows.set(OTHER_VHOSTS, others);
  for (const store of stores) add(store, (vhost) => rows.get(vhost) ?? others, now);

  const each = (pick: (row: Row) => number): Sample[] =>
    Array.from(rows, ([vhost, row]) => ({ labels: { vhost }, value: pick(row) }));
  const eachBy = (label: string, pick: (row: Row) => Record<string, number>): Sample[] =>
    [...rows].flatMap(([vhost, row]) =>
      Object.entries(pick(row)).map(([key, value]) => ({ labels: { vhost, [label]: key }, value })),
    );
  const messages = eachBy('state', (row) => row.messages);
  const overdue = eachBy('release', (row) => row.overdueSeconds);
  const retained = each((row) => row.retained);
  const queues = each((row) => row.queues);
  const consumers = each((row) => row.consumers);
  return [
    gauge('tarry_messages', 'Messages in the store.', messages),
    gauge('tarry_retained_messages', 'Messages that topics keep for later consumer groups.', retained),
    gauge('tarry_oldest_overdue_seconds', 'How long the oldest message that is due has waited for release.', overdue),
    gauge('tarry_queues', 'Queues.', queues),
    gauge('tarry_consumers', 'AMQP and RocketMQ consumers, on all nodes.', consumers),
  ];
}

function add({ topology, counts }: Holdings, rowOf: (vhost: string) => Row, now: number): void {
  for (const [id, { scheduled, held, parked }] of counts.lanes) {
    const { vhost } = laneOf(id);
    const { messages, overdueSeconds } = rowOf(vhost);
    messages.scheduled += scheduled;
    messages.held += held;
    messages.parked += parked;
    const firstDueAt = counts.firstDueAt.get(id);
    if (firstDueAt === undefined) continue;
    const rule = releaseRuleOf(topology.registry, vhost, id);
    const release = rule?.paused ? 'paused' : rule?.perSecond === undefined ? 'free' : 'limited';
    overdueSeconds[release] = Math.max(overdueSeconds[release], Math.floor(now - firstDueAt) / 1000);
  }
  for (const { vhost, value } of topology.registry.all(TOPICS))
    rowOf(vhost).retained += counts.queues.get(value.retainedIn)?.ready ?? 0;
  for (const queue of topology.queues.values()) {
    const row = rowOf(queue.vhost.name);
    const { ready = 0, leased = 0 } = counts.queues.get(queue.id) ?? {};
    row.messages.ready += ready;
    row.messages.leased += leased;
    row.queues++;
    row.consumers += queue.consumers.size;
  }
}
