import { expect, test } from 'vitest';
import { SECOND } from '../../support/broker.ts';
import { bodiesOf, CODE, ERROR, heartbeat, NOTHING_NEW, OK, refusal, startRemoting, UNSUPPORTED } from './support.ts';

/** A client that holds `a`, `b` and `c`, from `offset` on. */
async function startHolding() {
  const remoting = await startRemoting();
  const client = await remoting.open();
  await client.send('a', 'b', 'c');
  const offset = await client.subscribe();
  await remoting.broker.idle();
  expect(bodiesOf((await client.pull(offset)).messages)).toEqual(['a', 'b', 'c']);
  return { ...remoting, client, offset };
}

test('a commit acks what lies below it on its own queue, and nothing if it lies beyond what was handed out', async () => {
  const { client, offset, group } = await startHolding();
  for (const stale of [-1, 0, 3, offset, offset + 4, '9223372036854775807']) await client.commit(stale);
  await client.commit(offset + 3, { queueId: 1 });
  await client.commit(offset + 3, { consumerGroup: 'other' });
  expect(await group()).toMatchObject({ leased: 3 });
  await client.commit(offset + 2);
  await client.commit(offset + 1);
  expect(await group()).toMatchObject({ leased: 1, backlog: 1 });
});

test.each(['a lost connection', 'a restart'])('offsets from before %s ack nothing', async (event) => {
  const { client, offset, group, open, broker } = await startHolding();
  if (event === 'a restart') await broker.restart();
  else client.socket.destroy();
  await expect.poll(group).toMatchObject({ ready: 3 });

  // A client that comes back pulls and commits as before, long ahead of its next heartbeat.
  const again = await open();
  const stale = offset + 3;
  await again.commit(stale);
  const redirected = await again.pull(stale, { commitOffset: stale });
  expect(redirected.code).toBe(NOTHING_NEW);
  expect(redirected.next).toBeGreaterThan(stale);
  const { messages, next } = await again.pull(redirected.next, { commitOffset: stale });
  expect(bodiesOf(messages)).toEqual(['a', 'b', 'c']);
  await again.commit(stale);
  expect(await group()).toMatchObject({ leased: 3 });
  await again.commit(next);
  expect(await group()).toMatchObject({ backlog: 0 });
});

test("one member's offsets name nothing on another's connection", async () => {
  const { client, offset, group, open } = await startHolding();
  await client.send('d', 'e', 'f');
  const other = await open();
  expect((await other.pull(await other.subscribe())).messages).toHaveLength(3);
  await other.commit(offset + 3);
  expect(await group()).toMatchObject({ leased: 6 });
});

test('a pull whose answer was lost gets the messages again, and its commit cannot reach them', async () => {
  const { client, offset, group } = await startHolding();
  const { messages, next } = await client.pull(offset + 1, { commitOffset: offset + 3 });
  expect(bodiesOf(messages)).toEqual(['b', 'c']);
  await client.commit(offset + 3);
  expect(await group()).toMatchObject({ backlog: 2 });
  await client.commit(next);
  expect(await group()).toMatchObject({ backlog: 0 });
});

test('a message that was sent back outlives the commit that passes it, and goes back only once', async () => {
  const { client, offset, group, broker } = await startHolding();
  const sendBack = { code: CODE.sendBack, fields: { group: 'billing', offset: offset + 1, delayLevel: 0 } };
  const answers = await Promise.all([client.call(sendBack), client.commit(offset + 3), client.call(sendBack)]);
  expect(answers).toMatchObject([{ code: OK }, { code: OK }, refusal(ERROR, 'cannot be sent back')]);
  expect(await group()).toMatchObject({ retrying: 1, backlog: 1 });
  await broker.advance(10 * SECOND);
  expect((await client.pull(offset + 3)).messages).toMatchObject([{ body: Buffer.from('b'), retries: 1 }]);
});

test('rewinding, broadcasting and SQL filters are refused with a remark', async () => {
  const { client, offset, group, open } = await startHolding();
  await client.commit(offset + 2);
  expect(await client.pull(offset)).toMatchObject(refusal(UNSUPPORTED, 'no log to rewind'));
  for (const code of [29, 30, 31, 222])
    expect(await client.onQueue(code)).toMatchObject(refusal(UNSUPPORTED, 'rewind'));
  for (const [wish, why] of [
    [{ messageModel: 'BROADCASTING' }, 'broadcasting is not supported'],
    [{ consumeFromWhere: 'CONSUME_FROM_TIMESTAMP' }, 'no log to rewind'],
    [{ subscription: { expressionType: 'SQL92', subString: 'a > 1' } }, 'filter by tags'],
  ]) {
    const other = await open();
    expect(await other.call(heartbeat(wish))).toMatchObject(refusal(UNSUPPORTED, why));
    expect(await other.pull(0)).toMatchObject(refusal(UNSUPPORTED, why));
  }
  expect(await group()).toMatchObject({ leased: 1 });
});

test.each([
  { committed: 3, waitMs: 0 },
  { committed: 2, waitMs: SECOND },
])('a commit of $committed that a goodbye has overtaken counts, and the rest goes back', async (given) => {
  const { client, offset, group, broker } = await startHolding();
  void client.pull(offset + 3);

  const goodbye = client.expect({ code: CODE.unregister, fields: { consumerGroup: 'billing' } });
  await client.send('too late');
  expect(await group()).toMatchObject({ leased: 3, ready: 1 });
  await client.commit(offset + given.committed);
  broker.networkClock.advance(given.waitMs);
  await goodbye;

  expect(await group()).toMatchObject({ consumers: 0, leased: 0, ready: 4 - given.committed });
});
