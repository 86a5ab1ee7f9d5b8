/* How messages travel, and who is there to take them. */
import type { ConnectionInfo } from '../../core/access/connections.ts';
import type { Resource, Rights } from '../../core/access/rights.ts';
import { mayPause } from '../../core/admin/admin.ts';
import type { ExchangeDescription, QueueDescription } from '../../core/admin/description.ts';
import { FRONT_QUEUE } from '../../core/message/labels.ts';
import type { Session } from '../../core/session.ts';
import type { BindingDefinition } from '../../core/topology/definitions.ts';
import { isReservedName } from '../../core/topology/edit.ts';
import type { BindingOptions } from '../../core/topology/exchange-commands.ts';
import { retryDelayMs } from '../../core/topology/retry-rules.ts';
import { UNRULED } from '../../core/topology/vhost-rules.ts';
import { defined, invalid } from '../fields.ts';
import { jsonOf } from '../headers.ts';
import { timestampOf } from '../times.ts';
import type * as G from '../topology-types.ts';
import { argumentsOf, queueInfoOf } from './queues.ts';
import type { Handlers, Request } from './request.ts';

export const topology = {
  async topology({ session }) {
    const { admin, rights } = session;
    const { exchanges, queues, bindings, deadLetterTargets, delayLevelsMs } = await admin.survey();
    return defined({
      exchanges: exchanges.map((exchange) => exchangeOf(exchange, rights)),
      queues: queues.map((queue) =>
        defined({
          ...queueInfoOf(queue),
          release: defined(queue.release ?? UNRULED),
          rules: rulesOf(queue, delayLevelsMs),
          deadLetterTarget: deadLetterTargets.has(queue.definition.name),
          sink: queue.consumers.some(({ sink }) => sink) || undefined,
          may: allowed(rights, queue.definition),
        }),
      ),
      bindings: bindings.map(bindingOf),
      front: await frontOf(session, queues),
    });
  },

  async declareExchange({ session, name, input }) {
    const { type = 'direct', durable = true, autoDelete = false, internal = false } = input;
    await session.declareExchange({ name, type, durable, autoDelete, internal, arguments: argumentsOf(input) });
  },
  deleteExchange: async ({ session, name }) => void (await session.deleteExchange({ name, ifUnused: false })),
  bind: async (request) => void (await request.session.bind(bindingIn(request))),
  unbind: async (request) => void (await request.session.unbind(bindingIn(request))),

  listConsumers: async ({ session }) => ({ consumers: (await session.admin.describe()).queues.flatMap(consumersOf) }),
  async listConnections({ broker, login, vhost }) {
    login.requireVhost(vhost);
    const here = broker.connections(login).filter((connection) => connection.vhost === vhost);
    return { connections: here.map(connectionOf) };
  },
} satisfies Partial<Handlers>;

async function frontOf({ admin, control }: Session, queues: readonly QueueDescription[]): Promise<G.Topology['front']> {
  const remembered = await admin.frontExchanges();
  if (remembered.length === 0 && !queues.some(({ definition }) => definition.name === FRONT_QUEUE)) return undefined;
  const { lanes } = await control.overview();
  const byName = new Map(lanes.filter(({ kind }) => kind === 'exchange').map((lane) => [lane.name, lane]));
  const exchanges = remembered.map(({ name, type }) => {
    const { scheduled = 0, held = 0, parked = 0 } = byName.get(name) ?? {};
    return { name, type, scheduled, held, parked };
  });
  return { queue: FRONT_QUEUE, exchanges };
}

export function allowed(rights: Rights, resource: Resource): G.Allowed {
  rights.requireStepsLeft();
  return {
    configure: rights.may('configure', resource),
    write: rights.may('write', resource),
    read: rights.may('read', resource),
    schedule: rights.maySchedule(resource),
    pause: mayPause(rights, resource),
  };
}

function exchangeOf(exchange: ExchangeDescription, rights: Rights): G.TopologyExchange {
  const { definition, policy, scheduled, held, parked, release = UNRULED, rules } = exchange;
  const { name, type, durable, autoDelete, internal } = definition;
  return defined({
    name,
    type,
    durable,
    autoDelete,
    internal,
    builtIn: name === '' || isReservedName(name),
    arguments: jsonOf(definition.arguments),
    policy: policy?.name,
    topic: exchange.topic && true,
    scheduled,
    held,
    parked,
    release: defined(release),
    rules: defined({ match: rules.match, delayed: rules.delayed, alternate: rules.alternate }),
    may: allowed(rights, definition),
  });
}

function rulesOf({ rules, group }: QueueDescription, delayLevelsMs: readonly number[]): G.QueueRules {
  const ifSet = (limit: number): number | undefined => (Number.isFinite(limit) ? limit : undefined);
  const delays: number[] = [];
  const nextDelay = (): number | undefined => retryDelayMs(rules.retry, group, delays.length, delayLevelsMs);
  for (let delay = nextDelay(); delay !== undefined; delay = nextDelay()) delays.push(delay);
  return defined({
    type: rules.type,
    ttl: ifSet(rules.ttlMs),
    expires: ifSet(rules.expiresMs),
    lengthMax: ifSet(rules.lengthMax),
    lengthBytesMax: ifSet(rules.bodyBytesMax),
    overflow: rules.overflow,
    deadLetter: rules.deadLetter && defined(rules.deadLetter),
    retryDelays: delays.length > 0 ? delays : undefined,
    deliveryLimit: ifSet(rules.deliveryLimit),
    priorityMax: rules.priorityMax || undefined,
    singleActiveConsumer: rules.singleActiveConsumer,
  });
}

function bindingOf(binding: BindingDefinition): G.Binding {
  const { source, destinationKind: kind, destination: name, routingKey } = binding;
  return { source, destination: { kind, name }, routingKey, arguments: jsonOf(binding.arguments) };
}

function bindingIn({ name: source, input }: Request<G.BindingInput>): BindingOptions {
  const { queue, exchange, routingKey = '' } = input;
  const destination = queue ?? exchange;
  if (destination === undefined) throw invalid('queue', 'is missing; give the queue or the exchange that it leads to');
  if (queue !== undefined && exchange !== undefined)
    throw invalid('exchange', 'cannot stand with queue; a binding leads to one of the two');
  const destinationKind = queue === undefined ? 'exchange' : 'queue';
  return { source, destinationKind, destination, routingKey, arguments: argumentsOf(input) };
}

function consumersOf({ definition: { name: queue }, consumers }: QueueDescription): G.Consumer[] {
  return consumers.map((consumer) => {
    const { id, tag = id, node, active, exclusive, noAck = false, priority, prefetch = 0 } = consumer;
    const { user, connection, channel } = consumer;
    return defined({ queue, tag, node, active, exclusive, noAck, priority, prefetch, user, connection, channel });
  });
}

function connectionOf(connection: ConnectionInfo): G.Connection {
  const { name, user, peer, since, channels, tls, heartbeatSeconds } = connection;
  const clientProperties = jsonOf(connection.clientProperties);
  const { connection_name: clientName } = clientProperties;
  return defined({
    name,
    clientName: typeof clientName === 'string' ? clientName : undefined,
    user,
    peer: { address: peer.address, port: peer.port },
    connectedAt: timestampOf(since),
    channels,
    tls,
    heartbeat: heartbeatSeconds * 1000,
    clientProperties,
  });
}
