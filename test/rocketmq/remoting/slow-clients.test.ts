import { expect, test } from 'vitest';
import { SECOND } from '../../support/broker.ts';
import { CODE, ERROR, encode, NOTHING_NEW, refusal, sending, startRemoting } from './support.ts';

const ROUTE = { code: CODE.route, fields: { topic: 'orders' } };

test('a client that has not finished a request by the handshake timeout is closed', async () => {
  const { open, broker } = await startRemoting();
  const [silent, trickling, prompt] = [await open(), await open(), await open()];
  trickling.socket.write(encode(sending('x')).subarray(0, -1));
  await prompt.expect(ROUTE);
  broker.networkClock.advance(10 * SECOND);
  await Promise.all([silent.closed, trickling.closed]);
  await prompt.expect(ROUTE);
});

test('a consumer that falls silent is closed, and its messages go to the others', async () => {
  const { open, broker, group } = await startRemoting();
  const [silent, lively] = [await open(), await open()];
  await lively.send('x');
  await silent.pull(await silent.subscribe());
  const pass = async (...seconds) => {
    for (const some of seconds) {
      await lively.expect(ROUTE);
      broker.networkClock.advance(some * SECOND);
    }
  };
  await pass(10, 30, 30, 30, 29);
  expect(await group()).toMatchObject({ leased: 1 });
  await pass(1);
  await silent.closed;
  expect((await lively.pull(await lively.subscribe())).messages).toHaveLength(1);
});

test('a pull waits for as long as it asks, up to 30 s', async () => {
  const { open, broker } = await startRemoting();
  const client = await open();
  const offset = await client.subscribe();
  let answer;
  void client.pull(offset, { suspendTimeoutMillis: 1e9 }).then((reply) => (answer = reply));
  const after = async (ms) => {
    await client.expect(ROUTE);
    broker.networkClock.advance(ms);
    await client.expect(ROUTE);
    return answer;
  };
  expect(await after(30 * SECOND - 1)).toBeUndefined();
  expect(await after(1)).toMatchObject({ code: NOTHING_NEW, next: offset });
});

test('a consumer that never commits holds 64 messages of a queue, and the rest stay for the others', async () => {
  const { open, broker, group } = await startRemoting();
  const client = await open();
  const offset = await client.subscribe();
  await Promise.all(Array.from({ length: 100 }, () => client.send('x')));
  await broker.idle();
  const { next } = await client.pull(offset, { maxMsgNums: 1000 });
  void client.pull(next, { maxMsgNums: 1000 });
  await client.expect(ROUTE);
  expect(await group()).toMatchObject({ leased: 64, ready: 36 });
});

test('a consumer that stops reading is given little more, and all of it goes back when it leaves', async () => {
  const { open, group } = await startRemoting();
  const [stuck, producer] = [await open(), await open()];
  await stuck.subscribe();
  const offsets = await Promise.all(
    Array.from({ length: 8 }, (_, queueId) => stuck.onQueue(CODE.readOffset, { queueId })),
  );
  await producer.send(...Array(40).fill(Buffer.alloc(1 << 20)));
  stuck.socket.pause();
  for (const [queueId, { fields }] of offsets.entries()) void stuck.pull(fields.offset, { queueId });
  await expect.poll(async () => (await group()).leased).toBeGreaterThan(0);
  await producer.send('served meanwhile');
  expect((await group()).leased).toBeLessThan(25);
  stuck.socket.destroy();
  await expect.poll(group).toMatchObject({ ready: 41, leased: 0 });
});

test('a client that asks without reading is not read either, until it catches up', async () => {
  const { open, broker } = await startRemoting();
  const [client, other] = [await open(), await open()];
  const topic = Array.from({ length: 1000 }, (_, n) => `t${n}`).join('\x01');
  await client.send('logs in');
  client.socket.pause();
  // Each answer has 230 KB.
  for (let i = 0; i < 200; i++) void client.call({ code: CODE.route, fields: { topic } });
  const last = client.call(sending('x', { DELAY: 1 }));
  for (let i = 0; i < 30; i++) await other.send('served meanwhile');
  expect(await broker.counts()).toMatchObject({ scheduled: 0 });
  client.socket.resume();
  await last;
  expect(await broker.counts()).toMatchObject({ scheduled: 1 });
});

test('unfinished frames of clients that have not logged in share one bound, which spares everybody else', async () => {
  const { open } = await startRemoting();
  const known = await open();
  await known.send('logs in');
  const unfinished = encode(sending(Buffer.alloc(15 << 20))).subarray(0, -1);
  const strangers = await Promise.all(Array.from({ length: 9 }, () => open()));
  for (const { socket } of strangers) socket.write(unfinished);
  const first = await Promise.race(strangers.map((stranger) => stranger.told(ERROR)));
  expect(first).toMatchObject(refusal(ERROR, 'clients that have not logged in'));
  await known.send(Buffer.alloc(15 << 20));
  await (await open()).send('small');
});
