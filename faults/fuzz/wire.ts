/* What arrives on a socket. A message that is accepted must then survive every protocol that could deliver it. */
import { deepStrictEqual } from 'node:assert';
import { deflateSync } from 'node:zlib';
import { FRAME, FrameReader, readContentHeader } from '../../src/amqp/codec/frames.ts';
import { readMethod, writeMethod } from '../../src/amqp/codec/methods.ts';
import { jsonOf, tableOf } from '../../src/api/headers.ts';
import { ProblemError } from '../../src/api/problem.ts';
import { ByteReader, Malformed } from '../../src/core/bytes.ts';
import { checkContent } from '../../src/core/engine/publishing.ts';
import { Refusal } from '../../src/core/errors.ts';
import { type ContentParts, newContent } from '../../src/core/message/content.ts';
import { afterDeath } from '../../src/core/message/deaths.ts';
import { keyIn, modeIn } from '../../src/core/message/labels.ts';
import { present } from '../../src/core/message/present.ts';
import { Properties } from '../../src/core/message/properties.ts';
import { Table } from '../../src/core/message/table.ts';
import { dueTimeOf, pluginDelayOf } from '../../src/core/message/timing.ts';
import { DEFAULT_DELAY_LEVELS_MS } from '../../src/core/time/levels.ts';
import { AliyunError } from '../../src/rocketmq/aliyun/errors.ts';
import { readMessage, writeMessage } from '../../src/rocketmq/aliyun/message.ts';
import { readXml, writeXml } from '../../src/rocketmq/aliyun/xml.ts';
import { fromRocketMq } from '../../src/rocketmq/mapping.ts';
import { unpack } from '../../src/rocketmq/remoting/compression.ts';
import { FrameReader as RemotingReader } from '../../src/rocketmq/remoting/frames.ts';
import { readBatch, writeRecord } from '../../src/rocketmq/remoting/records.ts';
import * as samples from './samples.ts';
import type { Target } from './worker.ts';

const { amqpMethod, bytesOf, EVERY_TYPE, PROPERTIES, remotingProperties } = samples;
const TIME = { now: Date.UTC(2030, 0), delayLevelsMs: DEFAULT_DELAY_LEVELS_MS };
const BODY = Buffer.from('body');

/** The checks of a publish may refuse it. Nothing may afterwards, because the publisher has gone. */
function carry(parts: ContentParts): void {
  const published = checkContent(newContent(parts));
  const { headers } = parts.properties;
  const dueAt = dueTimeOf(headers, TIME) ?? TIME.now + Math.max(0, pluginDelayOf(headers));
  keyIn(headers);
  modeIn(headers);
  try {
    deepStrictEqual(Number.isSafeInteger(dueAt) && dueAt >= TIME.now, true, `it is due at ${dueAt}`);
    const released = { ...published, journey: { dueAt } };
    const cause = { queue: 'q', reason: 'expired', now: dueAt } as const;
    const journey = afterDeath(released, cause, { exchange: 'dead', routingKey: undefined });
    for (const message of [present(released), present({ ...released, journey })]) {
      JSON.stringify(jsonOf(Properties.parse(message.properties.bytes).headers));
      const place = { queueId: 0, queueOffset: 0n, physicalOffset: 0n, broker: Buffer.alloc(8) };
      bytesOf((to) => writeRecord(to, { topic: 't', message, id: 'i', storedAt: dueAt, retries: 0, ...place }));
      writeXml('Message', writeMessage({ id: 'i', content: message, handle: 'h', times: 1, at: dueAt, until: dueAt }));
    }
  } catch (cause) {
    throw new Error(`accepted, but cannot be delivered: ${(cause as Error).stack}`);
  }
}

const carryWith = (properties: Properties): void => carry({ exchange: 'e', routingKey: 'k', properties, body: BODY });

const carrySent = (sent: { properties: ReadonlyMap<string, string>; body: Buffer }): void =>
  carry(fromRocketMq({ ...sent, topic: 't', sentAt: TIME.now }, TIME).content);

/** The same frames must come out wherever the stream is cut. Says whether there were any. */
function readStream<F>(input: Buffer, open: () => { push(chunk: Buffer): void; next(): F | undefined }): F[] {
  const [whole, cut] = [input.length, 1 + (input.length % 13) + (input.length >> 6)].map((size) => {
    const [reader, frames] = [open(), [] as F[]];
    for (let at = 0; at < input.length; at += size) {
      reader.push(input.subarray(at, at + size));
      for (let frame = reader.next(); frame; frame = reader.next()) frames.push(frame);
    }
    return frames;
  }) as [F[], F[]];
  deepStrictEqual(cut.length, whole.length);
  return cut;
}

