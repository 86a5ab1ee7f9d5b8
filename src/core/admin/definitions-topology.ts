/* What a definitions file says of the inside of a vhost. */
import { Refusal } from '../errors.ts';
import { field, type Table } from '../message/table.ts';
import { quote } from '../time/typed.ts';
import { GROUP_DEFAULTS, TOPIC_DEFAULTS, type TopicType } from '../topics/types.ts';
import { isPolicyKey } from '../topology/policy-commands.ts';
import { COMPARED_ARGUMENTS } from '../topology/queue-rules.ts';
import type { LimitChanges } from '../topology/vhost-commands.ts';
import { type Item, type Json, LIMIT_NAMES, listed } from './definitions-file.ts';
import { type Context, noUseFor, present, type Task } from './definitions-task.ts';

const QUEUE_ARGUMENTS = ['x-queue-type', ...COMPARED_ARGUMENTS.classic, ...COMPARED_ARGUMENTS.quorum];
/** RabbitMQ gives a policy with one of these to streams alone, so its other keys must not reach queues here. */
const STREAM_KEYS = ['max-age', 'stream-max-segment-size-bytes', 'stream-filter-size-bytes', 'initial-cluster-size'];

export function readPolicy(item: Item, { session, vhostOf, file }: Context): Task {
  const subject = { kind: 'policy', vhost: vhostOf(item), name: item.name('name') } as const;
  const [pattern, target, priority] = [item.text('pattern'), item.text('apply-to', 'all'), item.integer('priority', 0)];
  const given = Object.entries(item.object('definition'));
  if (target === 'streams' || given.some(([key]) => STREAM_KEYS.includes(key))) {
    return { subject, skip: 'it is for streams, which are not supported' };
  }
  // Even with no key left, it keeps the policies below it off what it matches.
  const definition = Object.fromEntries(given.filter(([key]) => isPolicyKey(key)));
  const left = given.map(([key]) => key).filter((key) => !isPolicyKey(key));
  // In RabbitMQ it passes over classic queues. Here it would not, and its TTL or length limit would cost them messages.
  const spares =
    'delivery-limit' in definition && isFromRabbit(file) && !['quorum_queues', 'exchanges'].includes(target);
  if (spares && target === 'classic_queues')
    return { subject, skip: 'with delivery-limit, RabbitMQ gave it to no queue' };
  const caveats = present(
    left.length > 0 && `Tarry cannot honour ${listed(left)}, and keeps the policy without`,
    spares &&
      'it now applies to quorum queues alone, since RabbitMQ keeps a policy with delivery-limit off classic ones',
  );
  const options = { pattern, applyTo: spares ? 'quorum_queues' : target, priority, definition };
  return { subject, caveats, run: () => session(subject.vhost).admin.putPolicy(subject.name, options) };
}

export function readExchange(item: Item, { session, vhostOf, json }: Context): Task {
  const subject = { kind: 'exchange', vhost: vhostOf(item), name: item.name('name') } as const;
  const options = {
    ...commonOf(item, json),
    type: item.name('type'),
    internal: item.flag('internal', false),
  };
  const topic = item.any('topic') === undefined ? undefined : item.child('topic');
  const settings = topic && {
    type: topic.text('type', TOPIC_DEFAULTS.type) as TopicType,
    retentionMs: topic.integer('retention_ms', TOPIC_DEFAULTS.retentionMs),
  };
  const caveats = present(...withoutEffect(options.arguments, ['x-delayed-type']), topic && noUseFor(topic));
  const run = async (): Promise<void> => {
    await session(subject.vhost).declareExchange(options);
    if (settings) await session(subject.vhost).topics.put(subject.name, settings);
  };
  return { subject, caveats, run };
}

