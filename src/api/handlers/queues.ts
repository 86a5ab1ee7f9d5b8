import { byName, type QueueDescription } from '../../core/admin/description.ts';
import type { Totals } from '../../core/control/types.ts';
import type { Table } from '../../core/message/table.ts';
import type { Session } from '../../core/session.ts';
import { describe } from '../../core/topology/arguments.ts';
import { delaysFailures } from '../../core/topology/retry-rules.ts';
import { defined } from '../fields.ts';
import { jsonOf, tableOf } from '../headers.ts';
import { PEEK_DEFAULT, PROPERTIES_BYTES_MAX } from '../limits.ts';
import { problem } from '../problem.ts';
import { timestampOf } from '../times.ts';
import type * as T from '../types.ts';
import { peekedView } from '../views.ts';
import type { Handlers } from './request.ts';

const NO_COUNTS = { consumers: 0, scheduled: 0, held: 0, ready: 0, leased: 0, parked: 0 };

export const queues = {
  listQueues: async ({ session }) => ({ queues: (await session.admin.describe()).queues.map(queueInfoOf) }),
  async getQueue({ session, name }) {
    const queue = await find(session, name);
    if (!queue) throw problem('not-found', `no ${describe('queue', { vhost: session.vhost, name })}`);
    return queue;
  },
  async declareQueue({ session, name, input }) {
    const table = argumentsOf(input);
    const kind = { name, durable: input.durable ?? true, exclusive: false, autoDelete: false };
    await session.declareQueue({ ...kind, serverNamed: false, arguments: table });
    // One may be allowed to declare a queue, and not to see what is in it.
    return (await find(session, name)) ?? { ...kind, arguments: jsonOf(table), delaysRetries: false, ...NO_COUNTS };
  },
  deleteQueue: async ({ session, name }) => void (await session.deleteQueue({ name, ifUnused: false, ifEmpty: false })),
  purgeQueue: async ({ session, name }) => ({ count: await session.purgeQueue(name) }),
  async peek({ session, name, input }) {
    const heads = await session.control.peek(name, input.limit ?? PEEK_DEFAULT);
    return { messages: heads.map((head) => peekedView(head, name, session, input)) };
  },

  async stats({ session }) {
    const { now, totals, queues } = await session.control.overview();
    const consumers = queues.reduce((sum, queue) => sum + queue.consumers, 0);
    return { ...countsOf(totals), queues: queues.length, consumers, now: timestampOf(now) };
  },
  async listLanes({ session: { control, rights } }) {
    const { lanes } = await control.overview();
    return {
      lanes: lanes.sort(byName).map((lane) => {
        const { kind, name, scheduled, held, parked, parkedByReason } = lane;
        rights.requireStepsLeft();
        const [mayRead, mayChange] = [rights.may('read', lane), rights.maySchedule(lane)];
        return { kind, name, scheduled, held, parked, parkedByReason, mayRead, mayChange };
      }),
    };
  },
} satisfies Partial<Handlers>;

export function argumentsOf({ arguments: given = {} }: { arguments?: T.Headers }): Table {
  const table = tableOf(given, 'arguments');
  if (table.bytes.length <= PROPERTIES_BYTES_MAX) return table;
  const complaint = `take ${table.bytes.length} bytes, and the limit is ${PROPERTIES_BYTES_MAX}`;
  throw problem('limit-exceeded', complaint, { field: 'arguments' });
}

async function find({ admin }: Session, name: string): Promise<T.QueueInfo | undefined> {
  return (await admin.describe({ kind: 'queue', name })).queues.map(queueInfoOf)[0];
}

export function queueInfoOf(queue: QueueDescription): T.QueueInfo {
  const { name, durable, autoDelete, owner, arguments: table } = queue.definition;
  const exclusive = owner !== undefined;
  return defined({
    name,
    durable,
    exclusive,
    autoDelete,
    arguments: jsonOf(table),
    policy: queue.policy?.name,
    consumerGroup: queue.group && { topic: queue.group.topic, name: queue.group.name },
    delaysRetries: queue.group !== undefined || delaysFailures(queue.rules.retry),
    consumers: queue.consumers.length,
    ...countsOf(queue),
  });
}

function countsOf({ scheduled, held, ready, leased, parked }: Totals): T.Counts {
  return { scheduled, held, ready, leased, parked };
}