const BATCH = bytesOf((to) => {
  for (const values of samples.ROCKETMQ_PROPERTIES) {
    const text = remotingProperties(values);
    to.u64(0).u64(0).u32(BODY.length).raw(BODY).u16(text.length).text(text);
  }
});

/** Each begins with the number of its codec. The last two unpack to a run of one letter. */
const PACKED = [
  Buffer.concat([Buffer.of(0), deflateSync(BATCH)]),
  Buffer.from('0104224d186040820c0000001f610100ff1050616161616100000000', 'hex'),
  Buffer.from('0228b52ffd206423030061', 'hex'),
];

export const WIRE: readonly Target[] = [
  {
    name: 'AMQP frames',
    samples: [
      amqpMethod(1, 'queue.declare', { queue: 'q', durable: true, arguments: EVERY_TYPE }),
      amqpMethod(0, 'connection.start-ok', {
        clientProperties: EVERY_TYPE,
        mechanism: 'P',
        response: BODY,
        locale: '',
      }),
      Buffer.concat([amqpMethod(1, 'basic.nack', { deliveryTag: 9 }), amqpMethod(2, 'basic.consume')]),
      ...PROPERTIES.map(({ bytes }) => samples.amqpMessage({ routingKey: 'q' }, bytes, BODY)),
    ],
    refusals: [Malformed, Refusal],
    read(input) {
      const frames = readStream(input, () => new FrameReader(samples.FRAME_MAX));
      for (const { type, payload } of frames) {
        if (type === FRAME.header) carryWith(Properties.parse(readContentHeader(payload).properties));
        if (type !== FRAME.method) continue;
        const method = readMethod(payload);
        // A delivery tag past 2^53 is not read exactly, and names no delivery.
        if (!Object.values(method).some((value) => typeof value === 'number' && value > 2 ** 53))
          deepStrictEqual(readMethod(new ByteReader(bytesOf((to) => writeMethod(to, method)))), method);
      }
      return frames.length > 0;
    },
  },
  {
    name: 'AMQP properties',
    samples: PROPERTIES.map(({ bytes }) => bytes),
    refusals: [Malformed, Refusal],
    read: (input) => carryWith(Properties.parse(input)),
  },
  {
    name: 'AMQP tables',
    samples: PROPERTIES.map(({ headers }) => headers.bytes),
    refusals: [Malformed, Refusal],
    read(input) {
      const headers = Table.parse(input);
      deepStrictEqual(Table.parse(headers.with({}).bytes).identity(), headers.identity());
      if (input.length < samples.FRAME_MAX) carryWith(Properties.of({ headers }));
    },
  },
  {
    name: 'JSON headers',
    samples: PROPERTIES.map(({ headers }) => Buffer.from(JSON.stringify(jsonOf(headers)))),
    refusals: [SyntaxError, ProblemError, Refusal],
    read: (input) => carryWith(Properties.of({ headers: tableOf({ ...JSON.parse(String(input)) }, 'headers') })),
  },
  {
    name: 'RocketMQ frames',
    samples: [false, true].map((binary) =>
      Buffer.concat([310, 11].map((code) => samples.remotingFrame(code, { fields: { b: 't' }, body: BODY }, binary))),
    ),
    refusals: [Malformed],
    read: (input) => readStream(input, () => new RemotingReader()).length > 0,
  },
  {
    name: 'RocketMQ batches',
    samples: [BATCH],
    refusals: [Malformed, Refusal],
    // Delivering thousands in every way would be timed as if it were parsing.
    read: (input) => readBatch(input).slice(0, 16).map(carrySent),
  },
  {
    name: 'compressed bodies',
    samples: PACKED,
    refusals: [Malformed, Refusal],
    read: (input) => unpack(input.subarray(1), (input[0] ?? 0) << 8),
  },
  {
    name: 'Alibaba XML',
    samples: samples.XML.map((text) => Buffer.from(text)),
    refusals: [AliyunError, Refusal],
    read: async (input) => carrySent(readMessage(await readXml(input, 'Message'))),
  },
];
