/* The routes for operators. Each answer is checked against the OpenAPI document. */
import { expect, it } from 'vitest';
import { DAY, HOUR, MINUTE, SECOND } from '../support/broker.ts';
import { iso, refusal, startApi } from './api.ts';

const basic = (login) => ({ headers: { authorization: `Basic ${Buffer.from(login).toString('base64')}` } });
const bearer = (token) => ({ headers: { authorization: `Bearer ${token}` } });

it('manages a user and its permissions, and shows no hash', async () => {
  const api = await startApi();
  const ann = { name: 'ann/安', roles: [], hasPassword: true };
  const name = encodeURIComponent(ann.name);
  const asAnn = basic('ann/安:pä:ss');
  expect(await api.put(`/v1/users/${name}`, { password: 'pä:ss' })).toEqual(ann);
  expect(await api.get('/v1/whoami', undefined, asAnn)).toEqual({ user: ann.name, roles: [] });
  expect(await api.get('/v1/vhosts', undefined, asAnn)).toEqual({ vhosts: [] });

  await api.put('/v1/vhosts/shop%2Feu');
  const patterns = { configure: '^orders$', write: '^orders$', read: '' };
  const permission = { vhost: 'shop/eu', user: ann.name, ...patterns };
  expect(await api.put(`/v1/permissions/${name}?vhost=shop/eu`, patterns)).toEqual(permission);
  expect((await api.get('/v1/permissions')).permissions).toContainEqual(permission);
  expect(await api.get('/v1/vhosts', undefined, asAnn)).toEqual({ vhosts: ['shop/eu'] });
  await api.post('/v1/messages?vhost=shop/eu', { queue: 'orders', delay: '1h' }, asAnn);
  expect(await api.put('/v1/queues/orders?vhost=shop/eu', {}, asAnn)).toMatchObject({ name: 'orders', scheduled: 0 });
  expect(await api.get('/v1/queues/orders?vhost=shop/eu')).toMatchObject({ scheduled: 1 });
  await api.delete(`/v1/permissions/${name}?vhost=shop/eu`);
  expect(await api.call('GET', '/v1/stats?vhost=shop/eu', undefined, asAnn)).toMatchObject({ status: 403 });

  // With no permission in any vhost, and to the point of giving up its own role.
  await api.put(`/v1/users/${name}`, { roles: ['administrator'] });
  expect((await api.get('/v1/users', undefined, asAnn)).users).toContainEqual({ ...ann, roles: ['administrator'] });
  await api.delete('/v1/vhosts/shop%2Feu', undefined, asAnn);
  expect(await api.put(`/v1/users/${name}`, { roles: [] }, asAnn)).toEqual(ann);
  await api.delete(`/v1/users/${name}`);
  expect(await api.call('GET', `/v1/users/${name}`)).toMatchObject(refusal(404, 'not-found'));
});

it('shows a token once, and takes it until it expires or is revoked', async () => {
  const api = await startApi();
  await api.put('/v1/users/app');
  const { token, ...short } = await api.post('/v1/tokens', { user: 'app', description: 'ci', expiresIn: '1h' });
  expect(short).toEqual({ id: short.id, user: 'app', description: 'ci', createdAt: iso(), expiresAt: iso(HOUR) });
  expect(await api.get('/v1/tokens', undefined, bearer(token))).toEqual({ tokens: [short] });
  const lasting = await api.post('/v1/tokens', { user: 'app' });
  const whoami = async (secret) => (await api.call('GET', '/v1/whoami', undefined, bearer(secret))).status;
  await api.broker.advance(HOUR);
  expect([await whoami(token), await whoami(lasting.token)]).toEqual([401, 200]);
  await api.delete(`/v1/tokens/${lasting.id}`);
  expect(await whoami(lasting.token)).toBe(401);
});

it('sets limits, policies and release rules', async () => {
  const api = await startApi();
  const usual = await api.get('/v1/limits');
  expect(usual).not.toHaveProperty('pending');
  expect(await api.patch('/v1/limits', { pending: 0, queues: 5 })).toEqual({ ...usual, pending: 0, queues: 5 });
  expect((await api.call('POST', '/v1/messages', { queue: 'q', delay: 1 })).body.code).toBe('limit-exceeded');
  expect(await api.patch('/v1/limits', { pending: 'default' })).toEqual({ ...usual, queues: 5 });

  await api.put('/v1/queues/q');
  const policy = { name: 'p', pattern: '^q$', applyTo: 'all', priority: 0, definition: { 'max-length': 9 } };
  expect(await api.put('/v1/policies/p', { pattern: '^q$', definition: policy.definition })).toEqual(policy);
  expect([await api.get('/v1/policies'), await api.get('/v1/policies/p')]).toEqual([{ policies: [policy] }, policy]);
  expect(await api.get('/v1/queues/q')).toMatchObject({ policy: 'p' });
  await api.delete('/v1/policies/p');
  expect(await api.get('/v1/queues/q')).not.toHaveProperty('policy');

  await api.post('/v1/release/rate', { perSecond: 50 });
  const paused = await api.post('/v1/release/pause', { queue: 'q' });
  expect(paused).toEqual({
    vhost: { paused: false, perSecond: 50 },
    lanes: [{ kind: 'queue', name: 'q', paused: true, perSecond: 50 }],
  });
  expect(await api.get('/v1/release')).toEqual(paused);
  await api.send({ queue: 'q', delay: '1s' });
  await api.broker.advance(SECOND);
  expect(await api.receive('q')).toEqual([]);
  await api.post('/v1/release/rate', { perSecond: 'default' });
  expect(await api.post('/v1/release/resume', { queue: 'q' })).toEqual({ vhost: { paused: false }, lanes: [] });
  expect(await api.receive('q')).toHaveLength(1);
});

