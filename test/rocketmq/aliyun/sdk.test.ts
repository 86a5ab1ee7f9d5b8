import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { connect } from '../../../src/client/index.ts';
import { DAY, MINUTE, SECOND, START } from '../../support/broker.ts';
import { connectClient } from '../../support/client.ts';
import { bodies, failure, handles, startAliyun } from './support.ts';

test('each group gets its own copy, by its tags and in its namespace, also if it comes later', async () => {
  const { broker, send, take, consumer } = await startAliyun();
  const text = ' <a href="x">&amp; 订单 😀</a>\r\n]] ';
  const sent = await send(text, { tag: 'paid', properties: { key: 'o-1', colour: '红' } });
  await send('other', { tag: 'new' });
  await send('elsewhere', { ns: 'MQ_INST_1' });

  const [first, second] = await take();
  expect(sent).toEqual({ MessageId: first.MessageId, MessageBodyMD5: hash('md5', text).toUpperCase() });
  expect(first).toMatchObject({
    ...sent,
    MessageBody: text,
    MessageTag: 'paid',
    MessageKey: 'o-1',
    Properties: { colour: '红' },
    PublishTime: String(START),
    FirstConsumeTime: String(START),
    NextConsumeTime: String(START + 5 * MINUTE),
    ConsumedTimes: '1',
  });
  expect(second.MessageBody).toBe('other');
  expect(await take()).toEqual([]);
  expect(bodies(await take(consumer('mail', { tag: 'shipped || paid' })))).toEqual([text]);
  expect(bodies(await take(consumer('billing', { ns: 'MQ_INST_1' })))).toEqual(['elsewhere']);
  expect(await broker.session().topics.group('MQ_INST_1%orders', 'MQ_INST_1%billing')).toMatchObject({ leased: 1 });
});

test('a deliver time is kept to the millisecond, and over a restart; a stop ends a waiting poll', async () => {
  const { broker, send, take, consumer, polling } = await startAliyun();
  await send('far', { properties: { at: START + 40 * DAY } });
  await send('soon', { properties: { at: START + 3 * SECOND } });
  await send('past', { properties: { at: START - DAY } });
  const ack = (messages) => consumer().ackMessage(handles(messages));
  const past = await take();
  expect(bodies(past)).toEqual(['past']);
  await broker.advance(3 * SECOND - 1);
  expect(await take()).toEqual([]);

  const { answer } = await polling(() => consumer().consumeMessage(16, 30));
  await broker.advance(1);
  const { body: soon } = await answer;
  expect(soon).toMatchObject([{ MessageBody: 'soon', StartDeliverTime: START + 3 * SECOND }]);
  await ack([...past, ...soon]);

  const timedOut = await polling(() => consumer().consumeMessage(1, 30));
  broker.networkClock.advance(30 * SECOND);
  expect(await timedOut.answer).toMatchObject(failure('MessageNotExist'));
  const stopped = await polling(() => consumer().consumeMessage(1, 30));
  await broker.restart({ downMs: 40 * DAY - 3 * SECOND - 1 });
  expect(await stopped.answer).toMatchObject(failure('MessageNotExist'));
  expect(await take()).toEqual([]);
  await broker.advance(1);
  expect(bodies(await take())).toEqual(['far']);
});

test('what is not acked comes again, and a stale handle acks nothing', async () => {
  const { broker, send, take, consumer } = await startAliyun();
  await broker.session().topics.useGroup('orders', 'billing', { retries: 1 });
  for (const body of ['a', 'b']) await send(body);
  const [a, b] = await take();
  await take(consumer('mail'));
  expect((await consumer('mail').ackMessage([a.ReceiptHandle])).code).toBe(404);
  expect((await consumer().ackMessage([a.ReceiptHandle])).code).toBe(204);

  await broker.advance(5 * MINUTE);
  const again = await take();
  expect(again).toMatchObject([{ MessageId: b.MessageId, ConsumedTimes: '2' }]);
  expect((await consumer().ackMessage(['', ...handles([a, b])])).body).toMatchObject([
    { ErrorCode: 'ReceiptHandleError', ReceiptHandle: '' },
    { ErrorCode: 'MessageNotExist', ReceiptHandle: a.ReceiptHandle },
    { ErrorCode: 'MessageNotExist', ReceiptHandle: b.ReceiptHandle },
  ]);
  await broker.advance(5 * MINUTE);
  expect(await broker.session().topics.group('orders', 'billing')).toMatchObject({ backlog: 0, dead: 1 });
});

