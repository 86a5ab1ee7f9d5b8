import { expect, it } from 'vitest';
import { DAY, HOUR, MINUTE, SECOND, START } from '../support/broker.ts';
import { iso, refusal, startApi } from './api.ts';

it.each(['id', 'key'])('inspects, reschedules, releases and cancels by %s', async (by) => {
  const api = await startApi();
  await api.put('/v1/queues/q');
  const schedule = async () => {
    const { status, body } = await api.call('POST', '/v1/messages', { queue: 'q', key: 'k', delay: '30m', body: 'x' });
    expect({ status, body }).toEqual({
      status: 201,
      body: { id: expect.any(String), dueAt: iso(30 * MINUTE), outcome: 'scheduled' },
    });
    return { id: body.id, path: by === 'id' ? `/v1/messages/${body.id}` : '/v1/keys/k' };
  };

  const { id, path } = await schedule();
  expect(await api.get(path)).toEqual({
    id,
    key: 'k',
    state: 'scheduled',
    mayChange: true,
    dueAt: iso(30 * MINUTE),
    lane: { kind: 'queue', name: 'q' },
    queue: 'q',
    exchange: '',
    routingKey: 'q',
    body: 'x',
    headers: {},
  });
  const local = { at: '2030-01-02 08:00', timezone: 'Asia/Shanghai' };
  expect(await api.patch(path, local)).toMatchObject({ id, key: 'k', dueAt: iso(DAY), body: 'x' });
  expect(await api.patch(path, { level: 3 })).toMatchObject({ id, dueAt: iso(10 * SECOND) });
  expect(await api.post(`${path}/release`)).toMatchObject({ id, dueAt: iso() });
  expect(await api.receive('q')).toMatchObject([{ id, key: 'k', body: 'x', dueAt: iso() }]);

  const second = await schedule();
  expect(await api.call('DELETE', second.path)).toEqual({ status: 204, body: undefined });
  for (const [method, end, input] of [
    ['GET', ''],
    ['DELETE', ''],
    ['PATCH', '', { delay: 1 }],
    ['POST', '/release'],
  ]) {
    expect(await api.call(method, second.path + end, input)).toMatchObject(refusal(404, 'not-pending'));
  }
});

it('says whether a key was replaced or kept', async () => {
  const api = await startApi();
  await api.put('/v1/queues/q');
  await api.send({ queue: 'q', key: 'k', delay: '1h', body: 'a' });
  const replaced = await api.send({ queue: 'q', key: 'k', delay: '2h', body: 'b' });
  expect(replaced).toMatchObject({ outcome: 'replaced', dueAt: iso(2 * HOUR) });
  expect(await api.send({ queue: 'q', key: 'k', mode: 'keep', delay: '3h' })).toEqual({ ...replaced, outcome: 'kept' });
  expect(await api.get('/v1/keys/k')).toMatchObject({ body: 'b' });
});

it('warns of a missing queue, parks the message, and replays it', async () => {
  const api = await startApi();
  const { id, warning } = await api.send({ queue: 'later', body: 'x' });
  expect(warning).toMatch(/no queue "later".*parked/);
  await api.broker.advance(0);
  expect(await api.get(`/v1/messages/${id}`)).toMatchObject({ state: 'parked', reason: 'no-route' });
  await api.put('/v1/queues/later');
  await api.post(`/v1/messages/${id}/release`);
  expect(await api.receive('later')).toMatchObject([{ id, body: 'x' }]);
});

it('takes a batch whole or not at all, and names the message at fault', async () => {
  const api = await startApi();
  await api.put('/v1/queues/q');
  const good = { queue: 'q', delay: '1h' };
  for (const [bad, expected] of [
    [{ queue: 'q', delay: 'soon' }, refusal(400, 'invalid-time', 'messages[1].delay')],
    [{ queue: 'q', level: 19 }, refusal(400, 'invalid-time', 'messages[1].level', /1 to 18/)],
    [{ exchange: 'none' }, refusal(404, 'not-found', 'messages[1]', /exchange 'none'/)],
    [{ queue: 'none', mandatory: true }, refusal(422, 'no-route', 'messages[1]')],
    [{ queue: 'q', userId: 'root' }, refusal(403, 'access-refused', 'messages[1].userId')],
  ]) {
    expect(await api.call('POST', '/v1/messages/batch', { messages: [good, bad] })).toMatchObject(expected);
  }
  expect(await api.get('/v1/messages/count')).toEqual({ count: 0 });
  const { messages } = await api.post('/v1/messages/batch', { messages: Array(10_000).fill(good) });
  expect(new Set(messages.map(({ id }) => id)).size).toBe(10_000);
  expect(await api.get('/v1/messages/count')).toEqual({ count: 10_000 });
});

