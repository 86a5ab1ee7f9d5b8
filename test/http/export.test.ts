import { expect, it } from 'vitest';
import { HOUR, MINUTE, START } from '../support/broker.ts';
import { iso, refusal, startApi } from './api.ts';

const exportOf = async (api) => (await api.get('/v1/export')).messages;
const byId = (lines) => lines.map((line) => JSON.stringify(line)).sort();

async function startWithQueues() {
  const api = await startApi();
  await api.put('/v1/queues/q');
  await api.put('/v1/queues/retries', { arguments: { 'x-retry-delays': '1h' } });
  await api.put('/v1/queues/dying', { arguments: { 'x-dead-letter-exchange': 'missing' } });
  const channel = await api.broker.channel();
  await channel.assertExchange('delayed', 'x-delayed-message', { arguments: { 'x-delayed-type': 'fanout' } });
  await channel.bindQueue('q', 'delayed', '');
  return { api, channel };
}

/** One pending message of each kind. */
async function fill({ api, channel }) {
  const all = { key: 'http', mode: 'keep', group: 'g', ttl: '1d', priority: 1, userId: 'guest', timestamp: 5 };
  await api.send({ queue: 'q', delay: '1h', body: 'http', headers: { b: 1.5, a: [null] }, ...all });
  await api.send({ queue: 'nowhere', key: 'parked', delay: 0, bodyBase64: '/w==' });
  await api.send({ queue: 'q', key: 'moved', delay: '5h', body: 'moved' });
  await api.patch('/v1/keys/moved', { delay: '30m' });
  const headers = { 'x-deliver-in': '50m', 'x-schedule-key': 42, small: { '!': 'int8', value: 1 } };
  channel.sendToQueue('q', Buffer.from('amqp'), { headers, expiration: '+5000000', BCC: ['hidden'] });
  channel.publish('delayed', 'k', Buffer.from('plugin'), { headers: { 'x-delay': 40 * MINUTE } });
  await channel.waitForConfirms();
  for (const queue of ['retries', 'dying']) {
    await api.send({ queue, key: queue, delay: 0, body: queue, ttl: '1d' });
    const [{ receipt }] = await api.receive(queue);
    await api.post(`/v1/queues/${queue}/nack`, { receipts: [receipt], deadLetter: queue === 'dying' });
  }
  await api.broker.advance(0);
}

it('writes lines that people can read, with raw properties only where they are needed', async () => {
  const source = await startWithQueues();
  await fill(source);
  const lines = await exportOf(source.api);
  const { restore, ...readable } = lines.find(({ body }) => body === 'http');
  expect(readable).toEqual({
    at: iso(HOUR),
    key: 'http',
    mode: 'keep',
    queue: 'q',
    body: 'http',
    headers: { b: 1.5, a: [null] },
    group: 'g',
    ttl: 24 * HOUR,
    priority: 1,
    userId: 'guest',
    timestamp: 5,
  });
  expect(restore).not.toHaveProperty('properties');
  expect(lines.find(({ body }) => body === 'amqp')).toMatchObject({
    key: '42',
    restore: { properties: expect.any(String) },
  });

  const { api } = await startWithQueues();
  await api.post('/v1/messages/batch', { messages: lines.map(({ restore: _restore, ...line }) => line) });
  expect(await api.get('/v1/keys/42')).toMatchObject({ dueAt: iso(50 * MINUTE), body: 'amqp' });
});

