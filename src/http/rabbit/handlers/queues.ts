import type { Description, QueueDescription } from '../../../core/admin/description.ts';
import { describe } from '../../../core/topology/arguments.ts';
import { type Call, found, gatherDescribed, type Handlers, put, sessionOf } from '../call.ts';
import { messageCounts, NODE_NAME, plainTable } from '../values.ts';
import { consumerViews } from './connections.ts';

export const queues = {
  'GET /api/queues': listQueues,
  'GET /api/queues/detailed': listQueues,
  'GET /api/queues/{vhost}': listQueues,
  'GET /api/queues/{vhost}/{queue}': async (call) =>
    (await describeQueue(call)).queues.map((queue) => ({
      ...queueView(queue),
      consumer_details: consumerViews(queue),
    }))[0],
  async 'PUT /api/queues/{vhost}/{queue}'(call) {
    const { body, names } = call;
    const session = sessionOf(call);
    const before = await session.admin.describe({ kind: 'queue', name: names.queue });
    await session.declareQueue({
      name: names.queue,
      serverNamed: false,
      durable: body.flag('durable', false),
      exclusive: false,
      autoDelete: body.flag('auto_delete', false),
      arguments: body.fields('arguments'),
    });
    return put({ created: before.queues.length === 0 });
  },
  async 'DELETE /api/queues/{vhost}/{queue}'(call) {
    const { query, names } = call;
    const session = sessionOf(call);
    if (session.rights.maySee({ kind: 'queue', name: names.queue })) await describeQueue(call);
    await session.deleteQueue({
      name: names.queue,
      ifUnused: query['if-unused'] === 'true',
      ifEmpty: query['if-empty'] === 'true',
    });
  },
  'DELETE /api/queues/{vhost}/{queue}/contents': async (call) =>
    void (await sessionOf(call).purgeQueue(call.names.queue)),
} satisfies Partial<Handlers>;

/** One that the caller may not see is not found. */
export async function describeQueue(call: Call<'vhost' | 'queue'>): Promise<Description> {
  const { vhost, queue: name } = call.names;
  const description = await sessionOf(call).admin.describe({ kind: 'queue', name });
  found(description.queues[0], describe('queue', { vhost, name }));
  return description;
}

function listQueues(call: Call): Promise<object[]> {
  return gatherDescribed(call, ({ queues }) => queues.map(queueView));
}

function queueView(queue: QueueDescription): object {
  const { definition, rules, policy, consumers, scheduled, parked } = queue;
  const deliveryLimit = Number.isFinite(rules.deliveryLimit) ? rules.deliveryLimit : 'unlimited';
  return {
    name: definition.name,
    vhost: definition.vhost,
    type: rules.type,
    durable: definition.durable,
    auto_delete: definition.autoDelete,
    exclusive: definition.owner !== undefined,
    arguments: { ...plainTable(definition.arguments), 'x-queue-type': rules.type },
    node: NODE_NAME,
    state: 'running',
    // Left out if there is none, because rabbitmqadmin's tables fail on a null.
    policy: policy?.name,
    effective_policy_definition: policy?.definition ?? {},
    delivery_limit: rules.type === 'quorum' ? deliveryLimit : undefined,
    consumers: consumers.length,
    ...messageCounts([queue]),
    messages_delayed: scheduled,
    messages_parked: parked,
  };
}