it('lists and counts by filter, in pages', async () => {
  const api = await startApi();
  const messages = [1, 2, 3, 4, 5].map((n) => ({ queue: 'a', key: `order:${n}`, delay: n * HOUR, body: `${n}` }));
  messages.push({ exchange: 'amq.direct', delay: DAY, body: 'routed' }, { queue: 'b', body: 'parked' });
  await api.post('/v1/messages/batch', { messages });
  await api.broker.advance(0);

  for (const [query, bodies] of Object.entries({
    'queue=a': ['1', '2', '3', '4', '5'],
    'exchange=amq.direct': ['routed'],
    'state=parked': ['parked'],
    'keyPrefix=order%3A3': ['3'],
    [`dueFrom=${START + 2 * HOUR}&dueBefore=${iso(4 * HOUR)}`]: ['2', '3'],
    'dueFrom=2030-01-01+13:00&timezone=Asia/Shanghai': ['5', 'routed'],
  })) {
    const seen = [];
    for (let cursor = ''; cursor !== undefined; ) {
      const page = await api.get(`/v1/messages?${query}&limit=2${cursor}`);
      expect(page.messages.length).toBeLessThanOrEqual(2);
      seen.push(...page.messages.map(({ body }) => body));
      cursor = page.next && `&cursor=${encodeURIComponent(page.next)}`;
    }
    expect(seen, query).toEqual(bodies);
    expect(await api.get(`/v1/messages/count?${query}`)).toEqual({ count: bodies.length });
  }
});

it('declares, shows, purges and deletes queues, and counts what is in them', async () => {
  const api = await startApi();
  const args = { 'x-retry-delays': '1s 10s', 'x-max-length': 10 };
  const none = { scheduled: 0, held: 0, ready: 0, leased: 0, parked: 0 };
  const info = {
    name: 'q',
    durable: true,
    exclusive: false,
    autoDelete: false,
    arguments: args,
    delaysRetries: true,
    consumers: 0,
    ...none,
  };
  expect(await api.put('/v1/queues/q', { arguments: args })).toEqual(info);
  expect(await api.call('PUT', '/v1/queues/q', {})).toMatchObject(refusal(409, 'conflict'));
  expect(await api.put('/v1/queues/brief', { durable: false })).toMatchObject({ durable: false });

  await api.post('/v1/messages/batch', { messages: [0, 0, 0, HOUR].map((delay) => ({ queue: 'q', delay })) });
  await api.receive('q');
  const counts = { scheduled: 1, held: 0, ready: 2, leased: 1, parked: 0 };
  expect(await api.get('/v1/queues/q')).toEqual({ ...info, ...counts });
  expect(await api.get('/v1/queues')).toMatchObject({ queues: [{ name: 'brief' }, { name: 'q', ...counts }] });
  expect(await api.get('/v1/stats')).toEqual({ ...counts, queues: 2, consumers: 0, now: iso() });
  expect(await api.get('/v1/lanes')).toEqual({
    lanes: [
      {
        kind: 'queue',
        name: 'q',
        scheduled: 1,
        held: 0,
        parked: 0,
        parkedByReason: {},
        mayRead: true,
        mayChange: true,
      },
    ],
  });

  expect(await api.post('/v1/queues/q/purge')).toEqual({ count: 2 });
  await api.delete('/v1/queues/q');
  expect(await api.call('GET', '/v1/queues/q')).toMatchObject(refusal(404, 'not-found'));
  expect(await api.call('POST', '/v1/queues/q/receive')).toMatchObject(refusal(404, 'not-found'));
});

it("keeps out of another connection's exclusive queue, and of reserved names", async () => {
  const api = await startApi();
  await (await api.broker.channel()).assertQueue('mine', { exclusive: true });
  expect(await api.get('/v1/queues/mine')).toMatchObject({ exclusive: true });
  expect(await api.call('POST', '/v1/queues/mine/receive')).toMatchObject(refusal(423, 'locked'));
  expect(await api.call('PUT', '/v1/queues/tarry.x')).toMatchObject(refusal(403, 'access-refused'));
});

it('keeps vhosts apart', async () => {
  const api = await startApi({ vhosts: ['/', 'shop/eu'] });
  expect(await api.get('/v1/vhosts')).toEqual({ vhosts: ['/', 'shop/eu'] });
  const { id } = await api.post('/v1/messages?vhost=shop%2Feu', { queue: 'q', key: 'k', delay: '1h' });
  expect(await api.get('/v1/keys/k?vhost=shop/eu')).toMatchObject({ id });
  expect(await api.call('GET', '/v1/keys/k')).toMatchObject(refusal(404, 'not-pending'));
  expect(await api.call('DELETE', `/v1/messages/${id}`)).toMatchObject(refusal(404, 'not-pending'));
  expect(await api.call('GET', '/v1/stats?vhost=other')).toMatchObject(refusal(404, 'not-found', undefined, /vhost/));
});

