import { expect, it } from 'vitest';
import { HOUR, MINUTE, START } from '../support/broker.ts';
import { iso, startApi } from './api.ts';

const PROPERTIES = {
  contentType: 'application/json',
  contentEncoding: 'identity',
  priority: 3,
  correlationId: '关联',
  replyTo: 'replies',
  messageId: 'm-1',
  type: 'order.timeout',
  appId: 'shop',
  userId: 'guest',
  timestamp: 1_893_456_000,
};
const BINARY = Buffer.from([0, 255, 254, 1]);

/** The same values, as JSON has them and as amqplib has them. */
const PLAIN = {
  text: '007',
  count: -5,
  wide: 2 ** 53 - 1,
  ratio: 1.5,
  yes: true,
  none: null,
  list: [1, 'a', { b: [] }],
};
const AS_JSON = {
  ...PLAIN,
  bytes: { $type: 'bytes', value: BINARY.toString('base64') },
  time: { $type: 'timestamp', value: 1_700_000_000 },
  price: { $type: 'decimal', value: 1999, places: 2 },
};
const AS_AMQP = {
  ...PLAIN,
  bytes: BINARY,
  time: { '!': 'timestamp', value: 1_700_000_000 },
  price: { '!': 'decimal', value: { places: 2, digits: 1999 } },
};

async function start() {
  const api = await startApi();
  await api.put('/v1/queues/q');
  const channel = await api.broker.channel();
  await channel.bindQueue('q', 'amq.topic', 'order.*');
  return { api, channel };
}

it('delivers over AMQP all that was sent over HTTP', async () => {
  const { api, channel } = await start();
  await api.send({
    exchange: 'amq.topic',
    routingKey: 'order.timeout',
    delay: '30m',
    key: 'order:42',
    mode: 'keep',
    group: 'customer:7',
    ttl: '1h',
    bodyBase64: BINARY.toString('base64'),
    headers: AS_JSON,
    ...PROPERTIES,
  });
  await api.broker.advance(30 * MINUTE);
  const { content, fields, properties } = await channel.get('q');
  expect(content).toEqual(BINARY);
  expect(fields).toMatchObject({ exchange: 'amq.topic', routingKey: 'order.timeout' });
  expect(properties).toEqual({
    ...PROPERTIES,
    deliveryMode: 2,
    expiration: '3600000',
    headers: {
      ...AS_AMQP,
      'x-message-group': 'customer:7',
      'x-released-key': 'order:42',
      'x-due-at': START + 30 * MINUTE,
    },
  });
});

it('shows and delivers over HTTP all that was published over AMQP', async () => {
  const { api, channel } = await start();
  const labels = {
    'x-deliver-in': '30m',
    'x-schedule-key': 'order:42',
    'x-schedule-mode': 'keep',
    'x-message-group': 7,
  };
  channel.publish('amq.topic', 'order.timeout', BINARY, {
    ...PROPERTIES,
    expiration: HOUR,
    headers: { ...AS_AMQP, ...labels },
  });
  await channel.waitForConfirms();
  const expected = {
    ...PROPERTIES,
    key: 'order:42',
    group: '7',
    ttl: HOUR,
    dueAt: iso(30 * MINUTE),
    exchange: 'amq.topic',
    routingKey: 'order.timeout',
    bodyBase64: BINARY.toString('base64'),
    headers: AS_JSON,
  };
  const { id, ...pending } = await api.get('/v1/keys/order:42');
  const lane = { kind: 'exchange', name: 'amq.topic' };
  expect(pending).toEqual({ ...expected, state: 'scheduled', lane, mayChange: true });
  await api.broker.advance(30 * MINUTE);
  expect(await api.receive('q', { lease: '1m' })).toEqual([
    { ...expected, id, attempt: 1, receipt: expect.any(String), leaseUntil: iso(31 * MINUTE) },
  ]);
});

it('gives no due time to a message that was never scheduled', async () => {
  const { api, channel } = await start();
  channel.sendToQueue('q', Buffer.from('\ufeff现在'));
  await channel.waitForConfirms();
  const [message] = await api.receive('q');
  expect(message).toMatchObject({ body: '\ufeff现在', attempt: 1 });
  expect(message).not.toHaveProperty('dueAt');
});

it('never rounds a 64-bit number that came over AMQP', async () => {
  const { api, channel } = await start();
  const headers = { id: { '!': 'long', value: 2n ** 63n - 1n }, whole: { '!': 'double', value: 5 } };
  channel.sendToQueue('q', Buffer.alloc(0), { headers, timestamp: 2 ** 60 });
  await channel.waitForConfirms();
  expect(await api.receive('q')).toMatchObject([
    {
      timestamp: '1152921504606846976',
      headers: { id: { $type: 'integer', value: '9223372036854775807' }, whole: { $type: 'float', value: '5' } },
    },
  ]);
});

it('gives back headers that JSON or JavaScript could mistake for something else', async () => {
  const { api } = await start();
  const headers = JSON.parse(`{
    "__proto__": {"__proto__": 1}, "constructor": {"prototype": 2}, "$type": "bytes", "": "", "名": "值",
    "dotnet": {"$type": "Shop.Order, Shop", "value": 1},
    "wrapped": {"$type": "table", "value": {"$type": "bytes", "value": "not base64"}},
    "wide": [{"$type": "integer", "value": "-9223372036854775808"}, {"$type": "timestamp", "value": "18446744073709551615"}],
    "floats": [{"$type": "float", "value": "NaN"}, {"$type": "float", "value": "-0"}, {"$type": "float", "value": "1e+300"}],
    "deep": ${'['.repeat(31)}${']'.repeat(31)}
  }`);
  await api.send({ queue: 'q', headers, timestamp: '18446744073709551615', type: 'after it' });
  const [message] = await api.receive('q');
  expect(JSON.stringify(message.headers)).toBe(JSON.stringify(headers));
  expect(message).toMatchObject({ timestamp: '18446744073709551615', type: 'after it' });
});

it("shares a delayed exchange with the plugin's clients", async () => {
  const { api, channel } = await start();
  await channel.assertExchange('delayed', 'x-delayed-message', { arguments: { 'x-delayed-type': 'fanout' } });
  await channel.bindQueue('q', 'delayed', '');
  channel.publish('delayed', '', Buffer.from('plugin'), { headers: { 'x-delay': MINUTE } });
  await channel.waitForConfirms();
  expect((await api.get('/v1/messages')).messages.map(({ headers }) => headers)).toEqual([{}]);
  await api.broker.advance(MINUTE);
  const [{ body, headers, dueAt }] = await api.receive('q');
  expect({ dueAt, headers }).toEqual({ dueAt: iso(MINUTE), headers: { 'x-delay': -MINUTE } });
  expect(await api.send({ exchange: 'delayed', delay: '1m', body, headers })).toMatchObject({ dueAt: iso(2 * MINUTE) });
});

it('carries the largest body and the largest headers', async () => {
  const { api, channel } = await start();
  const body = Buffer.alloc(16 << 20, BINARY);
  const headers = { filler: 'x'.repeat(65_000) };
  await api.send({ queue: 'q', bodyBase64: body.toString('base64'), headers });
  await api.broker.advance(0);
  const { content, properties } = await channel.get('q');
  expect(content.equals(body)).toBe(true);
  expect(properties.headers).toMatchObject(headers);
});
