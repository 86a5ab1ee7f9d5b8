import type { Operation } from '../engine/requests.ts';
import { STEP } from '../engine/step.ts';
import type { Loaded, Ready } from '../message/entry.ts';
import { type Caller, requireQueue } from '../topology/edit.ts';

/** The first ready messages. They are claimed for the step and left where they are, so it is no use of the queue. */
export function peek(caller: Caller, name: string, limit: number): Operation<Loaded<Ready>[]> {
  const resource = { kind: 'queue', name } as const;
  return {
    // All of a step's, so that peeks do not crowd the consumers out of its budget for heads.
    bytes: STEP.requestBytes,
    prepare(wants, topology): void {
      const queue = topology.vhost(caller.vhost).queues.get(name);
      if (queue && caller.rights.may('read', resource)) wants.addHeads(queue.id, { ...STEP.heads, count: limit });
    },
    decide({ attempt, topology }) {
      caller.rights.require('read', resource);
      const { id } = requireQueue(topology, caller, name);
      // The queue may be one that another node has only just declared.
      attempt.wantHeads(id, limit);
      const { heads } = attempt.queue(id);
      const shown = heads.filter(({ entry }) => entry.expiresAt > attempt.now).slice(0, limit);
      return () => shown;
    },
  };
}
