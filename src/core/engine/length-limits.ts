import type { QueueId } from '../message/entry.ts';
import type { QueueRules } from '../topology/queue-rules.ts';
import type { Applied, Topology } from '../topology/topology.ts';

/** Notices when a policy leaves a queue with less room than it had. */
export class LengthLimits {
  readonly #known = new Map<QueueId, QueueRules>();

  lowered({ queues }: Topology, applied: readonly Applied[]): QueueId[] {
    for (const { definition } of applied) {
      if (definition.kind !== 'queue') continue;
      const rules = queues.get(definition.id)?.rules;
      if (rules) this.#known.set(definition.id, rules);
      else this.#known.delete(definition.id);
    }
    if (!applied.some(({ definition }) => definition.kind === 'registration')) return [];
    const lowered: QueueId[] = [];
    for (const { id, rules } of queues.values()) {
      const { lengthMax, bodyBytesMax, overflow } = this.#known.get(id) ?? rules;
      if (rules.lengthMax < lengthMax || rules.bodyBytesMax < bodyBytesMax || rules.overflow !== overflow) lowered.push(id);
      this.#known.set(id, rules);
    }
    return lowered;
  }
}