it('counts what falls due when', async () => {
  const api = await startApi();
  for (const delay of ['1m', '59m', '1h', '39d']) await api.send({ queue: 'a', delay });
  await api.send({ queue: 'b', delay: '1m' });
  await api.broker.advance(30 * SECOND);
  expect(await api.get('/v1/timeline')).toEqual({ from: iso(), bucket: HOUR, counts: [3, 1, ...Array(22).fill(0)] });
  expect((await api.get('/v1/timeline?queue=b&bucket=1m&buckets=3')).counts).toEqual([0, 1, 0]);
  const later = await api.get('/v1/timeline?from=2030-02-08+08:00&timezone=Asia/Shanghai&bucket=1d&buckets=2');
  expect(later).toEqual({ from: iso(38 * DAY), bucket: DAY, counts: [0, 1] });
});

it('traces a key, and gives advisories', async () => {
  const api = await startApi();
  expect(await api.get('/v1/trace/k')).toEqual({ tracing: { enabled: false }, messages: [] });
  const tracing = { enabled: true, retention: 7 * DAY };
  expect(await api.put('/v1/tracing', { enabled: true, retention: '7d' })).toEqual(tracing);
  await api.put('/v1/queues/q', { arguments: { 'x-message-ttl': HOUR } });
  const { id } = await api.send({ queue: 'q', key: 'k', delay: '1m' });
  await api.broker.advance(MINUTE);
  const place = { kind: 'queue', name: 'q' };
  const events = [
    { type: 'scheduled', at: iso(), place, by: 'guest', dueAt: iso(MINUTE) },
    { type: 'released', at: iso(MINUTE), place, lateMs: 0 },
  ];
  expect(await api.get('/v1/trace/k')).toEqual({ tracing, messages: [{ id, key: 'k', events, truncated: false }] });
  expect((await api.get('/v1/advisories')).advisories).toMatchObject([
    { code: 'ttl-without-dead-letter', subject: place },
  ]);
});

it("moves definitions between vhosts, in a file beyond other requests' limit", async () => {
  const api = await startApi({ vhosts: ['/', 'copy'] });
  await api.put('/v1/queues/q');
  expect((await api.get('/v1/definitions')).users).toMatchObject([{ name: 'guest' }]);
  const file = JSON.stringify(await api.get('/v1/definitions/%2F')) + ' '.repeat(2 << 20);
  expect(await api.post('/v1/definitions/copy', file)).toMatchObject({ imported: { queues: 1 }, unsupported: [] });
  await api.get('/v1/queues/q?vhost=copy');
});

it('names the field at fault, and repeats no password', async () => {
  const api = await startApi();
  for (const [method, path, input, field, detail] of [
    ['PUT', '/v1/users/a', { password: 123456 }, 'password', /^password: must be text$/],
    ['PUT', '/v1/users/a', { password: '' }, 'password', /empty/],
    ['PUT', '/v1/users/a', { tags: 'administrator' }, 'tags', /did you mean roles/],
    ['PUT', '/v1/users/a', { roles: ['admin'] }, 'roles[0]', /one of administrator/],
    ['PUT', '/v1/permissions/guest', { write: '.*', read: '.*' }, 'configure', /missing/],
    ['POST', '/v1/tokens', { expiresIn: 0 }, 'expiresIn', /leave it out/],
    ['PATCH', '/v1/limits', { queues: -1 }, 'queues', /0 or more, or "default"/],
    ['PUT', '/v1/tracing', { enabled: false, retention: '1h' }, 'retention', /off/],
    ['POST', '/v1/release/pause', { queue: 'a', exchange: 'b' }, 'exchange', /one lane/],
    ['POST', '/v1/release/pause', { queue: '' }, 'queue', /empty/],
    ['POST', '/v1/release/rate', { perSecond: 0.5 }, 'perSecond', /1 or more/],
    ['GET', '/v1/timeline?bucket=90s', undefined, 'bucket', /minutes/],
  ]) {
    expect(await api.call(method, path, input)).toMatchObject(refusal(400, 'invalid-argument', field, detail));
  }
  expect(await api.call('GET', '/v1/timeline?buckets=1441')).toMatchObject(refusal(400, 'limit-exceeded', 'buckets'));
  expect((await api.call('PUT', '/v1/users/a', '{"password":s3cret}')).body.detail).not.toContain('s3cret');
});
