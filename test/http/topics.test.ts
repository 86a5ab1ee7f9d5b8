import { expect, it } from 'vitest';
import { DAY, MINUTE } from '../support/broker.ts';
import { refusal, startApi } from './api.ts';

it('sends to a topic by every route, and shows it wherever its parts appear', async () => {
  const api = await startApi();
  expect(await api.put('/v1/topics/t', { retention: '1d' })).toEqual({ name: 't', created: true });
  expect(await api.put('/v1/topics/t', { type: 'any' })).toEqual({ name: 't', created: false });
  await api.put('/v1/topics/t/groups/g', { tags: ['b', 'a'], retries: 2 });
  const message = { topic: 't', tag: 'a', body: 'run' };
  expect(await api.put('/v1/schedules/s', { every: '1m', message })).toMatchObject({ message });
  await api.broker.advance(MINUTE);

  const group = { name: 'g', queue: 't@g', deadLetterQueue: 't@g@dead', tags: ['a', 'b'], retries: 2, backlog: 1 };
  expect(await api.get('/v1/topics')).toMatchObject({ topics: [{ retention: DAY, groups: [group] }] });
  expect(await api.get('/v1/topics/t/groups')).toMatchObject({ groups: [group] });
  const { exchanges, queues } = await api.get('/v1/topology');
  expect(exchanges.filter(({ topic }) => topic).map(({ name }) => name)).toEqual(['t']);
  expect(queues.map(({ consumerGroup }) => consumerGroup)).toEqual([{ topic: 't', name: 'g' }, undefined]);

  const { messages } = await api.post('/v1/topics/t/groups/g/receive');
  expect(messages).toMatchObject([{ ...message, exchange: 't', routingKey: 'a' }]);
  expect(await api.post('/v1/queues/t@g/ack', { receipts: [messages[0].receipt] })).toMatchObject({ count: 1 });
});

it('names the field at fault in a message for a topic or a transaction, and creates nothing for it', async () => {
  const api = await startApi();
  await api.put('/v1/topics/later', { type: 'delayed' });
  for (const [message, status, code, field, detail] of [
    [{ queue: 'q', tag: 'a' }, 400, 'invalid-argument', 'tag', /is for a topic/],
    [{ topic: 't', routingKey: 'a' }, 400, 'invalid-argument', 'routingKey', /give tag/],
    [{ topic: 'a@b' }, 400, 'invalid-argument', 'topic', /no @/],
    [{ topic: 'amq.direct' }, 404, 'not-found', 'topic', /topic/],
    [{ topic: 'later' }, 400, 'invalid-argument', undefined, /only delayed messages/],
    [{ topic: 't', hold: true }, 400, 'invalid-argument', 'hold', /such as \{\}/],
    [{ topic: 't', hold: { checkEvery: 30 } }, 400, 'invalid-argument', 'hold.checkEvery', /at least 1s/],
    [{ topic: 't', hold: { checkAfter: 'soon' } }, 400, 'invalid-time', 'hold.checkAfter', /duration/],
  ]) {
    expect(await api.call('POST', '/v1/messages', message)).toMatchObject(refusal(status, code, field, detail));
  }
  expect(await api.call('POST', '/v1/topics/t/groups/g/receive', { wait: '1h' })).toMatchObject({ status: 400 });
  expect(await api.call('POST', '/v1/topics/later/groups//receive')).toMatchObject({ body: { field: 'group' } });
  expect(await api.call('GET', '/v1/messages?topic=t&queue=q')).toMatchObject(
    refusal(400, 'invalid-argument', 'topic'),
  );
  expect(await api.get('/v1/topics')).toMatchObject({ topics: [{ name: 'later', groups: [] }] });
});

it('creates nothing on first use where that is switched off', async () => {
  const api = await startApi({ autoCreateTopics: false });
  await api.put('/v1/topics/t');
  expect(await api.call('POST', '/v1/messages/batch', { messages: [{ topic: 't' }, { topic: 'u' }] })).toMatchObject(
    refusal(404, 'not-found', 'messages[1].topic'),
  );
  expect(await api.call('POST', '/v1/topics/t/groups/g/receive')).toMatchObject(refusal(404, 'not-found'));
  expect(await api.get('/v1/topics')).toMatchObject({ topics: [{ name: 't', scheduled: 0, retained: 0, groups: [] }] });
});

it('waits for a check-back, and refuses an exported line whose hold was edited', async () => {
  const api = await startApi();
  const { id } = await api.send({ topic: 't', body: 'x', hold: { producerGroup: 'shop' } });
  const { answer } = await api.whenPolling(20_000, () =>
    api.post('/v1/check-backs', { producerGroup: 'shop', topic: 't', wait: '20s' }),
  );
  await api.broker.advance(6000);
  expect(await answer).toMatchObject({ messages: [{ id, state: 'held', topic: 't', hold: { checks: 1 } }] });

  const [{ hold, ...line }] = (await api.get('/v1/export')).messages;
  expect(await api.send({ ...line, hold })).toMatchObject({ id, outcome: 'kept' });
  expect(await api.call('POST', '/v1/messages', line)).toMatchObject(
    refusal(400, 'invalid-argument', 'restore', /edited/),
  );
  expect(await api.post(`/v1/messages/${id}/commit`)).toMatchObject({ outcome: 'committed' });
});