it('restores every kind of pending message exactly, and only once', async () => {
  const [source, copy] = [await startWithQueues(), await startWithQueues()];
  await fill(source);
  const lines = await exportOf(source.api);
  expect(lines).toHaveLength(7);
  for (const outcome of ['scheduled', 'kept']) {
    const { messages } = await copy.api.post('/v1/messages/batch', { messages: lines });
    expect(messages).toEqual(lines.map(({ at, restore }) => ({ id: restore.id, dueAt: at, outcome })));
  }
  await copy.api.broker.restart();
  copy.channel = await copy.api.broker.channel();
  expect(byId(await exportOf(copy.api))).toEqual(byId(lines));

  const deliveries = async ({ api, channel }) => {
    await api.broker.advance(HOUR);
    const seen = [];
    for (const queue of ['q', 'q', 'q', 'q', 'retries']) {
      const { content, fields, properties } = await channel.get(queue, { noAck: true });
      seen.push({ content, exchange: fields.exchange, routingKey: fields.routingKey, properties });
    }
    return [seen, (await api.get('/v1/messages')).messages.sort((a, b) => a.id.localeCompare(b.id))];
  };
  expect(await deliveries(copy)).toEqual(await deliveries(source));
});

it('refuses an edited line and names the fix, but takes one that a tool has only rewritten', async () => {
  const source = await startWithQueues();
  await fill(source);
  const { api } = source;
  const lines = (await exportOf(api)).filter(({ body }) => body === 'http' || body === 'amqp');
  expect(lines).toHaveLength(2);
  for (const line of lines) {
    for (const edit of [
      { at: iso(9 * HOUR) },
      { at: undefined, delay: '1h' },
      { key: 'other' },
      { key: undefined, mode: undefined },
      { body: 'other' },
      { queue: 'retries' },
      { headers: { added: true } },
      { ttl: 1 },
      { userId: 'root' },
      { restore: { ...line.restore, reason: 'cycle' } },
    ]) {
      const answer = await api.call('POST', '/v1/messages', { ...line, ...edit });
      expect(answer, JSON.stringify(edit)).toMatchObject(refusal(400, 'invalid-argument', undefined, /remove restore/));
    }
    const reversed = (value) => Object.fromEntries(Object.entries(value).reverse());
    const rewritten = {
      ...reversed(line),
      at: Date.parse(line.at),
      ttl: `${line.ttl}ms`,
      headers: reversed(line.headers),
    };
    expect(await api.send(rewritten)).toMatchObject({ outcome: 'kept' });
  }
});

it('lets no bad journey or properties reach the core', async () => {
  const source = await startWithQueues();
  await fill(source);
  const line = (await exportOf(source.api)).find(({ body }) => body === 'dying');
  const { deadLetter } = line.restore.journey;
  const withCcAsText = Buffer.from('\x20\0\0\0\0\x09\x02CCS\0\0\0\x01x', 'latin1').toString('base64');
  for (const [fault, field] of [
    [{ id: 'made up' }, 'restore.id'],
    [{ cause: 'whim' }, 'restore.cause'],
    [{ dueAt: START + 0.5 }, 'restore.dueAt'],
    [{ lane: { kind: 'queue', name: 'x'.repeat(256) } }, 'restore.lane.name'],
    [{ journey: { more: 1 } }, 'restore.journey.more'],
    [{ journey: { id: { lane: -1, at: 0, seq: 0 } } }, 'restore.journey.id.lane'],
    [{ journey: { retry: { count: 1 } } }, 'restore.journey.retry.deliveries'],
    [{ journey: { deadLetter: { ...deadLetter, deaths: [] } } }, 'restore.journey.deadLetter.deaths'],
    [
      { journey: { deadLetter: { ...deadLetter, routingKey: '订'.repeat(86) } } },
      'restore.journey.deadLetter.routingKey',
    ],
    [{ properties: '//8=' }, 'restore.properties'],
  ]) {
    const answer = await source.api.call('POST', '/v1/messages', { ...line, restore: { ...line.restore, ...fault } });
    expect(answer).toMatchObject({ status: 400, body: { field } });
  }
  const answer = await source.api.call('POST', '/v1/messages', {
    ...line,
    restore: { ...line.restore, properties: withCcAsText },
  });
  expect(answer).toMatchObject(refusal(400, 'invalid-argument', 'restore', /CC header must be an array/));
});
