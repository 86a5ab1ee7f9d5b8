import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { SECOND } from '../../support/broker.ts';
import { range } from '../../support/client.ts';
import { APACHE, LIBRARIES } from '../../support/rocketmq.ts';
import { bodiesOf, start } from './kit.ts';

const EVERY_BYTE = Buffer.from(range(256).map(Number));

describe.each(LIBRARIES)('%s', (library) => {
  test('sync, async and one-way sends arrive whole, with the ids that the producer reported', async () => {
    const { producer, consumer, reach } = await start({ library });
    const shop = await producer();
    const message = { tag: 'paid', keys: 'order-1 顾客-7', properties: { city: '杭州 a:b|c' } };

    const ids = {};
    for (const how of ['sync', 'async', 'oneway']) ids[how] = await shop.send({ ...message, body: how }, how);
    ids.bytes = await shop.send({ ...message, body: EVERY_BYTE });

    const received = await (await consumer()).receive(4);
    const withId = (id) => received.find((each) => each.id === id);
    for (const how of ['sync', 'async', 'oneway']) {
      expect(withId(ids[how])).toMatchObject({ ...message, topic: 'orders', body: how, retries: 0 });
    }
    expect(withId(ids.bytes).bytes).toEqual(EVERY_BYTE);
    await reach({ backlog: 0, dead: 0 });
    expect(received).toHaveLength(4);
  });

  test('messages cross to and from AMQP and HTTP', async () => {
    const { broker, tarry, producer, consumer, released } = await start({ library });
    const channel = await broker.channel();
    await broker.session().topics.put('orders');
    await broker.session().topics.putGroup('orders', 'rabbits');
    const shop = await producer();

    const id = await shop.send({ body: EVERY_BYTE, tag: 'paid', keys: 'order-1', properties: { city: '杭州' } });

    const route = { exchange: 'orders', routingKey: 'paid' };
    const properties = { messageId: id, headers: { KEYS: 'order-1', city: '杭州' } };
    expect(await channel.get('orders@rabbits')).toMatchObject({ content: EVERY_BYTE, fields: route, properties });
    expect(await released()).toMatchObject([{ ...route, ...properties, bodyBase64: EVERY_BYTE.toString('base64') }]);

    channel.publish('orders', 'amqp', EVERY_BYTE, { messageId: 'm-1', headers: { KEYS: 'order-2', items: 3 } });
    await channel.waitForConfirms();
    await tarry.schedule({ topic: 'orders', tag: 'http', body: '你好', delay: 0, headers: { city: 'Oslo' } });

    const received = await (await consumer({ tags: 'amqp || http' })).receive(2);
    expect(received.sort((a, b) => a.tag.localeCompare(b.tag))).toMatchObject([
      { tag: 'amqp', id: 'm-1', keys: 'order-2', bytes: EVERY_BYTE, properties: { items: '3' } },
      { tag: 'http', body: '你好', properties: { city: 'Oslo' } },
    ]);
  });

  test('a namespace is the start of the names of its topics and groups', async () => {
    const { producer, consumer, released, reach } = await start({ library });
    const namespace = 'MQ_INST_1_shop';
    await (await producer()).send('outside');
    await (await producer({ namespace })).send('inside');

    const billing = await consumer({ namespace });

    expect(await billing.receive(1)).toMatchObject([{ topic: 'orders', body: 'inside' }]);
    await reach({ backlog: 0 }, `${namespace}%billing`, `${namespace}%orders`);
    expect(bodiesOf(await released())).toEqual(['outside']);
  });

  test('a large body is stored as it was before the client compressed it', async () => {
    const { producer, released } = await start({ library });
    const body = range(5000).join(' ');
    const compressions = library === 'ons' ? ['ZLIB'] : ['ZLIB', 'LZ4', 'ZSTD'];

    for (const compression of compressions) await (await producer({ compression })).send({ body, tag: compression });

    expect(await released()).toMatchObject(compressions.map((routingKey) => ({ routingKey, body })));
  });

  test('a refusal reaches the sender with its reason, and the next send goes through', async () => {
    const { broker, producer, released } = await start({ library, autoCreateTopics: false });
    await broker.session().topics.put('orders', { type: 'normal' });
    const shop = await producer();

    const send = (properties) => shop.send({ body: 'refused', properties });
    await expect(send({ __STARTDELIVERTIME: String(broker.clock.now() + 1000) })).rejects.toThrow(/normal/);
    await expect(shop.send({ body: 'refused', topic: 'nowhere' })).rejects.toThrow(/nowhere/);
    await shop.send('taken');

    expect(bodiesOf(await released())).toEqual(['taken']);
    expect(await broker.session().topics.list()).toMatchObject([{ name: 'orders', scheduled: 0 }]);
  });
});

describe.each(APACHE)('%s', (library) => {
  test('a batch arrives as its messages, each with its own id, tag and flag', async () => {
    const { producer, consumer } = await start({ library });
    const batch = range(3).map((body) => ({ body, tag: `tag-${body}`, settings: { flag: Number(body) } }));

    const ids = (await (await producer()).sendBatch(batch)).split(',');

    const received = await (await consumer()).receive(3);
    expect(received.sort((a, b) => a.flag - b.flag)).toMatchObject(
      batch.map(({ body, tag }, flag) => ({ body, tag, flag, id: ids[flag] })),
    );
  });

  test('binary headers serve as well as JSON, signed too', async () => {
    const { producer, consumer, reach } = await start({ library });
    const options = { binary: true, key: { id: 'guest', secret: 'guest' } };
    const message = { body: 'one', tag: 'paid', properties: { city: '杭州' } };

    const id = await (await producer(options)).send(message);

    expect(await (await consumer(options)).receive(1)).toMatchObject([{ ...message, id }]);
    await reach({ backlog: 0 });
  });
});

test("Alibaba's consumer sees the deliver time and the sharding key that were sent", async () => {
  const { broker, producer, consumer } = await start({ library: 'ons' });
  const startDeliverTime = broker.clock.now() - 1;

  await (await producer({ orderly: true })).send({ body: 'one', orderKey: '顾客-7', settings: { startDeliverTime } });

  expect(await (await consumer()).receive(1)).toMatchObject([{ shardingKey: '顾客-7', startDeliverTime }]);
});

test('the largest body that a client sends by default comes back whole, also after a failure', async () => {
  const { broker, producer, consumer, reach } = await start({ library: 'apache-4' });
  const body = randomBytes(4 << 20);
  await (await producer({ settings: { sendMsgTimeout: 30_000 } })).send({ body });
  const billing = await consumer({ handle: ({ retries }) => (retries === 0 ? 'later' : 'done') });

  await reach({ retrying: 1 });
  await broker.advance(10 * SECOND);

  expect((await billing.receive(2)).map(({ bytes }) => bytes.equals(body))).toEqual([true, true]);
});
