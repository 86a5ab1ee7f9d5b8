import { describe, expect, test } from 'vitest';
import { deferred } from '../../../src/core/deferred.ts';
import { HOUR, SECOND } from '../../support/broker.ts';
import { range } from '../../support/client.ts';
import { APACHE, eventually, LIBRARIES } from '../../support/rocketmq.ts';
import { bodiesOf, quickRetries, start, withPostgres } from './kit.ts';

describe.each(withPostgres('apache-5'))('$library, $store', (choice) => {
  test('each group gets all that its tags match, and its members share that as they come and go', async () => {
    const { producer, consumer, reach } = await start(choice);
    const [shop, first, second, audit] = await Promise.all([
      producer(),
      consumer({ tags: 'paid' }),
      consumer({ tags: 'paid' }),
      consumer({ group: 'audit' }),
    ]);
    const paid = [];
    const pay = async () => {
      paid.push(String(paid.length));
      await shop.send({ body: paid.at(-1), tag: 'paid' });
    };
    await shop.send({ body: 'placed', tag: 'placed' });

    await eventually(() => pay().then(() => Math.min(first.received.length, second.received.length))).toBeGreaterThan(
      0,
    );
    await reach({ backlog: 0 });
    await first.close();
    for (const _ of range(10)) await pay();
    await reach({ backlog: 0 });

    expect([...first.bodies(), ...second.bodies()].sort()).toEqual(paid.toSorted());
    expect(bodiesOf(await audit.receive(paid.length + 1)).sort()).toEqual([...paid, 'placed'].sort());
  });

  test('a failure is retried along the delay levels, and then goes to the dead-letter queue', async () => {
    const { broker, tarry, producer, consumer, reach } = await start(choice);
    const handle = ({ body }) => (body === 'bad' ? 'later' : 'done');
    const [shop, billing] = await Promise.all([producer(), consumer({ handle, settings: { maxReconsumeTimes: 2 } })]);
    const id = await shop.send({ body: 'bad', tag: 'paid', keys: 'order-1' });
    await shop.send('good');

    for (const levelMs of [10 * SECOND, 30 * SECOND]) {
      await reach({ retrying: 1, backlog: 1 });
      await broker.advance(levelMs - 1);
      const tries = billing.received.length;
      expect(await broker.counts()).toMatchObject({ scheduled: 1 });
      await broker.advance(1);
      await billing.receive(tries + 1);
    }

    await reach({ backlog: 0, dead: 1 });
    expect(billing.received.filter(({ body }) => body === 'bad')).toMatchObject(
      [0, 1, 2].map((retries) => ({ id, retries, topic: 'orders', tag: 'paid', keys: 'order-1' })),
    );
    expect(await tarry.receive('orders@billing@dead')).toMatchObject([{ body: 'bad', messageId: id }]);
  });

  test('ordered messages keep their order through a failure, which holds up no other key', async () => {
    const { producer, consumer, reach } = await start(choice);
    const shop = await producer({ orderly: true });
    for (const step of range(4))
      for (const orderKey of ['a', 'b']) await shop.send({ body: orderKey + step, orderKey });
    const done = [];
    const handle = ({ body, retries }) => {
      if (body === 'a1' && (retries === 0 || !done.includes('b3'))) return 'later';
      done.push(body);
      return 'done';
    };
    const settings = quickRetries(choice.library);

    const members = await Promise.all(range(2).map(() => consumer({ orderly: true, handle, settings })));

    await eventually(() => done).toHaveLength(8);
    for (const key of ['a', 'b']) {
      expect(done.filter((body) => body.startsWith(key))).toEqual(range(4).map((step) => key + step));
    }
    expect(members.flatMap(({ bodies }) => bodies()).filter((body) => body === 'a1').length).toBeGreaterThan(1);
    await reach({ backlog: 0, dead: 0 });
  });
});

test('a backlog far larger than a client may hold drains, each message once, while one listener is stuck', async () => {
  const { tarry, broker, consumer, reach } = await start({ library: 'apache-4' });
  const [bodies, stuck] = [range(2000), deferred()];
  await broker.session().topics.put('orders');
  await tarry.scheduleBatch(bodies.map((body) => ({ topic: 'orders', body, delay: 0 })));

  const billing = await consumer({ handle: ({ body }) => (body === '0' ? stuck.promise : 'done') });

  await billing.receive(bodies.length);
  stuck.resolve('done');
  await reach({ backlog: 0, dead: 0 });
  expect(billing.bodies().sort()).toEqual(bodies.toSorted());
});

test.each(LIBRARIES)(
  '%s: an ordered message that has used up its retries goes to the dead-letter queue, and the next follows',
  async (library) => {
    const { tarry, producer, consumer, reach } = await start({ library });
    const shop = await producer({ orderly: true });
    for (const body of ['bad', 'next']) await shop.send({ body, orderKey: 'a' });
    const settings = { maxReconsumeTimes: 1, ...quickRetries(library) };

    const billing = await consumer({
      orderly: true,
      settings,
      handle: ({ body }) => (body === 'bad' ? 'later' : 'done'),
    });

    expect(bodiesOf(await billing.receive(3))).toEqual(['bad', 'bad', 'next']);
    await reach({ backlog: 0, dead: 1 });
    expect(bodiesOf(await tarry.receive('orders@billing@dead'))).toEqual(['bad']);
  },
);

test.each([
  { library: 'apache-4', settings: { messageModel: 'BROADCASTING' }, reason: /broadcasting is not supported/ },
  { library: 'apache-5', settings: { consumeFromWhere: 'CONSUME_FROM_TIMESTAMP' }, reason: /no log to rewind/ },
])('$library: a consumer is told $reason, and takes nothing', async ({ library, settings, reason }) => {
  const { broker, producer, consumer } = await start({ library });
  await (await producer()).send('one');

  const refused = await consumer({ settings });

  // The libraries keep the remark to their own logs.
  await eventually(() => JSON.stringify(broker.log.lines)).toMatch(reason);
  expect(bodiesOf(await (await consumer()).receive(1))).toEqual(['one']);
  expect(refused.received).toEqual([]);
});

describe.each(APACHE)('%s', (library) => {
  test('a listener chooses the level of a retry, or the dead-letter queue', async () => {
    const { broker, producer, consumer, reach } = await start({ library });
    const handle = ({ body, retries }) => (retries === 0 ? body : 'done');
    const [shop, billing] = await Promise.all([producer(), consumer({ handle })]);
    for (const body of ['level 17', 'level -1']) await shop.send(body);

    await reach({ retrying: 1, backlog: 1, dead: 1 });
    await broker.advance(HOUR - 1);
    expect(await broker.counts()).toMatchObject({ scheduled: 1 });
    await broker.advance(1);

    expect((await billing.receive(3))[2]).toMatchObject({ body: 'level 17', retries: 1 });
  });

  test('rewinding and SQL filters are refused with a reason', async () => {
    const { consumer } = await start({ library });

    await expect((await consumer()).rewind('orders')).rejects.toThrow(/rewind/i);
    await expect(consumer({ group: 'picky', sql: 'price > 5' })).rejects.toThrow(/SQL/);
  });
});
