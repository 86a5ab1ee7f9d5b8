import { expect, test } from 'vitest';
import { bodiesOf, CODE, DENIED, ERROR, heartbeat, OK, refusal, sending, startRemoting } from './support.ts';

const LATER = sending('100 yuan', { DELAY: 1 });
const replacing = (from, to) => (bytes) => Buffer.from(bytes.toString('latin1').replace(from, to), 'latin1');
const commitOf = ({ fields: { msgId, queueOffset } }) => ({
  code: CODE.endTransaction,
  fields: { commitOrRollback: 8, tranStateTableOffset: queueOffset, commitLogOffset: BigInt(`0x${msgId.slice(16)}`) },
});

test.each([false, true])(
  'a signature covers fields and body, on the first request and on each later one (binary: %s)',
  async (binary) => {
    const { open, keyOf, broker } = await startRemoting();
    const key = await keyOf('ann', '.*');
    const client = await open({ key, binary });
    const wrong = refusal(DENIED, 'the signature does not match');
    expect(await client.call({ ...LATER, key: { ...key, id: 'nobody' } })).toMatchObject(
      refusal(DENIED, 'no access key'),
    );
    for (let round = 0; round < 2; round++) {
      expect(await client.call({ ...LATER, key: { ...key, secret: 'guess' } })).toMatchObject(wrong);
      expect(await client.call(LATER, replacing('100 yuan', '900 yuan'))).toMatchObject(wrong);
      expect(await client.call(LATER, replacing('orders', 'others'))).toMatchObject(wrong);
      expect(await client.call(LATER, replacing('Signature', 'Signatur_'))).toMatchObject(wrong);
      await client.expect(LATER);
    }
    for (const other of [undefined, { id: 'guest', secret: 'guest' }])
      expect(await client.call({ ...LATER, key: other })).toMatchObject(refusal(DENIED, 'other credentials'));
    expect(await broker.counts()).toMatchObject({ scheduled: 2 });
    expect(JSON.stringify(broker.log.lines)).not.toContain(key.secret);
  },
);

test('without guest, an unsigned client gets routes and nothing else', async () => {
  const { open, broker } = await startRemoting();
  await broker.addUser('root', {}, ['administrator']);
  await broker.directory.deleteUser('guest');
  const client = await open();
  await client.expect({ code: CODE.route, fields: { topic: 'orders' } });
  for (const request of [LATER, heartbeat()])
    expect(await client.call(request)).toMatchObject(refusal(DENIED, "counts as 'guest'"));
});

test('a user without rights can do nothing with a topic, whatever offsets and handles it knows', async () => {
  const { open, keyOf, group, broker } = await startRemoting();
  const owner = await open();
  const { recallHandle } = (await owner.expect(LATER)).fields;
  const half = await owner.expect(sending('half', { TRAN_MSG: true }));
  await owner.send('out', 'ready');
  const offset = await owner.subscribe();
  await owner.pull(offset, { maxMsgNums: 1 });
  const before = [await group(), await broker.counts()];

  const eve = await open({ key: await keyOf('eve', '^eve') });
  const redirected = await eve.pull(0, { commitOffset: 0 });
  const lock = { consumerGroup: 'billing', mqSet: [{ topic: 'orders', brokerName: 'tarry', queueId: 0 }] };
  const replies = [
    await eve.pull(redirected.next, { commitOffset: 0 }),
    await eve.call({ code: CODE.lock, body: JSON.stringify(lock) }),
    await eve.call(heartbeat()),
    await eve.call(LATER),
    await eve.call(sending('x', {}, { b: 'new' })),
  ];
  expect(replies.map(({ code }) => code)).toEqual(Array(5).fill(DENIED));
  for (const request of [
    { code: CODE.recall, fields: { recallHandle } },
    commitOf(half),
    { code: CODE.sendBack, fields: { group: 'billing', offset, delayLevel: -1 } },
    sending('x', {}, { b: '%RETRY%billing' }),
  ])
    expect([await eve.call(request), await group(), await broker.counts()].slice(1)).toEqual(before);
  await eve.commit(offset + 1);
  expect([await group(), await broker.counts()]).toEqual(before);
  await owner.expect(commitOf(half));
  expect(await group()).toMatchObject({ backlog: 3 });
});

test('read is enough to consume as a group, but not to change its filter or to send', async () => {
  const { open, keyOf, group, broker } = await startRemoting();
  await (await open()).send('x');
  await broker.session().topics.putGroup('orders', 'billing');
  const reader = await open({ key: await keyOf('bob', { read: '^orders@billing$' }) });
  const { messages, next } = await reader.pull(await reader.subscribe());
  expect(bodiesOf(messages)).toEqual(['x']);
  await reader.commit(next);
  await reader.expect(heartbeat({ subscription: { subString: 'paid' } }), DENIED);
  await reader.expect(LATER, DENIED);
  expect(await group()).toMatchObject({ backlog: 0, tags: [] });
});

test("a key's clients work in its vhost, and cannot recall another's messages", async () => {
  const { open, keyOf, broker } = await startRemoting({ vhosts: ['/', 'shop'] });
  const { recallHandle } = (await (await open()).expect(LATER)).fields;
  const client = await open({ key: await keyOf('ann', '.*', 'shop') });
  await client.expect(LATER);
  await client.expect({ code: CODE.recall, fields: { recallHandle } }, ERROR);
  for (const vhost of ['/', 'shop'])
    expect((await broker.session(vhost).control.overview()).totals).toMatchObject({ scheduled: 1 });
});

test('deleting a key ends its connections, and their messages go back', async () => {
  const { open, keyOf, group, broker } = await startRemoting();
  const key = await keyOf('ann', '.*');
  const client = await open({ key });
  await client.send('x');
  expect(await client.pull(await client.subscribe())).toMatchObject({ code: OK });
  await broker.directory.deleteAccessKey(key.id);
  await client.closed;
  await expect.poll(group).toMatchObject({ ready: 1, leased: 0 });
  await (await open({ key })).expect(LATER, DENIED);
});
