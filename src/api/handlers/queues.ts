import { byName, type QueueDescription } from '../../core/admin/description.ts';
import type { Totals } from '../../core/control/types.ts';
import type { Session } from '../../core/session.ts';
import { describe } from '../../core/topology/arguments.ts';
import { defined } from '../fields.ts';
import { jsonOf, tableOf } from '../headers.ts';
import { PROPERTIES_BYTES_MAX } from '../limits.ts';
import { problem } from '../problem.ts';
import { timestampOf } from '../times.ts';
import type * as T from '../types.ts';
import type { Handlers } from './request.ts';

const NO_COUNTS = { consumers: 0, scheduled: 0, ready: 0, leased: 0, parked: 0 };

export const queues = {
  listQueues: async ({ session }) => ({ queues: (await session.admin.describe()).queues.map(infoOf) }),
  async getQueue({ session, name }) {
    const queue = await find(session, name);
    if (!queue) throw problem('not-found', `no ${describe('queue', { vhost: session.vhost, name })}`);
    return queue;
  },
  async declareQueue({ session, name, input: { durable = true, arguments: given = {} } }) {
    const table = tableOf(given, 'arguments');
    if (table.bytes.length > PROPERTIES_BYTES_MAX) {
      const complaint = `take ${table.bytes.length} bytes, and the limit is ${PROPERTIES_BYTES_MAX}`;
      throw problem('limit-exceeded', complaint, { field: 'arguments' });
    }
    const kind = { name, durable, exclusive: false, autoDelete: false };
    await session.declareQueue({ ...kind, serverNamed: false, arguments: table });
    // One may be allowed to declare a queue, and not to see what is in it.
    return (await find(session, name)) ?? { ...kind, arguments: jsonOf(table), ...NO_COUNTS };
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
} satisfies Partial<Handlers>;

async function find({ admin }: Session, name: string): Promise<T.QueueInfo | undefined> {
  return (await admin.describe({ kind: 'queue', name })).queues.map(infoOf)[0];
}

function infoOf(queue: QueueDescription): T.QueueInfo {
  const { name, durable, autoDelete, owner, arguments: table } = queue.definition;
  const exclusive = owner !== undefined;
  return defined({
    name,
    durable,
    exclusive,
    autoDelete,
    arguments: jsonOf(table),
    policy: queue.policy?.name,
    consumers: queue.consumers.length,
    ...countsOf(queue),
  });
}

function countsOf({ scheduled, ready, leased, parked }: Totals): T.Counts {
  return { scheduled, ready, leased, parked };
}
