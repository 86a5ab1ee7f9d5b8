import type { QueueId } from '../message/entry.ts';
import type { QueueRules } from '../topology/queue-rules.ts';
import type { Applied, Topology } from '../topology/topology.ts';

/** Notices when a policy leaves a queue with less room than it had. */
export class LengthLimits {
  readonly #known = new Map<QueueId, QueueRules>();

  lowered({ queues }: Topology, applied: readonly Applied[]): QueueId[] {
    const lowered: QueueId[] = [];
    for (const { definition } of applied) {
      if (definition.kind !== 'queue') continue;
      const { id } = definition;
      const [before, rules] = [this.#known.get(id), queues.get(id)?.rules];
      if (rules) this.#known.set(id, rules);
      else this.#known.delete(id);
      if (!before || !rules) continue;
      const isLower = rules.lengthMax < before.lengthMax || rules.bodyBytesMax < before.bodyBytesMax;
      if (isLower || rules.overflow !== before.overflow) lowered.push(id);
    }
    return lowered;
  }
}
