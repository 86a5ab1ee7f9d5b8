import type { Directory, UserInfo } from '../access/directory.ts';
import type { Login } from '../access/login.ts';
import type { Broker } from '../broker.ts';
import { isReservedName } from '../topology/edit.ts';
import type { VhostLimits } from '../topology/vhost-rules.ts';
import type { Admin } from './admin.ts';
import { HASH_NAMES, type Json, LIMIT_NAMES, type TableJson } from './definitions-file.ts';

export interface ExportOptions {
  /** Just the inside of this vhost, in the form that names none and can be imported into any. */
  readonly vhost?: string | undefined;
  readonly json: TableJson;
}

type Inside = Record<'parameters' | 'policies' | 'queues' | 'exchanges' | 'bindings', Json[]>;

/** The result has the hashes of passwords. */
export async function exportDefinitions(broker: Broker, login: Login, { vhost, json }: ExportOptions): Promise<Json> {
  login.requireRole('administrator');
  const insideOf = (name: string): Promise<Inside> => exportInside(broker.openSession(login, name).admin, json);
  if (vhost !== undefined) return insideOf(vhost);

  // A step there brings this node's copy of the users up to date.
  await broker.openSession(login, '/').sync();
  const directory = broker.directory(login);
  const access = exportAccess(directory);
  const all: Inside = { parameters: [], policies: [], queues: [], exchanges: [], bindings: [] };
  for (const { name } of directory.vhosts()) {
    for (const [section, items] of Object.entries(await insideOf(name))) {
      for (const item of items) all[section as keyof Inside].push({ vhost: name, ...item });
    }
  }
  return { ...access, ...all };
}

export function userJson({ name, roles, passwordHash }: UserInfo): Json {
  return {
    name,
    password_hash: passwordHash?.hash ?? '',
    hashing_algorithm: HASH_NAMES[passwordHash?.algorithm ?? 'sha256'],
    tags: roles,
    limits: {},
  };
}

/** Undefined if none is set. */
export function limitsJson(limitsSet: Partial<VhostLimits>): Json | undefined {
  const limits = Object.entries(limitsSet).map(([name, value]) => [LIMIT_NAMES[name as keyof VhostLimits], value]);
  return limits.length > 0 ? Object.fromEntries(limits) : undefined;
}

function exportAccess(directory: Directory): Json {
  return {
    users: directory.users().map(userJson),
    vhosts: directory.vhosts().map(({ name, description }) => ({ name, description, metadata: { description } })),
    permissions: directory.permissions(),
    topic_permissions: [],
    global_parameters: [],
  };
}

async function exportInside(admin: Admin, { jsonOf }: TableJson): Promise<Inside> {
  const [described, policies, { limitsSet }] = await Promise.all([
    admin.describe(),
    admin.policies(),
    admin.settings(),
  ]);
  // What no import could declare: built-in exchanges, and queues that belong to a connection or were named by the broker.
  const exchanges = described.exchanges
    .map(({ definition, topic }) => ({ ...definition, topic }))
    .filter(({ name }) => name && !isReservedName(name));
  const queues = described.queues
    .map(({ definition, group }) => ({ ...definition, group }))
    .filter(({ name, owner }) => !owner && !isReservedName(name));
  const queueNames = new Set(queues.map(({ name }) => name));
  const limits = limitsJson(limitsSet);
  return {
    parameters: limits ? [{ component: 'vhost-limits', name: 'limits', value: limits }] : [],
    policies: policies.map(({ applyTo, ...policy }) => ({ ...policy, 'apply-to': applyTo })),
    queues: queues.map(({ name, durable, autoDelete, arguments: table, group }) => ({
      name,
      durable,
      auto_delete: autoDelete,
      arguments: jsonOf(table),
      ...(group && { consumer_group: { tags: group.tags, ordered: group.ordered, retries: group.retries } }),
    })),
    exchanges: exchanges.map(({ name, type, durable, autoDelete, internal, arguments: table, topic }) => ({
      name,
      type,
      durable,
      auto_delete: autoDelete,
      internal,
      arguments: jsonOf(table),
      ...(topic && { topic: { type: topic.type, retention_ms: topic.retentionMs } }),
    })),
    bindings: described.bindings
      .filter(({ destinationKind, destination }) => destinationKind === 'exchange' || queueNames.has(destination))
      .map(({ source, destination, destinationKind, routingKey, arguments: table }) => ({
        source,
        destination,
        destination_type: destinationKind,
        routing_key: routingKey,
        arguments: jsonOf(table),
      })),
  };
}
