import type { Topology } from '../topology/topology.ts';
import { wantGroup } from './groups.ts';
import { wantKey } from './publishing.ts';
import type { MessageRequest, Settlement } from './requests.ts';
import { STEP, type Wants } from './step.ts';

/** Adds what a request is known to need. What is missed here costs the step another attempt, and nothing worse. */
export function foresee(request: MessageRequest, wants: Wants, topology: Topology): void {
  switch (request.kind) {
    case 'publish':
      wantKey(wants, request.rights.vhost, request.content);
      break;
    case 'settle':
      foreseeSettlement(request, wants);
      break;
    case 'transaction':
      for (const { rights, content } of request.publishes) wantKey(wants, rights.vhost, content);
      for (const settlement of request.settlements) foreseeSettlement(settlement, wants);
      break;
    case 'get': {
      const queue = topology.vhost(request.caller.vhost).queues.get(request.queue);
      if (queue) wants.addHeads(queue.id, { count: request.max, bytes: STEP.heads.bytes });
      break;
    }
    case 'operation':
      request.operation.prepare(wants, topology);
  }
}

function foreseeSettlement({ lease: { entry }, verdict }: Settlement, wants: Wants): void {
  if (verdict !== 'ack') wants.contents.set(entry.ref.address, entry.ref);
  wantGroup(wants, entry);
}
