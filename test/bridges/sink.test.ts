import { expect, it } from 'vitest';
import { SINK_BATCH } from '../../src/core/bridging/feed.ts';
import { deferred } from '../../src/core/deferred.ts';
import { listAll, timed } from '../control/setup.ts';
import { SECOND, startBroker } from '../support/broker.ts';
import { range } from '../support/client.ts';
import { farSide, retrying, startSink, statusesOf, until } from './support.ts';

async function start(far = farSide()) {
  const broker = await startBroker();
  const sink = startSink(broker, far);
  const status = async () => (await statusesOf(broker.server))[0];
  await until(async () => expect((await status()).state).not.toBe('starting'));
  const session = broker.session();
  const send = async (bodies) => {
    const accepted = await session.control.schedule(bodies.map((body) => timed('out', body, SECOND)));
    await broker.advance(SECOND);
    return accepted.map(({ id }) => id);
  };
  return { broker, far, sink, session, status, send };
}

const EMPTY = { scheduled: 0, ready: 0, leased: 0, parked: 0 };

it('sends what is due, and keeps it until the far side has confirmed', async () => {
  const { broker, far, send, status } = await start();
  const confirm = deferred();
  far.answer = () => confirm.promise;
  const ids = await send(['a', 'b']);
  expect(await broker.counts()).toEqual({ ...EMPTY, leased: 2 });
  confirm.resolve('sent');
  await until(async () => expect(await broker.counts()).toEqual(EMPTY));
  expect(far.got.map(({ id }) => id)).toEqual(ids);
  expect(far.got[0].message.properties.headers.get('x-released-key').value).toBe('a');
  expect(await status()).toMatchObject({ state: 'running', counts: { messages: 2, errors: 0 }, lag: { messages: 0 } });
});

it('reports a far side that is away, leases a bounded part of the backlog, and then sends all in order', async () => {
  const { broker, far, send, status } = await start(Object.assign(farSide(), { down: true }));
  const bodies = range(2 * SINK_BATCH.messages + 10);
  await send(bodies);
  await broker.advance(5 * SECOND);
  expect(await broker.counts()).toEqual({ ...EMPTY, leased: 2 * SINK_BATCH.messages, ready: 10 });
  await retrying(broker, async () => expect((await status()).counts.errors).toBeGreaterThan(1));
  expect(await status()).toMatchObject({
    state: 'failing',
    lastError: { message: 'connection refused' },
    lag: { messages: bodies.length, ms: 5 * SECOND },
  });
  far.down = false;
  await retrying(broker, () => expect(far.bodies.length).toBe(bodies.length));
  expect(far.bodies).toEqual(bodies);
  expect(broker.log.lines.at(-1)).toMatchObject({ sink: 'out', msg: 'the sink works again' });
});

it('tries again ahead of later messages, with the same id, whatever the delivery limit', async () => {
  const { broker, far, session, send } = await start();
  await session.admin.putPolicy('once', { pattern: '^out$', definition: { 'delivery-limit': 0 } });
  const trouble = [() => ({ again: 'full' }), () => Promise.reject(new Error('lost')), () => ({ again: 'full' })];
  far.answer = () => trouble.shift()?.() ?? 'sent';
  const [id] = await send(['first']);
  await send(['second']);
  expect(far.offered).toHaveLength(1);
  await retrying(broker, () => expect(far.bodies).toContain('first'));
  expect(far.offered.slice(0, 3).map((one) => one.id)).toEqual([id, id, id]);
  await until(() => expect(far.bodies.toSorted()).toEqual(['first', 'second']));
});

it("parks what is refused with the far side's words, and a replay sends it under its first id", async () => {
  const { broker, far, session, send, status } = await start();
  far.answer = (body) => (body === 'bad' ? { refused: 'no such exchange' } : 'sent');
  const [, id] = await send(['a', 'bad', 'c']);
  await until(async () => expect((await status()).counts).toEqual({ messages: 2, parked: 1, errors: 0 }));
  const [parked] = await listAll(session.control);
  expect(parked).toMatchObject({ reason: 'refused', detail: 'no such exchange', lane: { kind: 'queue', name: 'out' } });
  far.answer = () => 'sent';
  await session.control.reschedule({ id: parked.id }, { delayMs: 0 });
  await until(async () => expect(await broker.counts()).toEqual(EMPTY));
  expect(far.bodies).toEqual(['a', 'c', 'bad']);
  expect(far.got[2].id).toBe(id);
});

it('notices a cut while it is idle, and declares its queue again', async () => {
  const { broker, far, session, send, status } = await start();
  far.cut();
  await until(async () => expect((await status()).lastError?.message).toBe('the link is cut'));
  await retrying(broker, async () => expect((await status()).state).toBe('running'));
  await session.deleteQueue({ name: 'out', ifUnused: false, ifEmpty: false });
  await until(async () => expect((await session.checkQueue('out')).consumers).toBe(1));
  await send(['a']);
  await until(() => expect(far.bodies).toEqual(['a']));
});

it('keeps its queue to itself, and hands it over in order', async () => {
  const { broker, sink, send } = await start(Object.assign(farSide(), { down: true }));
  const other = farSide();
  const node = broker.peer ?? broker.server;
  startSink(broker, other, node);
  await until(async () => expect((await statusesOf(node)).at(-1).state).toBe('standby'));
  await (await broker.channel()).assertQueue('out');
  await expect((await broker.channel()).consume('out', () => {})).rejects.toThrow(/exclusive use/);
  await send(range(5));
  expect(other.offered).toEqual([]);
  await sink.stop();
  await until(() => expect(other.bodies).toEqual(range(5)));
});

it('waits on a stop for the batch that is out', async () => {
  const { broker, far, sink, send } = await start();
  const confirm = deferred();
  far.answer = () => confirm.promise;
  await send(['a']);
  const stopped = sink.stop();
  await broker.idle();
  confirm.resolve('sent');
  await stopped;
  expect(await broker.counts()).toEqual(EMPTY);
});

it('says so if its queue would not keep messages', async () => {
  const broker = await startBroker();
  await (await broker.channel()).assertQueue('out', { durable: false });
  startSink(broker, farSide());
  await until(async () => expect((await statusesOf(broker.server))[0].lastError?.message).toMatch(/not durable/));
});

it('gives a refused message its key back, unless another has taken it', async () => {
  const { broker, far, session, send } = await start();
  const { control } = session;
  const answer = deferred();
  far.answer = () => answer.promise;
  await send(['free', 'taken', 'twice']);
  await send(['twice']);
  const [newer] = await control.schedule([timed('out', 'taken', SECOND)]);
  answer.resolve({ refused: 'no route' });
  await until(async () => expect(await broker.counts()).toEqual({ ...EMPTY, scheduled: 1, parked: 4 }));
  expect(await control.inspect({ key: 'free' })).toMatchObject({ reason: 'refused' });
  expect(await control.inspect({ key: 'taken' })).toMatchObject({ id: newer.id });
  for (const key of ['free', 'taken', 'twice']) await control.cancel({ key });
  expect((await listAll(control)).map(({ key }) => key)).toEqual([undefined, undefined]);
});
