/*
 * The methods of AMQP 0-9-1, with RabbitMQ's extensions, in both directions.
 *
 *   method = class id (2), method id (2), fields in order; neighbouring bits share a byte, lowest first
 */
import { type ByteReader, type ByteWriter, Malformed } from '../../core/bytes.ts';
import { Table } from '../../core/message/table.ts';

interface Types {
  bit: boolean;
  u8: number;
  u16: number;
  u32: number;
  u64: number;
  text: string;
  bytes: Buffer;
  table: Table;
}

const CLOSE = { replyCode: 'u16', replyText: 'text', classId: 'u16', methodId: 'u16' } as const;
const TUNE = { channelMax: 'u16', frameMax: 'u32', heartbeat: 'u16' } as const;
const EXCHANGE_BIND = {
  _: 'u16',
  destination: 'text',
  source: 'text',
  routingKey: 'text',
  noWait: 'bit',
  arguments: 'table',
} as const;
const DELIVERY = { deliveryTag: 'u64', redelivered: 'bit', exchange: 'text', routingKey: 'text' } as const;

/** Fields whose names start with `_` are reserved by the protocol, and written as zero. */
// biome-ignore format: one method to a line reads as the grammar
const GRAMMAR = {
  'connection.start': [10, 10, { versionMajor: 'u8', versionMinor: 'u8', serverProperties: 'table', mechanisms: 'bytes', locales: 'bytes' }],
  'connection.start-ok': [10, 11, { clientProperties: 'table', mechanism: 'text', response: 'bytes', locale: 'text' }],
  'connection.secure': [10, 20, { challenge: 'bytes' }],
  'connection.secure-ok': [10, 21, { response: 'bytes' }],
  'connection.tune': [10, 30, TUNE],
  'connection.tune-ok': [10, 31, TUNE],
  'connection.open': [10, 40, { vhost: 'text', _: 'text', _insist: 'bit' }],
  'connection.open-ok': [10, 41, { _: 'text' }],
  'connection.close': [10, 50, CLOSE],
  'connection.close-ok': [10, 51, {}],
  'connection.blocked': [10, 60, { reason: 'text' }],
  'connection.unblocked': [10, 61, {}],
  'connection.update-secret': [10, 70, { secret: 'bytes', reason: 'text' }],
  'connection.update-secret-ok': [10, 71, {}],

  'channel.open': [20, 10, { _: 'text' }],
  'channel.open-ok': [20, 11, { _: 'bytes' }],
  'channel.flow': [20, 20, { active: 'bit' }],
  'channel.flow-ok': [20, 21, { active: 'bit' }],
  'channel.close': [20, 40, CLOSE],
  'channel.close-ok': [20, 41, {}],

  // From AMQP 0-8. Some PHP and .NET code still sends it.
  'access.request': [30, 10, { realm: 'text', _: 'u8' }],
  'access.request-ok': [30, 11, { ticket: 'u16' }],

  'exchange.declare': [40, 10, { _: 'u16', exchange: 'text', type: 'text', passive: 'bit', durable: 'bit', autoDelete: 'bit', internal: 'bit', noWait: 'bit', arguments: 'table' }],
  'exchange.declare-ok': [40, 11, {}],
  'exchange.delete': [40, 20, { _: 'u16', exchange: 'text', ifUnused: 'bit', noWait: 'bit' }],
  'exchange.delete-ok': [40, 21, {}],
  'exchange.bind': [40, 30, EXCHANGE_BIND],
  'exchange.bind-ok': [40, 31, {}],
  'exchange.unbind': [40, 40, EXCHANGE_BIND],
  'exchange.unbind-ok': [40, 51, {}],

  'queue.declare': [50, 10, { _: 'u16', queue: 'text', passive: 'bit', durable: 'bit', exclusive: 'bit', autoDelete: 'bit', noWait: 'bit', arguments: 'table' }],
  'queue.declare-ok': [50, 11, { queue: 'text', messageCount: 'u32', consumerCount: 'u32' }],
  'queue.bind': [50, 20, { _: 'u16', queue: 'text', exchange: 'text', routingKey: 'text', noWait: 'bit', arguments: 'table' }],
  'queue.bind-ok': [50, 21, {}],
  'queue.purge': [50, 30, { _: 'u16', queue: 'text', noWait: 'bit' }],
  'queue.purge-ok': [50, 31, { messageCount: 'u32' }],
  'queue.delete': [50, 40, { _: 'u16', queue: 'text', ifUnused: 'bit', ifEmpty: 'bit', noWait: 'bit' }],
  'queue.delete-ok': [50, 41, { messageCount: 'u32' }],
  'queue.unbind': [50, 50, { _: 'u16', queue: 'text', exchange: 'text', routingKey: 'text', arguments: 'table' }],
  'queue.unbind-ok': [50, 51, {}],

  'basic.qos': [60, 10, { prefetchSize: 'u32', prefetchCount: 'u16', global: 'bit' }],
  'basic.qos-ok': [60, 11, {}],
  'basic.consume': [60, 20, { _: 'u16', queue: 'text', consumerTag: 'text', noLocal: 'bit', noAck: 'bit', exclusive: 'bit', noWait: 'bit', arguments: 'table' }],
  'basic.consume-ok': [60, 21, { consumerTag: 'text' }],
  'basic.cancel': [60, 30, { consumerTag: 'text', noWait: 'bit' }],
  'basic.cancel-ok': [60, 31, { consumerTag: 'text' }],
  'basic.publish': [60, 40, { _: 'u16', exchange: 'text', routingKey: 'text', mandatory: 'bit', immediate: 'bit' }],
  'basic.return': [60, 50, { replyCode: 'u16', replyText: 'text', exchange: 'text', routingKey: 'text' }],
  'basic.deliver': [60, 60, { consumerTag: 'text', ...DELIVERY }],
  'basic.get': [60, 70, { _: 'u16', queue: 'text', noAck: 'bit' }],
  'basic.get-ok': [60, 71, { ...DELIVERY, messageCount: 'u32' }],
  'basic.get-empty': [60, 72, { _: 'text' }],
  'basic.ack': [60, 80, { deliveryTag: 'u64', multiple: 'bit' }],
  'basic.reject': [60, 90, { deliveryTag: 'u64', requeue: 'bit' }],
  'basic.recover-async': [60, 100, { requeue: 'bit' }],
  'basic.recover': [60, 110, { requeue: 'bit' }],
  'basic.recover-ok': [60, 111, {}],
  'basic.nack': [60, 120, { deliveryTag: 'u64', multiple: 'bit', requeue: 'bit' }],

  'confirm.select': [85, 10, { noWait: 'bit' }],
  'confirm.select-ok': [85, 11, {}],

  'tx.select': [90, 10, {}],
  'tx.select-ok': [90, 11, {}],
  'tx.commit': [90, 20, {}],
  'tx.commit-ok': [90, 21, {}],
  'tx.rollback': [90, 30, {}],
  'tx.rollback-ok': [90, 31, {}],
} as const satisfies Record<string, readonly [number, number, Record<string, keyof Types>]>;

