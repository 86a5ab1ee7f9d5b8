import { availableParallelism } from 'node:os';
import { type Call, found, gatherDescribed, type Handlers } from '../call.ts';
import { messageCounts, NODE_NAME, versions } from '../values.ts';

const EXCHANGE_TYPES = ['direct', 'fanout', 'headers', 'topic', 'x-delayed-message'];

/** Frameworks refuse to start without these. RabbitMQ's `stream_queue` also stands for safe dead-lettering. */
const FEATURE_FLAGS = {
  implicit_default_bindings: 'Every queue is bound to the default exchange by its name',
  quorum_queue: 'Queues may be declared with x-queue-type quorum',
  stream_queue: 'Dead-lettering loses no message; streams themselves are not supported',
};

export const overview = {
  async 'GET /api/overview'(call) {
    const described = await gatherDescribed(call, (description) => [description]);
    const queues = described.flatMap(({ queues }) => queues);
    const connections = call.broker.connections(call.login);
    return {
      ...versions(call.version),
      management_version: call.version,
      cluster_name: NODE_NAME,
      node: NODE_NAME,
      // Queues are described in full. Rates are for /metrics.
      disable_stats: false,
      rates_mode: 'none',
      message_stats: {},
      default_queue_type: 'classic',
      exchange_types: EXCHANGE_TYPES.map((name) => ({ name, description: `${name} exchange`, enabled: true })),
      queue_totals: messageCounts(queues),
      object_totals: {
        connections: connections.length,
        channels: connections.reduce((sum, { channels }) => sum + channels, 0),
        exchanges: described.reduce((sum, { exchanges }) => sum + exchanges.length, 0),
        queues: queues.length,
        consumers: queues.reduce((sum, { consumers }) => sum + consumers.length, 0),
      },
    };
  },
  'GET /api/whoami': ({ login }) => ({ name: login.user, tags: login.roles, is_internal_user: true }),
  'GET /api/cluster-name': () => ({ name: NODE_NAME }),
  'GET /api/feature-flags': () =>
    Object.entries(FEATURE_FLAGS).map(([name, desc]) => ({
      name,
      desc,
      doc_url: '',
      state: 'enabled',
      stability: 'required',
      provided_by: 'tarry',
    })),
  'GET /api/nodes': (call) => [nodeView(call)],
  'GET /api/nodes/{name}': (call) =>
    found(call.names.name === NODE_NAME ? nodeView(call) : undefined, `such node: this one is ${NODE_NAME}`),
} satisfies Partial<Handlers>;

function nodeView({ broker }: Pick<Call, 'broker'>): object {
  const gates = broker.services.map(({ engine }) => engine.gate);
  return {
    name: NODE_NAME,
    type: 'disc',
    running: true,
    partitions: [],
    os_pid: String(process.pid),
    processors: availableParallelism(),
    uptime: Math.floor(process.uptime() * 1000),
    mem_used: process.memoryUsage.rss(),
    mem_alarm: false,
    disk_free_alarm: gates.some(({ blockedBy, storeIsAway }) => blockedBy !== undefined && !storeIsAway),
  };
}
