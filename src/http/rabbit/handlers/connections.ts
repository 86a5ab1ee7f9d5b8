import type { ConnectionInfo } from '../../../core/access/connections.ts';
import type { QueueDescription } from '../../../core/admin/description.ts';
import { type Call, found, gatherDescribed, type Handlers } from '../call.ts';
import { NODE_NAME, plainTable } from '../values.ts';

export const connections = {
  'GET /api/connections': ({ broker, login }) => broker.connections(login).map(connectionView),
  'GET /api/vhosts/{vhost}/connections'({ broker, login, names }) {
    login.requireVhost(names.vhost);
    return broker
      .connections(login)
      .filter(({ vhost }) => vhost === names.vhost)
      .map(connectionView);
  },
  'GET /api/connections/username/{user}': (call) => ofUser(call).map(connectionView),
  'DELETE /api/connections/username/{user}'(call) {
    if (call.names.user !== call.login.user) call.login.requireRole('administrator');
    for (const connection of ofUser(call)) connection.close(reasonOf(call));
  },
  'GET /api/connections/{name}': (call) => connectionView(named(call)),
  'DELETE /api/connections/{name}': (call) => named(call).close(reasonOf(call)),
  'GET /api/consumers': listConsumers,
  'GET /api/consumers/{vhost}': listConsumers,
} satisfies Partial<Handlers>;

function ofUser({ broker, login, names }: Call<'user'>): ConnectionInfo[] {
  return broker.connections(login).filter(({ user }) => user === names.user);
}

function named({ broker, login, names }: Call<'name'>): ConnectionInfo {
  return found(
    broker.connections(login).find(({ name }) => name === names.name),
    'such connection on this node',
  );
}

function reasonOf({ header, login }: Call): string {
  return header('x-reason') || `closed by user '${login.user}'`;
}

function connectionView(connection: ConnectionInfo): object {
  const { name, user, vhost, channels, peer, local, clientProperties } = connection;
  const properties = plainTable(clientProperties);
  return {
    name,
    user,
    vhost,
    node: NODE_NAME,
    type: 'network',
    protocol: connection.protocol ?? 'AMQP 0-9-1',
    state: 'running',
    channels,
    host: local.address,
    port: local.port,
    peer_host: peer.address,
    peer_port: peer.port,
    ssl: connection.tls,
    auth_mechanism: connection.mechanism,
    timeout: connection.heartbeatSeconds,
    frame_max: connection.frameMax,
    channel_max: connection.channelMax,
    connected_at: connection.since,
    client_properties: properties,
    user_provided_name: typeof properties.connection_name === 'string' ? properties.connection_name : undefined,
  };
}

function listConsumers(call: Call): Promise<object[]> {
  return gatherDescribed(call, ({ queues }) => queues.flatMap(consumerViews));
}

export function consumerViews({ definition: { name, vhost }, rules, consumers }: QueueDescription): object[] {
  const busy = rules.singleActiveConsumer ? 'single_active' : 'up';
  return consumers.map(
    ({ id, tag = id, noAck, prefetch = 0, exclusive, priority, active, user, connection, channel }) => ({
      consumer_tag: tag,
      queue: { name, vhost },
      ack_required: !noAck,
      prefetch_count: prefetch,
      exclusive,
      active,
      activity_status: active ? busy : 'waiting',
      arguments: priority === 0 ? {} : { 'x-priority': priority },
      channel_details: connection
        ? { name: `${connection} (${channel})`, number: channel, connection_name: connection, user }
        : {},
    }),
  );
}
