/* What a rude client says on each port. It is a real user, with a vhost of its own. */
import { createHmac } from 'node:crypto';
import { PROTOCOL_HEADER } from '../../src/amqp/codec/frames.ts';
import { Properties } from '../../src/core/message/properties.ts';
import { Table } from '../../src/core/message/table.ts';
import { REQUEST } from '../../src/rocketmq/remoting/codes.ts';
import { mutate, mutateValue } from '../fuzz/mutate.ts';
import * as samples from '../fuzz/samples.ts';
import type { Random } from '../random.ts';
import type { Endpoints } from '../traffic/nodes.ts';

/** The user, its vhost and its access key. */
export const RUDE = 'rude';
export const SECRET = 'the-secret-of-a-rude-client';
/** Each port has a consumer group on `stock`. Sound messages go to `sent`, and mutated requests start out at `junk`. */
export const TOPIC = { stock: 'stock', sent: 'sent', junk: 'junk' } as const;

export interface Dialect {
  /** Also its consumer group. */
  readonly name: string;
  readonly port: keyof Endpoints;
  /** Comes before anything else. */
  readonly greeting: Buffer;
  /** For a consumer that must first be told where to begin. */
  readonly enquiry?: { readonly request: Buffer; readonly answer: RegExp };
  /** Asks for messages of the stock, with no acknowledgement. It may be repeated. */
  take(from: string): Buffer;
  send(): Buffer;
  mutated(random: Random): Buffer;
}

const { amqpMessage, amqpMethod, EVERY_TYPE, PROPERTIES, ROCKETMQ_PROPERTIES, remotingProperties } = samples;
const NOTHING = Buffer.alloc(0);
const BODY = Buffer.from('body');
const JUNK_QUEUE = `${TOPIC.junk}@g`;

const AMQP_DIALOGUE = [
  amqpMethod(1, 'queue.declare', { queue: 'made', arguments: EVERY_TYPE }),
  amqpMethod(1, 'exchange.declare', { exchange: 'made', type: 'headers' }),
  amqpMethod(1, 'queue.bind', { queue: 'made', exchange: 'made', arguments: EVERY_TYPE }),
  amqpMethod(1, 'basic.get', { queue: JUNK_QUEUE }),
  amqpMethod(1, 'basic.nack', { multiple: true }),
  amqpMethod(1, 'basic.consume', { queue: 'made' }),
];

const amqp: Dialect = {
  name: 'amqp',
  port: 'amqpPort',
  greeting: Buffer.concat([
    PROTOCOL_HEADER,
    amqpMethod(0, 'connection.start-ok', {
      clientProperties: Table.EMPTY,
      mechanism: 'PLAIN',
      response: Buffer.from(`\0${RUDE}\0${SECRET}`),
      locale: 'en_US',
    }),
    amqpMethod(0, 'connection.tune-ok', { channelMax: 9, frameMax: samples.FRAME_MAX }),
    amqpMethod(0, 'connection.open', { vhost: RUDE }),
    amqpMethod(1, 'channel.open'),
  ]),
  take: () => amqpMethod(1, 'basic.get', { queue: `${TOPIC.stock}@amqp` }),
  send: () => amqpMessage({ exchange: TOPIC.sent }, Properties.NONE.bytes, BODY),
  mutated(random) {
    if (random.chance(0.3)) return mutate([Buffer.concat(AMQP_DIALOGUE)], random);
    const properties = mutate(
      PROPERTIES.map(({ bytes }) => bytes),
      random,
    );
    const exchange = random.pick([TOPIC.junk, 'made']);
    return Buffer.concat([...AMQP_DIALOGUE, amqpMessage({ exchange }, properties, BODY)]);
  },
};

function request(line: string, headers: Record<string, string>, body: Buffer): Buffer {
  const all = Object.entries({ host: 'localhost', ...headers, 'content-length': body.length });
  return Buffer.concat([
    Buffer.from(`${line} HTTP/1.1\r\n${all.map((h) => `${h.join(': ')}\r\n`).join('')}\r\n`),
    body,
  ]);
}

function v1(method: string, path: string, body?: unknown): Buffer {
  const headers = { authorization: `Basic ${btoa(`${RUDE}:${SECRET}`)}`, 'content-type': 'application/json' };
  const url = `/v1/${path}${path.includes('?') ? '&' : '?'}vhost=${RUDE}`;
  return request(`${method} ${url}`, headers, body === undefined ? NOTHING : Buffer.from(JSON.stringify(body)));
}

const MESSAGE = { topic: TOPIC.junk, body: 'b', key: 'k', delay: '20ms', headers: { a: [1, { b: null }], CC: ['c'] } };
const V1_CALLS: readonly (readonly [string, string, object])[] = [
  ['POST', 'messages', MESSAGE],
  ['POST', 'messages', { queue: 'made', bodyBase64: 'AAE=', at: '2020-01-01 09:00', timezone: 'UTC', group: 'g' }],
  ['POST', 'messages/batch', { messages: [MESSAGE, { queue: 'made', body: '', ttl: '1s', level: 1 }] }],
  ['PATCH', 'keys/k', { delay: '1s' }],
  ['PUT', 'queues/limited', { arguments: { 'x-max-length': 5, 'x-retry-delays': '1s', 'x-message-ttl': 9 } }],
  ['POST', `queues/${JUNK_QUEUE}/receive`, { max: 5, lease: '1s' }],
  ['POST', `queues/${JUNK_QUEUE}/nack`, { receipts: ['q1.1b2c3d4e5.o1ulkao0.1'], delay: '1s' }],
  ['PUT', 'schedules/s', { cron: '0 9 * * *', timezone: 'UTC', message: { queue: 'made', body: '' } }],
  // Its pattern may come to match the stock, so it must drop nothing.
  ['PUT', 'policies/p', { pattern: '^made', priority: 1, definition: { 'dead-letter-exchange': 'made' } }],
  ['POST', 'exchanges/made/bind', { queue: 'made', routingKey: 'a.#', arguments: { 'x-match': 'any' } }],
  ['POST', 'jobs', { action: 'cancel', filter: { keyPrefix: 'k', dueBefore: '2020-01-01T00:00:00Z' } }],
];