export function readQueue(item: Item, { session, vhostOf, json }: Context): Task {
  const subject = { kind: 'queue', vhost: vhostOf(item), name: item.name('name') } as const;
  const common = commonOf(item, json);
  // The command line's export has the type beside the arguments.
  const type = item.name('type', 'classic');
  const isImplied = type === 'classic' || common.arguments.has('x-queue-type');
  const table = isImplied ? common.arguments : common.arguments.with({ 'x-queue-type': field.text(type) });
  if (subject.name === '') throw item.wrong('name', 'is empty');
  if (item.flag('exclusive', false)) return { subject, skip: 'an exclusive queue belongs to its connection' };
  if (table.get('x-queue-type')?.value === 'stream') return { subject, skip: 'streams are not supported' };
  const options = { ...common, arguments: table, exclusive: false, serverNamed: false };
  const group = item.any('consumer_group') === undefined ? undefined : item.child('consumer_group');
  const settings = group && {
    tags: group.words('tags'),
    ordered: group.flag('ordered', GROUP_DEFAULTS.ordered),
    retries: group.integer('retries', GROUP_DEFAULTS.retries),
  };
  const at = subject.name.indexOf('@');
  if (group && at < 0) throw item.wrong('name', "must be TOPIC@GROUP, since the queue is a consumer group's");
  const caveats = present(...withoutEffect(table, QUEUE_ARGUMENTS), group && noUseFor(group));
  const run = async (): Promise<void> => {
    await session(subject.vhost).declareQueue(options);
    if (settings)
      await session(subject.vhost).topics.putGroup(subject.name.slice(0, at), subject.name.slice(at + 1), settings);
  };
  return { subject, caveats, run };
}

export function readBinding(item: Item, { session, vhostOf, json }: Context): Task {
  const destinationKind = item.text('destination_type');
  if (destinationKind !== 'queue' && destinationKind !== 'exchange') {
    throw item.wrong('destination_type', 'must be "queue" or "exchange"');
  }
  const options = {
    source: item.name('source'),
    destinationKind,
    destination: item.name('destination'),
    routingKey: item.name('routing_key', ''),
    arguments: item.table('arguments', json),
  } as const;
  const name = `${options.source} -> ${options.destination}${options.routingKey && ` (${options.routingKey})`}`;
  const subject = { kind: 'binding', vhost: vhostOf(item), name } as const;
  return { subject, caveats: [], run: () => session(subject.vhost).bind(options) };
}

export function readParameter(item: Item, { session, vhostOf }: Context): Task {
  const [vhost, component, name] = [vhostOf(item), item.name('component'), item.name('name')];
  if (component === 'vhost-limits') {
    const values = item.object('value');
    const run = (): Promise<void> => session(vhost).admin.setLimits(limitChangesOf(values));
    return { subject: { kind: 'limits', vhost, name }, caveats: [], run };
  }
  // Its value stays out of the report, since a shovel's or an upstream's has a password.
  const skip =
    component === 'operator_policy'
      ? 'operator policies are not supported: put its keys in a policy'
      : `${quote(component)} is not supported`;
  return { subject: { kind: 'parameter', vhost, name }, skip };
}

export function readGlobalParameter(item: Item): Task {
  return { subject: { kind: 'parameter', name: item.name('name') }, skip: 'Tarry has no global parameters' };
}

/** From RabbitMQ's names, where a negative number means no limit. */
export function limitChangesOf(values: Json): LimitChanges {
  const changes = Object.entries(values).map(([key, value]) => {
    const [name] = Object.entries(LIMIT_NAMES).find(([, known]) => known === key) ?? [];
    if (name) return [name, typeof value === 'number' && value < 0 ? null : value];
    const known = Object.values(LIMIT_NAMES).join(', ');
    throw new Refusal('invalid-argument', `there is no limit called ${quote(key)}: use one of ${known}`);
  });
  return Object.fromEntries(changes);
}

function commonOf(
  item: Item,
  json: Context['json'],
): { name: string; durable: boolean; autoDelete: boolean; arguments: Table } {
  return {
    name: item.name('name'),
    durable: item.flag('durable', true),
    autoDelete: item.flag('auto_delete', false),
    arguments: item.table('arguments', json),
  };
}

/** Arguments that start with `x-` are addressed to the broker or to its plugins. */
function withoutEffect(table: Table, known: readonly string[]): string[] {
  const names = Array.from(table, ([name]) => name).filter((name) => name.startsWith('x-') && !known.includes(name));
  return names.length > 0 ? [`Tarry keeps ${listed(names)} among its arguments, to no effect`] : [];
}

function isFromRabbit(file: Item): boolean {
  return Boolean(file.any('rabbit_version') ?? file.any('rabbitmq_version')) && file.any('product_name') !== 'Tarry';
}