it('takes any name of up to 255 bytes in the path', async () => {
  const api = await startApi();
  const names = [
    'a/b',
    '/',
    '100%',
    '%2F',
    '%25',
    'a b+c',
    'a?b#c;d',
    '订'.repeat(85),
    '__proto__',
    'a/release',
    'a\n😀',
  ];
  for (const name of names) {
    const encoded = encodeURIComponent(name);
    expect(await api.put(`/v1/queues/${encoded}`)).toMatchObject({ name });
    await api.send({ queue: name, key: name, delay: '1h' });
    expect(await api.post(`/v1/keys/${encoded}/release`)).toMatchObject({ key: name });
    expect(await api.receive(encoded)).toMatchObject([{ key: name, routingKey: name }]);
  }
  const long = encodeURIComponent('订'.repeat(86));
  expect(await api.call('PUT', `/v1/queues/${long}`)).toMatchObject(refusal(400, 'limit-exceeded', 'name', /255/));
});

it.each(['ack', 'nack', 'extend'])('lets %s take the receipts of an empty receive', async (action) => {
  const api = await startApi();
  await api.put('/v1/queues/q');
  expect(await api.post(`/v1/queues/q/${action}`, { receipts: [] })).toEqual({ count: 0, stale: [] });
  expect(await api.call('POST', `/v1/queues/none/${action}`, { receipts: [] })).toMatchObject(
    refusal(404, 'not-found'),
  );
});

it('runs jobs', async () => {
  const api = await startApi();
  await api.put('/v1/queues/dead');
  await api.put('/v1/queues/q', { arguments: { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': 'dead' } });
  await api.post('/v1/messages/batch', {
    messages: ['a1', 'a2', 'b'].map((key) => ({ queue: 'q', key, delay: '1h' })),
  });
  const run = async (input) => {
    const { status, body } = await api.call('POST', '/v1/jobs', input);
    expect({ status, body }).toMatchObject({ status: 202, body: { action: input.action, startedAt: iso() } });
    await expect.poll(() => api.get(`/v1/jobs/${body.id}`), { timeout: 10_000 }).toMatchObject({ state: 'finished' });
    return api.get(`/v1/jobs/${body.id}`);
  };

  expect(await run({ action: 'reschedule', filter: { queue: 'q' }, delay: '1d' })).toMatchObject({ done: 3 });
  expect(await api.get('/v1/keys/b')).toMatchObject({ dueAt: iso(DAY) });
  expect(await run({ action: 'cancel', filter: { keyPrefix: 'a' } })).toMatchObject({ done: 2 });
  expect(await run({ action: 'release', filter: {} })).toMatchObject({ done: 1 });
  const [{ receipt }] = await api.receive('q');
  await api.post('/v1/queues/q/nack', { receipts: [receipt], deadLetter: true });
  const redrive = await run({ action: 'redrive', queue: 'dead' });
  expect(redrive).toMatchObject({ done: 1, skipped: 0, endedAt: iso() });
  expect(await api.receive('q')).toHaveLength(1);

  expect((await api.get('/v1/jobs')).jobs).toHaveLength(4);
  expect(await api.post(`/v1/jobs/${redrive.id}/stop`)).toEqual(redrive);
  expect(await api.call('GET', '/v1/jobs/none')).toMatchObject(refusal(404, 'not-found'));
});

it('keeps recurring schedules', async () => {
  const api = await startApi();
  await api.put('/v1/queues/q');
  const message = { queue: 'q', body: 'settle', headers: { n: 1 }, group: 'g' };
  const daily = { cron: '0 0 * * *', timezone: 'Asia/Shanghai', message };
  const nextRuns = [0, 1, 2, 3, 4].map((days) => iso(16 * HOUR + days * DAY));
  const shown = { name: 'daily', ...daily, missed: 'all', state: 'active', nextRuns };
  expect(await api.put('/v1/schedules/daily', daily)).toEqual(shown);
  expect(await api.get('/v1/schedules/daily')).toEqual(shown);

  const twice = {
    every: '1d',
    start: '2030-02-01 08:00',
    end: iso(32 * DAY),
    timezone: '+08:00',
    missed: 'none',
    message,
  };
  expect(await api.put('/v1/schedules/twice', twice)).toMatchObject({
    every: DAY,
    nextRuns: [iso(31 * DAY), iso(32 * DAY)],
  });
  const first = await api.get('/v1/schedules?limit=1');
  expect(first.schedules).toEqual([shown]);
  expect(await api.get(`/v1/schedules?cursor=${first.next}`)).toMatchObject({ schedules: [{ name: 'twice' }] });

  expect(await api.post('/v1/schedules/daily/pause')).toMatchObject({ state: 'paused' });
  expect(await api.post('/v1/schedules/daily/resume')).toMatchObject({ state: 'active' });
  await api.broker.advance(16 * HOUR);
  expect(await api.receive('q')).toMatchObject([{ body: 'settle', group: 'g', dueAt: nextRuns[0] }]);
  expect(await api.get('/v1/schedules/daily')).toMatchObject({ lastRunAt: nextRuns[0] });
  await api.delete('/v1/schedules/daily');
  expect(await api.call('GET', '/v1/schedules/daily')).toMatchObject(refusal(404, 'not-found'));
});
