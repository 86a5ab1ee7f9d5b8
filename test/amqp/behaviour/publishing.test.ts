import { expect, test } from 'vitest';
import { bodyOf, call, connectClient, deadTo, range, startClient, typed } from '../../support/client.ts';

test('properties and typed headers arrive as they were sent, also after a delay and a death', async () => {
  const client = await startClient();
  await client.queue('dead');
  await client.queue('jobs', deadTo('dead'));
  const headers = {
    text: 'zahlen 支付',
    big: 2 ** 40,
    ratio: 0.25,
    flag: false,
    nothing: null,
    raw: Buffer.from([0, 255]),
    when: typed('timestamp', 1_900_000_000),
    price: typed('decimal', { places: 2, digits: 1999 }),
    nested: { list: [1, 'two', { three: 3 }] },
  };
  const properties = {
    contentType: 'text/plain',
    contentEncoding: 'identity',
    deliveryMode: 2,
    priority: 7,
    correlationId: 'c-1',
    replyTo: 'answers',
    messageId: 'm-1',
    timestamp: 1_900_000_001,
    type: 'order',
    userId: 'guest',
    appId: 'shop',
  };
  await client.send('jobs', 'later', { ...properties, headers: { ...headers, 'x-deliver-in': 1 } });
  await client.send('jobs', 'now', { ...properties, headers, expiration: '5000' });
  expect((await client.reject('jobs')).properties).toEqual({ ...properties, headers, expiration: '5000' });
  await client.advance(1);
  await client.reject('jobs');
  const dead = await client.drain('dead', (message) => message.properties);
  expect(dead).toMatchObject(Array(2).fill({ ...properties, headers, expiration: undefined }));
});

test('bodies of no bytes and of many frames arrive whole, with no properties added', async () => {
  const client = await startClient();
  await client.queue('files');
  const large = range(200_000).join();
  await client.send('files', ['', large]);
  const narrow = await connectClient(client.broker, '?frameMax=4096');
  const [empty, full] = await narrow.drain('files', (message) => message);
  expect(bodyOf(empty)).toBe('');
  expect(empty.properties).toEqual({ headers: {} });
  expect(bodyOf(full) === large).toBe(true);
});

test('only an unroutable mandatory message comes back, ahead of its confirm', async () => {
  const client = await startClient();
  await client.queue('jobs');
  await client.send('jobs', 'routed', { mandatory: true });
  await client.send('absent', 'dropped');
  const returnedByThen = await new Promise((resolve) => {
    const options = { mandatory: true, messageId: 'm-1' };
    client.channel.publish('amq.direct', 'absent', Buffer.from('back'), options, () => resolve([...client.returned]));
  });
  expect(returnedByThen).toMatchObject([
    {
      fields: { replyCode: 312, replyText: 'NO_ROUTE', exchange: 'amq.direct', routingKey: 'absent' },
      properties: { messageId: 'm-1' },
      content: Buffer.from('back'),
    },
  ]);
  expect(await client.counts()).toMatchObject({ ready: 1, parked: 0 });
});

test('acks and nacks of a pipelined run each reach their own publish', async () => {
  const client = await startClient();
  await client.queue('open');
  await client.queue('shut', { 'x-max-length': 0, 'x-overflow': 'reject-publish' });
  const queues = range(300).map((_, index) => (index % 7 === 3 ? 'shut' : 'open'));
  const confirmed = await Promise.all(queues.map((queue) => client.publish('', queue, '')));
  expect(confirmed).toEqual(queues.map((queue) => queue === 'open'));
});

test('a refused publish ends the channel: what came before is confirmed, and what came behind is not stored', async () => {
  const client = await startClient();
  await client.queue('jobs');
  const sender = await connectClient(client.broker);
  const confirmed = await Promise.all([
    sender.publish('', 'jobs', 'before'),
    sender.publish('absent', 'jobs', 'refused'),
    sender.publish('', 'jobs', 'behind'),
  ]);
  expect(confirmed).toEqual([true, false, false]);
  expect(await client.drain('jobs')).toEqual(['before']);
});

test('delivery mode does not change the order', async () => {
  const client = await startClient();
  await client.queue('jobs');
  await Promise.all(range(20).map((body, index) => client.publish('', 'jobs', body, { persistent: index % 3 === 0 })));
  expect(await client.drain('jobs')).toEqual(range(20));
});

test('a wrong user id or CC is refused with the cause', async () => {
  const client = await startClient();
  expect(await client.publishRefusal('', 'jobs', { userId: 'admin' })).toMatch(/^406 user_id .*'admin'/);
  expect(await client.publishRefusal('', 'jobs', { headers: { BCC: 'one' } })).toMatch(/^406 .*BCC .*array/);
  expect(await client.publishRefusal('', 'jobs', { CC: range(1001) })).toMatch(/^406 .*limit is 1000/);
});

test.each([
  ['immediate', (channel) => channel.sendMessage({ exchange: '', routingKey: '', immediate: true }, {}, Buffer.of())],
  ['prefetch_size', (channel) => call(channel, 'basic.qos', { prefetchSize: 1 })],
  ['requeue=false', (channel) => call(channel, 'basic.recover', { requeue: false })],
  ['active=false', (channel) => call(channel, 'channel.flow', { active: false })],
])('%s closes the connection as not implemented', async (cause, action) => {
  const client = await startClient();
  expect(await client.refusal(action)).toMatch(new RegExp(`^540 .*${cause}`));
  expect(client.connection.failure.code).toBe(540);
});