const http: Dialect = {
  name: 'http',
  port: 'httpPort',
  greeting: NOTHING,
  take: () =>
    Buffer.concat([
      v1('POST', `queues/${TOPIC.stock}@http/receive`, { max: 2, lease: '1h' }),
      v1('GET', `queues/${TOPIC.stock}@idle/messages?limit=20`),
    ]),
  send: () => v1('POST', 'messages', { topic: TOPIC.sent, body: 'b' }),
  mutated(random) {
    const [method, path, body] = random.pick(V1_CALLS);
    return v1(method, path, mutateValue(body, random));
  },
};

const sign = (...parts: (string | Buffer)[]): string =>
  parts.reduce((hmac, part) => hmac.update(part), createHmac('sha1', SECRET)).digest('base64');

function signedFrame(code: number, given: object, body: Buffer = NOTHING): Buffer {
  const entries = Object.entries({ ...given, AccessKey: RUDE }).sort(([a], [b]) => (a < b ? -1 : 1));
  const fields = Object.fromEntries(entries.map(([name, value]) => [name.replace(/\W/g, ''), String(value)]));
  return samples.remotingFrame(code, { fields: { ...fields, Signature: sign(...Object.values(fields), body) }, body });
}

const heartbeat = (topic: string, groupName: string): object => ({
  clientID: RUDE,
  consumerDataSet: [{ groupName, subscriptionDataSet: [{ topic, subString: '*' }] }],
  producerDataSet: [{ groupName: 'shop' }],
});
const json = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));
const PULL = { queueId: 0, queueOffset: 0, sysFlag: 2, maxMsgNums: 32, suspendTimeoutMillis: 100 };
const STOCK_PULL = { ...PULL, topic: TOPIC.stock, consumerGroup: 'remoting', suspendTimeoutMillis: 30_000 };
const REMOTING_FIELDS = {
  ...{ ...PULL, topic: TOPIC.junk, consumerGroup: 'g', group: 'g', producerGroup: 'shop', commitOffset: 1, offset: 1 },
  ...{ delayLevel: 1, commitLogOffset: 1, tranStateTableOffset: 1, commitOrRollback: 8, recallHandle: 'djE' },
};

const remoting: Dialect = {
  name: 'remoting',
  port: 'rocketmqPort',
  greeting: NOTHING,
  enquiry: {
    request: Buffer.concat([
      signedFrame(REQUEST.heartbeat, {}, json(heartbeat(TOPIC.stock, 'remoting'))),
      signedFrame(REQUEST.readOffset, STOCK_PULL),
    ]),
    answer: /(?<="offset":")\d+(?=")/,
  },
  take: (queueOffset) => signedFrame(REQUEST.pull, { ...STOCK_PULL, queueOffset }),
  send: () => signedFrame(REQUEST.sendShort, { a: 'shop', b: TOPIC.sent }, BODY),
  mutated(random) {
    const odd = <T>(value: T): T => (random.chance(0.6) ? mutateValue(value, random) : value) as T;
    const i = remotingProperties(odd(random.pick(ROCKETMQ_PROPERTIES)) ?? {});
    const locking = { consumerGroup: 'g', mqSet: [{ topic: TOPIC.junk, brokerName: 'b', queueId: 0 }] };
    return Buffer.concat([
      signedFrame(REQUEST.heartbeat, {}, json(odd(heartbeat(TOPIC.junk, 'g')))),
      signedFrame(REQUEST.sendShort, odd({ a: 'shop', b: TOPIC.junk, e: 0, f: 0, g: 1, h: 0, i }), BODY),
      signedFrame(random.pick(Object.values(REQUEST)), odd(REMOTING_FIELDS), json(odd(locking))),
    ]);
  },
};

function signedRequest(method: string, topic: string, query = '', body: Buffer = NOTHING): Buffer {
  const [url, date] = [`/topics/${topic}/messages${query}`, new Date().toUTCString()];
  const authorization = `MQ ${RUDE}:${sign([method, '', '', date, url].join('\n'))}`;
  return request(`${method} ${url}`, { date, authorization }, body);
}

const HANDLES = Buffer.from('<ReceiptHandles><ReceiptHandle>z1-o1ulkao0-1b2c.1</ReceiptHandle></ReceiptHandles>');
const XML = samples.XML.map((text) => Buffer.from(text));

const aliyun: Dialect = {
  name: 'aliyun',
  port: 'aliyunPort',
  greeting: NOTHING,
  take: () => signedRequest('GET', TOPIC.stock, '?consumer=aliyun&numOfMessages=16'),
  send: () => signedRequest('POST', TOPIC.sent, '', XML[0]),
  mutated(random) {
    if (random.chance(0.6)) return signedRequest('POST', TOPIC.junk, '', mutate(XML, random));
    if (random.chance(0.3)) return signedRequest('GET', TOPIC.junk, '?consumer=g&numOfMessages=16');
    const query = `?consumer=g${random.pick(['', '&trans=commit'])}`;
    return signedRequest('DELETE', TOPIC.junk, query, mutate([HANDLES], random));
  },
};

export const DIALECTS: readonly Dialect[] = [amqp, http, remoting, aliyun];
