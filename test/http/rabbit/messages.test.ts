import { expect, test, vi } from 'vitest';
import { MINUTE, START } from '../../support/broker.ts';
import { message, refused, startManagement } from './api.ts';

const payloads = (messages) => messages.map(({ payload, redelivered }) => payload + (redelivered ? '*' : ''));

test('keeps properties and bytes between HTTP and AMQP', async () => {
  const api = await startManagement();
  await api.put('/queues/%2F/q');
  const headers = { whole: 1, list: [1.5, 'x', { deep: true }] };
  const properties = { content_type: 'text/plain', delivery_mode: 2, timestamp: 5, user_id: 'guest', headers };
  expect(await api.publish('', 'q', 'héllo', { properties })).toEqual({ routed: true });
  await api.publish('amq.default', 'q', '/wA=', { payload_encoding: 'base64' });
  const common = { exchange: '', routing_key: 'q', redelivered: false };
  expect(await api.take('q', { ackmode: 'ack_requeue_true' })).toEqual([
    { ...common, message_count: 1, properties, payload: 'héllo', payload_bytes: 6, payload_encoding: 'string' },
    { ...common, message_count: 0, properties: {}, payload: '/wA=', payload_bytes: 2, payload_encoding: 'base64' },
  ]);
  const got = await (await api.broker.channel()).get('q');
  expect(got.content.toString()).toBe('héllo');
  expect(got.properties).toMatchObject({ contentType: 'text/plain', timestamp: 5, headers });
});

test('requeues, dead-letters or removes what it gets, as the ackmode says', async () => {
  const api = await startManagement();
  await api.put('/queues/%2F/dead');
  await api.put('/queues/%2F/q', { arguments: { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': 'dead' } });
  for (const payload of ['one', 'two', 'three']) await api.publish('', 'q', payload);
  expect(payloads(await api.take('q', { count: '2', truncate: 1, ackmode: 'reject_requeue_true' }))).toEqual([
    'o',
    't',
  ]);
  expect(payloads(await api.take('q', { count: 1, ackmode: 'reject_requeue_false' }))).toEqual(['one*']);
  expect(payloads(await api.take('q', { encoding: 'base64' }))).toEqual([`${btoa('two')}*`, btoa('three')]);
  expect(await api.broker.counts()).toMatchObject({ ready: 1, leased: 0 });
  const [dead] = await api.take('dead');
  expect(dead.properties.headers['x-death']).toMatchObject([{ reason: 'rejected', queue: 'q', time: START / 1000 }]);
});

test('ends a get when its answer is large, and leaves the rest', async () => {
  const api = await startManagement();
  await api.put('/queues/%2F/q');
  const channel = await api.broker.channel();
  for (let count = 0; count < 3; count++) channel.sendToQueue('q', Buffer.alloc(8 << 20));
  await channel.waitForConfirms();
  expect(await api.take('q', { truncate: 0 })).toMatchObject([{ message_count: 2 }, { payload_bytes: 8 << 20 }]);
  expect(await api.broker.counts()).toMatchObject({ ready: 1, leased: 0 });
});

test('delays, counts and cancels', async () => {
  const api = await startManagement();
  await api.put('/exchanges/%2F/later', { type: 'x-delayed-message', arguments: { 'x-delayed-type': 'fanout' } });
  await api.put('/queues/%2F/q');
  await api.post('/bindings/%2F/e/later/q/q', {});
  for (const key of ['paid', 'unpaid']) {
    await api.publish('later', '', key, { properties: { headers: { 'x-delay': MINUTE, 'x-schedule-key': key } } });
  }
  expect(await api.get('/exchanges/%2F/later')).toMatchObject({ messages_delayed: 2 });
  expect(await api.publish('tarry.cancel', 'paid', '')).toEqual({ routed: true });
  expect(await api.publish('tarry.cancel', 'paid', '')).toEqual({ routed: false });
  expect(await api.take('q')).toEqual([]);
  await api.broker.advance(MINUTE);
  expect(payloads(await api.take('q'))).toEqual(['unpaid']);
});

test('says why a message was not stored', async () => {
  const api = await startManagement();
  await api.put('/queues/%2F/q');
  await api.put('/queues/%2F/full', { arguments: { 'x-max-length': 0, 'x-overflow': 'reject-publish' } });
  expect(await api.publish('amq.topic', 'nowhere', '')).toEqual({ routed: false });
  for (const [input, reason] of [
    [message('full', ''), /length limit/],
    [message('q', '!', { payload_encoding: 'base64' }), /not base64/],
    [message('q', '', { payload_encoding: 'hex' }), /one of string, base64/],
    [message('q', '', { properties: { user_id: 'ann' } }), /your own name/],
    [message('q', '', { properties: { priority: 256 } }), /priority must be/],
    [message('q', '', { properties: { expiration: 'soon' } }), /expiration/],
  ]) {
    expect(await api.call('POST', '/exchanges/%2F/amq.default/publish', input)).toEqual(refused(400, reason));
  }
  expect(await api.broker.counts()).toMatchObject({ ready: 0 });
});

test('fails the alarm checks and refuses a publish while the disk is full, but stays in service', async () => {
  const api = await startManagement();
  const statuses = (checks) => Promise.all(checks.map(async (path) => (await api.call('GET', path)).status));
  const checks = ['/health/checks/alarms', '/aliveness-test/%2F', '/health/checks/is-in-service'];
  const { gate } = api.broker.server.broker.services[0].engine;
  expect(await statuses(checks)).toEqual([200, 200, 200]);

  gate.setPressure('disk-low');
  expect(await statuses(checks)).toEqual([503, 503, 200]);
  expect(await api.get('/nodes')).toMatchObject([{ disk_free_alarm: true }]);
  expect(await api.call('POST', '/exchanges/%2F/amq.topic/publish', message('', ''))).toEqual(refused(503, /disk/));
  expect(await api.publish('tarry.cancel', 'key', '')).toEqual({ routed: false });
  gate.setPressure('store-away');
  expect(await statuses(checks)).toEqual([503, 503, 503]);
  gate.setPressure(undefined);
});

test('lists connections and consumers, and closes a connection with a reason', async () => {
  const api = await startManagement();
  await api.put('/queues/%2F/q');
  const connection = await api.broker.connect();
  const closed = new Promise((resolve) => connection.once('close', resolve));
  const channel = await api.broker.channel(connection);
  await channel.prefetch(5);
  await channel.consume('q', () => {}, { consumerTag: 'worker' });
  await api.publish('', 'q', 'one');

  const [{ name, ...shown }] = await api.get('/connections');
  expect(shown).toMatchObject({ user: 'guest', vhost: '/', channels: 1, client_properties: { product: 'amqplib' } });
  const consumer = {
    consumer_tag: 'worker',
    prefetch_count: 5,
    ack_required: true,
    channel_details: { connection_name: name },
  };
  expect(await api.get('/consumers')).toMatchObject([consumer]);
  expect(await api.get('/queues/%2F/q')).toMatchObject({ messages_unacknowledged: 1, consumer_details: [consumer] });
  expect(await api.get('/overview')).toMatchObject({
    queue_totals: { messages: 1, messages_ready: 0 },
    object_totals: { connections: 1, channels: 1, consumers: 1, queues: 1 },
  });

  await api.delete(`/connections/${encodeURIComponent(name)}`, undefined, { 'x-reason': 'moving house' });
  expect((await closed).message).toMatch(/320.*moving house/);
  await vi.waitFor(async () => expect(await api.get('/connections/username/guest')).toEqual([]));
});
