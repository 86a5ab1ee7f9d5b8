/* Sound messages and frames, for the parsers and for a live broker. */
import { writeContentFrames, writeMethodFrame } from '../../src/amqp/codec/frames.ts';
import type { Method } from '../../src/amqp/codec/methods.ts';
import { ByteWriter } from '../../src/core/bytes.ts';
import { Properties } from '../../src/core/message/properties.ts';
import { field, Table } from '../../src/core/message/table.ts';
import { type Payload, writeFrame } from '../../src/rocketmq/remoting/frames.ts';

export const FRAME_MAX = 131_072;

export function bytesOf(write: (writer: ByteWriter) => unknown): Buffer {
  const writer = new ByteWriter();
  write(writer);
  return writer.finish();
}

export const EVERY_TYPE: Table = Table.of({
  integer: field.integer(-5),
  float: { type: 'float', value: 0.5 },
  decimal: { type: 'decimal', places: 2, value: 1999 },
  time: field.timestamp(1_900_000_000),
  bytes: { type: 'bytes', value: Buffer.of(0, 255) },
  none: { type: 'void', value: null },
  list: field.array([field.boolean(true), field.table({ 键: field.text('值') })]),
});

export const PROPERTIES: readonly Properties[] = [
  Properties.of({ contentType: 'text/plain', headers: EVERY_TYPE, priority: 3, expiration: '90', timestamp: 5 }),
  ...[
    { 'x-deliver-in': field.text('50ms'), 'x-schedule-key': field.text('k'), 'x-schedule-mode': field.text('keep') },
    { 'x-deliver-at': field.timestamp(1_700_000_000), 'x-message-group': field.integer(7) },
    { 'x-delay': { type: 'float', value: 20 } as const, CC: field.array([field.text('a.b')]) },
    { 'x-delay-level': field.integer(1), 'x-rocketmq-sent-at': field.integer(5), 'x-rocketmq-queue': field.integer(2) },
    { 'x-death': field.array([field.table({ count: field.integer(1), queue: field.text('q') })]) },
  ].map((headers) => Properties.of({ headers: Table.of(headers), messageId: 'm', replyTo: 'r' })),
];

const BLANKS = { exchange: '', routingKey: '', queue: '', consumerTag: '', arguments: Table.EMPTY };

/** Flags and numbers that are left out are zero. */
export function amqpMethod(channel: number, name: Method['name'], fields: object = {}): Buffer {
  return bytesOf((writer) => writeMethodFrame(writer, channel, { name, ...BLANKS, ...fields } as Method));
}

export function amqpMessage(address: object, properties: Buffer, body: Buffer): Buffer {
  return bytesOf((writer) =>
    writeContentFrames(writer.raw(amqpMethod(1, 'basic.publish', address)), 1, { properties, body }, FRAME_MAX),
  );
}

export function remotingFrame(code: number, payload: Payload, binary = false): Buffer {
  return bytesOf((writer) => writeFrame(writer, { code, opaque: 1, flag: 0, binary }, payload));
}

export const remotingProperties = (values: object): string =>
  Object.entries(values)
    .map(([name, value]) => `${name}\x01${value}\x02`)
    .join('');

export const ROCKETMQ_PROPERTIES: readonly Record<string, string>[] = [
  { TAGS: 'paid', UNIQ_KEY: 'AC1', DELAY: '1', CC: 'x' },
  { TIMER_DELAY_MS: '20', __SHARDINGKEY: 'g', 'x-schedule-key': 'k' },
  { __STARTDELIVERTIME: '1700000000000', KEYS: 'a b' },
  { TRAN_MSG: 'true', PGROUP: 'shop', CHECK_IMMUNITY_TIME_IN_SECONDS: '1' },
];

export const XML: readonly string[] = [
  '<?xml version="1.0"?><Message xmlns="n"><MessageBody>a &amp; &#x5355;</MessageBody><MessageTag>t</MessageTag></Message>',
  '<Message><!-- c --><MessageBody><![CDATA[<x>]]></MessageBody><Properties>KEYS:a|__TransCheckT:5|</Properties></Message>',
  '<Message><MessageBody>AAE=</MessageBody><Properties>__BODYENCODING:base64|__STARTDELIVERTIME:1700000000000|</Properties></Message>',
];