export type MethodName = keyof typeof GRAMMAR;
type Shape<N extends MethodName> = (typeof GRAMMAR)[N][2];

/** One method, or with no argument any of them, told apart by `name`. */
export type Method<N extends MethodName = MethodName> = N extends MethodName
  ? { name: N } & { [F in keyof Shape<N> as F extends `_${string}` ? never : F]: Types[Shape<N>[F] & keyof Types] }
  : never;

interface Spec {
  readonly name: MethodName;
  readonly id: number;
  readonly fields: readonly { readonly name: string; readonly type: keyof Types; readonly reserved: boolean }[];
}

const SPECS: Spec[] = Object.entries(GRAMMAR).map(([name, [classId, methodId, shape]]) => ({
  name: name as MethodName,
  id: (classId << 16) | methodId,
  fields: Object.entries<keyof Types>(shape).map(([key, type]) => ({ name: key, type, reserved: key.startsWith('_') })),
}));
const BY_ID = new Map(SPECS.map((spec) => [spec.id, spec]));
const BY_NAME = new Map(SPECS.map((spec) => [spec.name, spec]));
const ZERO: Types = { bit: false, u8: 0, u16: 0, u32: 0, u64: 0, text: '', bytes: Buffer.alloc(0), table: Table.EMPTY };

export const METHOD_NAMES: readonly MethodName[] = [...BY_NAME.keys()];

export function shapeOf(name: MethodName): Readonly<Record<string, keyof Types>> {
  return GRAMMAR[name][2];
}

export function idsOf(name: MethodName): { classId: number; methodId: number } {
  const [classId, methodId] = GRAMMAR[name];
  return { classId, methodId };
}

/** Reads all that is left in `reader`. Buffers and tables in the result share its memory. */
export function readMethod(reader: ByteReader): Method {
  const id = reader.u32();
  const spec = BY_ID.get(id);
  if (!spec) throw new Malformed(`there is no method ${id & 0xffff} in class ${id >>> 16}`);
  const method: Record<string, unknown> = { name: spec.name };
  let bits = 0;
  let mask = 0;
  for (const { name, type, reserved } of spec.fields) {
    let value: unknown;
    if (type === 'bit') {
      if (mask === 0) bits = reader.u8();
      mask = mask === 0 ? 1 : mask << 1;
      value = (bits & mask) !== 0;
    } else {
      mask = 0;
      value = readValue(reader, type);
    }
    if (!reserved) method[name] = value;
  }
  if (!reader.done) throw new Malformed(`bytes are left over after ${spec.name}`);
  return method as Method;
}

function readValue(reader: ByteReader, type: Exclude<keyof Types, 'bit'>): unknown {
  if (type === 'text') return reader.shortText();
  if (type === 'bytes') return reader.slice(reader.u32());
  return type === 'table' ? Table.read(reader) : reader[type]();
}

export function writeMethod(writer: ByteWriter, method: Method): void {
  const spec = BY_NAME.get(method.name) as Spec;
  writer.u32(spec.id);
  let mask = 0;
  for (const { name, type, reserved } of spec.fields) {
    const value = reserved ? ZERO[type] : (method as Record<string, unknown>)[name];
    if (type === 'bit') {
      if (mask === 0) writer.u8(0);
      mask = mask === 0 ? 1 : mask << 1;
      if (value) (writer.bytes[writer.length - 1] as number) |= mask;
      continue;
    }
    mask = 0;
    if (type === 'text') writer.shortText(value as string);
    else if (type === 'bytes' || type === 'table') {
      const bytes = value instanceof Table ? value.bytes : (value as Buffer);
      writer.u32(bytes.length).raw(bytes);
    } else writer[type](value as number);
  }
}