test('ordered messages keep their order through a failure', async () => {
  const { broker, send, take, consumer } = await startAliyun();
  for (const body of ['a1', 'a2', 'b1', 'b2']) await send(body, { properties: { shard: body[0] } });
  const next = () => take(consumer(), 'consumeMessageOrderly');
  const first = await next();
  expect(first).toMatchObject([
    { MessageBody: 'a1', ShardingKey: 'a' },
    { MessageBody: 'b1', ShardingKey: 'b' },
  ]);
  expect(await next()).toEqual([]);
  await consumer().ackMessage([first[1].ReceiptHandle]);
  const second = await next();
  expect(bodies(second)).toEqual(['b2']);
  await consumer().ackMessage(handles(second));

  await broker.advance(MINUTE);
  const repeated = await next();
  expect(repeated).toMatchObject([{ MessageBody: 'a1', ConsumedTimes: '2' }]);
  await consumer().ackMessage(handles(repeated));
  expect(bodies(await next())).toEqual(['a2']);
});

test('a half message waits for its commit, and another producer answers for one that is silent', async () => {
  const { broker, send, take, producer, checker, polling } = await startAliyun();
  const half = (body, more) => send(body, { properties: { check: 20, ...more } });
  const [yes, no, silent] = [await half('yes'), await half('no'), await half('silent', { at: START + MINUTE })];
  expect(await take()).toEqual([]);
  expect((await producer().commit(yes.ReceiptHandle)).code).toBe(204);
  expect((await producer().commit(yes.ReceiptHandle)).code).toBe(204);
  expect((await producer().rollback(no.ReceiptHandle)).code).toBe(204);
  expect((await producer().commit(no.ReceiptHandle)).body).toMatchObject([{ ErrorCode: 'MessageNotExist' }]);
  const committed = await take();
  expect(committed).toMatchObject([{ MessageId: yes.MessageId, MessageBody: 'yes' }]);
  // Sent on with its properties, it would be held again.
  expect(JSON.stringify(committed)).not.toContain('__TransCheckT');

  await broker.advance(20 * SECOND - 1);
  expect(await take(checker(), 'consumeHalfMessage')).toEqual([]);
  const { answer } = await polling(() => checker().consumeHalfMessage(16, 30));
  await broker.advance(1);
  const { body: asked } = await answer;
  expect(asked).toMatchObject([{ MessageId: silent.MessageId, NextConsumeTime: String(START + 30 * SECOND) }]);
  await broker.advance(10 * SECOND);
  const [latest] = await take(checker(), 'consumeHalfMessage');
  expect(latest).toMatchObject({ MessageBody: 'silent', ConsumedTimes: '2' });
  for (const expired of handles([silent, ...asked]))
    expect((await producer().rollback(expired)).body).toMatchObject([{ ErrorCode: 'MessageNotExist' }]);
  expect((await checker().commit(latest.ReceiptHandle)).code).toBe(204);
  expect(await take()).toEqual([]);
  await broker.advance(30 * SECOND);
  expect(bodies(await take())).toEqual(['silent']);
});

test('a typed topic refuses other kinds, a transactional one holds all, and creation can be switched off', async () => {
  const { broker, send, take, consumer } = await startAliyun({ autoCreateTopics: false });
  await expect(send('x')).rejects.toMatchObject(failure('TopicNotExist', 'orders'));
  const { topics } = broker.session();
  await topics.put('orders', { type: 'delayed' });
  await topics.put('payments', { type: 'transactional' });
  await expect(take(consumer())).rejects.toMatchObject(failure('TopicNotExist', 'billing'));
  await expect(send('x')).rejects.toMatchObject(failure('InvalidArgument', 'only delayed'));
  await send('x', { properties: { at: START + 1 } });
  expect(await send('x', { topic: 'payments' })).toHaveProperty('ReceiptHandle');
  expect(await topics.list()).toMatchObject([{ scheduled: 1 }, { held: 1 }]);
});

