import { expect, it } from 'vitest';
import { DAY, HOUR, MINUTE } from '../support/broker.ts';
import { iso, refusal, startApi } from './api.ts';

const MESSAGE = { queue: 'q', delay: '30d', body: 'x' };
const keyed = (key) => ({ headers: { 'idempotency-key': key } });

it('gives a repeat the first answer, also after a restart and a cancel, for a day', async () => {
  const api = await startApi();
  const first = await api.post('/v1/messages', MESSAGE, keyed('a'));
  await api.broker.advance(MINUTE);
  expect(await api.post('/v1/messages', { body: 'x', delay: '30d', queue: 'q' }, keyed('a'))).toEqual(first);
  await api.delete(`/v1/messages/${first.id}`);
  await api.broker.restart({ downMs: HOUR });
  expect(await api.post('/v1/messages', MESSAGE, keyed('a'))).toEqual(first);
  expect(await api.get('/v1/messages/count')).toEqual({ count: 0 });

  await api.broker.advance(DAY);
  expect(await api.post('/v1/messages', MESSAGE, keyed('a'))).toMatchObject({ dueAt: iso(31 * DAY + HOUR + MINUTE) });
});

it('schedules once when repeats arrive together', async () => {
  const api = await startApi();
  const send = () => api.post('/v1/messages/batch', { messages: [MESSAGE, MESSAGE] }, keyed('a'));
  const answers = await Promise.all(Array.from({ length: 20 }, send));
  expect(answers).toEqual(Array(20).fill(answers[0]));
  expect(await api.get('/v1/messages/count')).toEqual({ count: 2 });
});

it('refuses a key that was used for another request, but not one whose request was refused', async () => {
  const api = await startApi({ vhosts: ['/', 'other'] });
  const send = (input, key, query = '') => api.call('POST', `/v1/messages${query}`, input, keyed(key));
  expect(await send({ ...MESSAGE, mandatory: true }, 'a')).toMatchObject(refusal(422, 'no-route'));
  expect(await send(MESSAGE, 'a')).toMatchObject({ status: 201 });
  expect(await send({ ...MESSAGE, body: 'y' }, 'a')).toMatchObject(refusal(422, 'idempotency-mismatch'));
  expect(await send({ ...MESSAGE, body: 'y' }, 'a', '?vhost=other')).toMatchObject({ status: 201 });
  expect(await send(MESSAGE, '')).toMatchObject(refusal(400, 'invalid-argument', 'Idempotency-Key'));
  expect(await send(MESSAGE, 'x'.repeat(256))).toMatchObject(refusal(400, 'limit-exceeded', 'Idempotency-Key'));
});

it('takes each stretch of an import once', async () => {
  const api = await startApi();
  const send = (offset) =>
    api.call('POST', '/v1/messages/batch', { messages: [MESSAGE, MESSAGE], import: { id: 'a/b', offset } });
  expect(await api.get('/v1/imports/a%2Fb')).toEqual({ done: 0 });
  expect(await send(0)).toMatchObject({ status: 201 });
  expect(await send(0)).toMatchObject(refusal(409, 'import-moved'));
  expect(await send(2)).toMatchObject({ status: 201 });
  expect(await api.get('/v1/imports/a%2Fb')).toEqual({ done: 4 });
  expect(await api.get('/v1/messages/count')).toEqual({ count: 4 });
});
