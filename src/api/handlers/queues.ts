import type { Totals } from '../../core/control/types.ts';
import type { Session } from '../../core/session.ts';
import { describe } from '../../core/topology/arguments.ts';
import type { QueueDefinition } from '../../core/topology/definitions.ts';
import { jsonOf, tableOf } from '../headers.ts';
import { PROPERTIES_BYTES_MAX } from '../limits.ts';
import { problem } from '../problem.ts';
import { timestampOf } from '../times.ts';
import type * as T from '../types.ts';
import type { Handlers } from './request.ts';

export const queues = {
  listQueues: async ({ session }) => ({ queues: (await session.control.overview()).queues.map(infoOf).sort(byName) }),
  getQueue: ({ session, name }) => find(session, name),
  async declareQueue({ session, name, input: { durable = true, arguments: given = {} } }) {
    const table = tableOf(given, 'arguments');
    if (table.bytes.length > PROPERTIES_BYTES_MAX) {
      const complaint = `take ${table.bytes.length} bytes, and the limit is ${PROPERTIES_BYTES_MAX}`;
      throw problem('limit-exceeded', complaint, { field: 'arguments' });
    }
    await session.declareQueue({
      name,
      serverNamed: false,
      durable,
      exclusive: false,
      autoDelete: false,
      arguments: table,
    });
    return find(session, name);
  },
  deleteQueue: async ({ session, name }) => void (await session.deleteQueue({ name, ifUnused: false, ifEmpty: false })),
  purgeQueue: async ({ session, name }) => ({ count: await session.purgeQueue(name) }),

  async stats({ session }) {
    const { now, totals, queues } = await session.control.overview();
    const consumers = queues.reduce((sum, queue) => sum + queue.consumers, 0);
    return { ...countsOf(totals), queues: queues.length, consumers, now: timestampOf(now) };
  },
  async listLanes({ session }) {
    const { lanes } = await session.control.overview();
    return {
      lanes: lanes.map(({ kind, name, scheduled, parked }) => ({ kind, name, scheduled, parked })).sort(byName),
    };
  },
  listVhosts: async ({ broker }) => ({ vhosts: [...broker.vhosts] }),
} satisfies Partial<Handlers>;

async function find(session: Session, name: string): Promise<T.QueueInfo> {
  const queue = (await session.control.overview()).queues.find(({ definition }) => definition.name === name);
  if (!queue) throw problem('not-found', `no ${describe('queue', { vhost: session.vhost, name })}`);
  return infoOf(queue);
}

function infoOf(queue: Totals & { definition: QueueDefinition; consumers: number }): T.QueueInfo {
  const { name, durable, autoDelete, owner, arguments: table } = queue.definition;
  const exclusive = owner !== undefined;
  return {
    name,
    durable,
    exclusive,
    autoDelete,
    arguments: jsonOf(table),
    consumers: queue.consumers,
    ...countsOf(queue),
  };
}

function countsOf({ scheduled, ready, leased, parked }: Totals): T.Counts {
  return { scheduled, ready, leased, parked };
}

function byName(a: { name: string }, b: { name: string }): number {
  return Number(a.name > b.name) - Number(a.name < b.name);
}