test('messages cross to and from AMQP and /v1, whatever their bodies and headers', async () => {
  const { broker, send, take } = await startAliyun();
  const amqp = await connectClient(broker);
  const tarry = connect(`http://guest:guest@127.0.0.1:${broker.server.httpPort}`);
  for (const group of ['amqp', 'http']) await broker.session().topics.useGroup('orders', group);
  const cancelled = await send('never', { properties: { at: START + DAY } });
  await tarry.cancel({ id: cancelled.MessageId });
  await send('/wAB', { tag: 'paid', properties: { key: 'order:42', __BODYENCODING: 'base64' } });

  const { content, fields, properties } = await amqp.get('orders@amqp');
  expect([[...content], fields.routingKey, properties.headers.KEYS]).toEqual([[255, 0, 1], 'paid', 'order:42']);
  expect(await tarry.receive('orders@http')).toMatchObject([{ bodyBase64: '/wAB', headers: { KEYS: 'order:42' } }]);

  await amqp.publish('orders', 'a\u0001b', '', { messageId: 'm-1', headers: { link: 'a://b|c', n: 7, list: [1] } });
  await tarry.schedule({ exchange: 'orders', routingKey: 'bell', body: '\u0007', delay: '1s' });
  await broker.advance(SECOND);
  const [binary, empty, bell] = await take();
  expect(binary).toMatchObject({ MessageBody: '/wAB', MessageKey: 'order%3A42' });
  expect(binary.Properties.__BODYENCODING).toBe('base64');
  expect(empty).toMatchObject({ MessageId: 'm-1', MessageBody: '', MessageTag: 'a\ufffdb' });
  expect(empty.Properties).toEqual({ link: 'a%3A//b%7Cc', n: '7', 'x-attempt': '1' });
  expect(bell).toMatchObject({ MessageBody: 'Bw==', Properties: { __BODYENCODING: 'base64' } });
  expect((await broker.counts()).scheduled).toBe(0);
});

test("an access key opens its vhost, with its user's permissions, until it is deleted", async () => {
  const { broker, send, take, consumer, producer, checker } = await startAliyun();
  await broker.directory.putVhost('shop');
  await broker.session('shop').topics.useGroup('orders', 'billing');
  await broker.addUser('till', { shop: { write: '^orders$' } });
  await broker.addUser('clerk', { shop: { read: '^orders@billing$' } });
  const [till, clerk] = await Promise.all(
    ['till', 'clerk'].map((user) => broker.directory.createAccessKey({ user, vhost: 'shop' })),
  );
  await send('sold', { key: till });
  const half = await send('open', { key: till, properties: { check: 10 } });
  await broker.advance(10 * SECOND);

  const denied = (promise) => expect(promise).rejects.toMatchObject(failure('AccessDenied'));
  await denied(send('x', { key: clerk }));
  await denied(send('x', { key: till, topic: 'other' }));
  await denied(take(consumer('billing', { key: till })));
  await denied(take(checker({ key: clerk }), 'consumeHalfMessage'));
  expect((await producer({ key: clerk }).commit(half.ReceiptHandle)).code).toBe(404);
  expect(await take()).toEqual([]);
  const sold = await take(consumer('billing', { key: clerk }));
  expect(bodies(sold)).toEqual(['sold']);
  await denied(consumer('billing', { key: till }).ackMessage(handles(sold)));
  expect(bodies(await take(checker({ key: till }), 'consumeHalfMessage'))).toEqual(['open']);

  await broker.directory.deleteAccessKey(till.id);
  await expect(send('x', { key: till })).rejects.toMatchObject(failure('InvalidAccessKeyId'));
});

test('properties named CC and BCC arrive as they were sent, and route nothing', async () => {
  const { send, take, consumer } = await startAliyun();
  const properties = { CC: 'ann', BCC: 'bob' };
  await send('mail', { tag: 'remind', properties });
  expect(await take()).toMatchObject([{ Properties: properties }]);
  expect(await take(consumer('other', { tag: 'ann||bob' }))).toEqual([]);
});
