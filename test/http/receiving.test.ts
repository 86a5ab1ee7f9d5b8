import { once } from 'node:events';
import { expect, it } from 'vitest';
import { perform } from '../../src/api/perform.ts';
import { MINUTE, SECOND } from '../support/broker.ts';
import { iso, rawPost, refusal, startApi } from './api.ts';

async function start(args = {}) {
  const api = await startApi();
  await api.put('/v1/queues/q', { arguments: args });
  const settle = (how, messages, more) =>
    api.call('POST', `/v1/queues/q/${how}`, { receipts: messages.map(({ receipt }) => receipt), ...more });
  const poll = (input) =>
    api.whenPolling(MINUTE, () => api.call('POST', '/v1/queues/q/receive', { wait: '1m', ...input }));
  return { api, settle, poll };
}

it('leases up to max, and tells good receipts from stale ones', async () => {
  const { api, settle } = await start();
  await api.post('/v1/messages/batch', { messages: ['a', 'b', 'c', 'd'].map((body) => ({ queue: 'q', body })) });
  const [a] = await api.receive('q');
  expect(a).toMatchObject({ body: 'a', attempt: 1, leaseUntil: iso(30 * SECOND) });
  const [b, c, ...rest] = await api.receive('q', { max: 2 });
  expect([b.body, c.body, rest]).toEqual(['b', 'c', []]);

  expect(await settle('ack', [a, a])).toEqual({ status: 200, body: { count: 1, stale: [] } });
  expect(await settle('ack', [a, b, { receipt: '?' }])).toEqual({
    status: 200,
    body: { count: 1, stale: [a.receipt, '?'] },
  });
  expect(await settle('ack', [a, b])).toMatchObject(refusal(409, 'lease-lost'));
  expect(await api.broker.counts()).toMatchObject({ ready: 1, leased: 1 });
});

it('delivers again when a lease runs out, unless it was extended', async () => {
  const { api, settle } = await start();
  await api.send({ queue: 'q' });
  const [first] = await api.receive('q', { lease: '10s' });
  await api.broker.advance(9 * SECOND);
  expect(await settle('extend', [first], { lease: '1m' })).toMatchObject({ body: { count: 1 } });
  await api.broker.advance(MINUTE - 1);
  expect(await api.receive('q')).toEqual([]);
  await api.broker.advance(1);
  const [second] = await api.receive('q');
  expect(second).toMatchObject({ id: first.id, attempt: 2 });
  for (const how of ['ack', 'nack', 'extend'])
    expect(await settle(how, [first])).toMatchObject(refusal(409, 'lease-lost'));
  expect(await settle('ack', [second])).toMatchObject({ status: 200 });
});

it('keeps leases across a restart', async () => {
  const { api, settle } = await start();
  await api.post('/v1/messages/batch', { messages: [{ queue: 'q' }, { queue: 'q' }] });
  const [acked, dropped] = await api.receive('q', { max: 2, lease: '1m' });
  await api.broker.restart({ downMs: 59 * SECOND });
  expect(await api.receive('q')).toEqual([]);
  expect(await settle('ack', [acked])).toMatchObject({ status: 200 });
  await api.broker.advance(SECOND);
  expect(await api.receive('q', { max: 2 })).toMatchObject([{ id: dropped.id, attempt: 2 }]);
});

it("nacks by the queue's delays, by its own delay, or to the dead-letter exchange", async () => {
  const { api, settle } = await start({
    'x-retry-delays': '10s 10s 10s',
    'x-dead-letter-exchange': '',
    'x-dead-letter-routing-key': 'dead',
  });
  await api.put('/v1/queues/dead');
  await api.send({ queue: 'q', headers: { mine: 1 } });
  await settle('nack', await api.receive('q'));
  expect(await api.get('/v1/messages')).toMatchObject({
    messages: [{ queue: 'q', attempt: 2, dueAt: iso(10 * SECOND) }],
  });
  await api.broker.advance(10 * SECOND);
  await settle('nack', await api.receive('q'), { delay: '1m' });
  expect(await api.get('/v1/messages')).toMatchObject({ messages: [{ attempt: 3, dueAt: iso(70 * SECOND) }] });
  await api.broker.advance(MINUTE);
  const [third] = await api.receive('q');
  expect([third.attempt, third.headers]).toEqual([3, { mine: 1 }]);
  await settle('nack', [third], { deadLetter: true });
  expect(await api.receive('dead')).toMatchObject([
    { attempt: 1, headers: { 'x-death': [{ queue: 'q', reason: 'rejected' }] } },
  ]);
});

it('answers a long poll when a message falls due, or when the wait is over', async () => {
  const { api, poll } = await start();
  await api.send({ queue: 'q', delay: '20s', body: 'due' });
  const [first, second] = [await poll({ lease: '1h' }), await poll()];
  await api.broker.advance(20 * SECOND);
  expect(await first.answer).toMatchObject({ body: { messages: [{ body: 'due' }] } });
  await api.broker.advance(40 * SECOND);
  expect(await second.answer).toEqual({ status: 200, body: { messages: [] } });
});

it('ends a long poll when its queue is deleted, or the server stops', async () => {
  const { api, poll } = await start();
  const orphaned = await poll();
  await api.delete('/v1/queues/q');
  expect(await orphaned.answer).toMatchObject(refusal(404, 'not-found'));
  await api.put('/v1/queues/q');
  const stopped = await poll();
  await api.broker.restart();
  expect(await stopped.answer).toMatchObject(refusal(503, 'not-ready', undefined, /stopping/));
});

it('leases nothing to long polls whose client has gone, pipelined ones too', async () => {
  const { api } = await start();
  const polls = ['10s', '20s'].map((wait) => rawPost('/v1/queues/q/receive', JSON.stringify({ wait })));
  const { answer } = await api.whenPolling(10 * SECOND, () => api.socket(...polls));
  (await answer).destroy();
  await api.post('/v1/messages/batch', { messages: [{ queue: 'q' }, { queue: 'q' }] });
  await expect.poll(() => api.broker.counts(), { timeout: 10_000 }).toMatchObject({ ready: 2, leased: 0 });
  expect(await api.receive('q', { max: 2 })).toMatchObject([{ attempt: 1 }, { attempt: 1 }]);
});

it.each(['client', 'server'])('takes back an answer that was half sent when the %s went', async (who) => {
  const { api } = await start();
  await api.send({ queue: 'q', body: 'x'.repeat(16 << 20) });
  await api.broker.advance(0);
  const socket = await api.socket(rawPost('/v1/queues/q/receive', ''));
  await once(socket, 'readable');
  expect(await api.broker.counts()).toMatchObject({ leased: 1 });
  if (who === 'client') socket.destroy();
  else await api.broker.restart();
  await expect.poll(() => api.broker.counts(), { timeout: 10_000 }).toMatchObject({ ready: 1, leased: 0 });
  expect((await api.receive('q'))[0].attempt).toBe(1);
});

it('takes back what was leased just as the caller gave up', async () => {
  const { api } = await start();
  await api.send({ queue: 'q' });
  await api.broker.advance(0);
  const caller = new AbortController();
  const context = { broker: api.broker.server.broker, login: api.broker.session().login, clock: api.broker.clock };
  const answer = perform(context, { operation: 'receive', vhost: '/', name: 'q', input: {}, signal: caller.signal });
  caller.abort(new Error('gave up'));
  await expect(answer).rejects.toThrow('gave up');
  expect(await api.receive('q')).toMatchObject([{ attempt: 1 }]);
});
