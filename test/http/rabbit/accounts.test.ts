import { expect, test } from 'vitest';
import { rabbitHash } from '../../../src/core/access/passwords.ts';
import { refused, startManagement } from './api.ts';

const hashed = (password, algorithm = 'sha256') => ({
  password_hash: rabbitHash(algorithm, Buffer.from('salt'), password).hash,
  hashing_algorithm: `rabbit_password_hashing_${algorithm}`,
});

test('manages users, and a PUT replaces the password', async () => {
  const api = await startManagement();
  expect(await api.put('/users/ann', { password: 'first', tags: 'management, custom' })).toBe(201);
  expect(await api.as('ann:first').get('/whoami')).toMatchObject({ name: 'ann', tags: ['management', 'custom'] });
  expect(await api.put('/users/ann', { ...hashed('second', 'sha512'), tags: ['monitoring'] })).toBe(204);
  expect(await api.as('ann:second').get('/whoami')).toMatchObject({ tags: ['monitoring'] });
  expect(await api.get('/users/ann')).toMatchObject(hashed('second', 'sha512'));
  await api.put('/users/ann', { tags: 'monitoring' });
  expect(await api.as('ann:second').call('GET', '/whoami')).toEqual(refused(401));

  expect(await api.call('PUT', '/users/bob', { password: 'x' })).toEqual(refused(400, /tags is missing/));
  expect(await api.call('PUT', '/users/bob', { password_hash: 'AAAA', tags: '' })).toEqual(refused(400, /hash/));
  expect(await api.names('/users/without-permissions')).toEqual(['ann']);
  await api.post('/users/bulk-delete', { users: ['ann', 'none'] });
  expect(await api.names('/users')).toEqual(['guest']);
});

test('manages vhosts, their limits and permissions', async () => {
  const api = await startManagement();
  expect([await api.put('/vhosts/shop'), await api.put('/vhosts/shop', { description: 'Orders' })]).toEqual([201, 204]);
  expect(await api.get('/vhosts/shop')).toMatchObject({ name: 'shop', description: 'Orders', messages: 0 });
  await api.put('/users/ann', { ...hashed('pw'), tags: 'management' });
  const patterns = { configure: '^ann', write: '^ann', read: '^ann\\.seen' };
  expect(await api.put('/permissions/shop/ann', patterns)).toBe(201);
  expect(await api.get('/users/ann/permissions')).toEqual([{ user: 'ann', vhost: 'shop', ...patterns }]);

  const ann = api.as('ann:pw');
  for (const name of ['ann.seen', 'ann.hidden']) await ann.put(`/queues/shop/${name}`);
  expect([await ann.names('/vhosts'), await ann.names('/queues')]).toEqual([['shop'], ['ann.seen']]);
  await api.put('/vhost-limits/shop/max-queues', { value: 2 });
  expect(await api.get('/vhost-limits')).toEqual([{ vhost: 'shop', value: { 'max-queues': 2 } }]);
  expect(await ann.call('PUT', '/queues/shop/ann.third')).toEqual(refused(400, /limit/));
  await api.delete('/vhost-limits/shop/max-queues');
  await ann.put('/queues/shop/ann.third');
  // Deleting takes the right to configure, and not that to read.
  await ann.delete('/queues/shop/ann.hidden');
  expect(await api.names('/queues/shop')).toEqual(['ann.seen', 'ann.third']);

  await api.delete('/permissions/shop/ann');
  expect(await ann.call('GET', '/queues/shop')).toEqual(refused(401, /vhost 'shop'/));
  await api.delete('/vhosts/shop');
  expect(await api.call('GET', '/vhosts/shop')).toEqual(refused(404));
});

test('imports what it exports, and tells what it left out', async () => {
  const [api, other] = [await startManagement(), await startManagement()];
  await api.put('/vhosts/shop');
  await api.put('/queues/shop/q', { durable: true, arguments: { 'x-message-ttl': 5 } });
  await api.post('/bindings/shop/e/amq.topic/q/q', { routing_key: '#' });
  const file = await api.get('/definitions');
  expect((await other.call('POST', '/definitions', file)).status).toBe(204);
  expect(await other.get('/definitions')).toEqual(file);
  await other.post('/definitions/%2F', await api.get('/definitions/shop'));
  expect(await other.names('/queues/%2F')).toEqual(['q']);

  const inPart = await other.call('POST', '/definitions', {
    vhosts: [{ name: 'tagged', tags: ['eu'] }],
    global_parameters: [{ name: 'internal_cluster_id', value: 'x' }],
  });
  expect(inPart).toMatchObject({
    status: 200,
    body: {
      unsupported: [
        { name: 'tagged', outcome: 'partial' },
        { name: 'internal_cluster_id', outcome: 'skipped' },
      ],
    },
  });
  const queues = [{ name: 'log', arguments: { 'x-queue-type': 'stream' } }, { name: 'plain' }];
  expect(await other.call('POST', '/definitions/shop', { queues })).toMatchObject(
    refused(400, /queue .log. .*was skipped/),
  );
  expect(await other.names('/queues/shop')).toEqual(['plain', 'q']);
  expect(other.broker.log.lines).toContainEqual(
    expect.objectContaining({ level: 'warn', msg: expect.stringMatching(/was skipped/) }),
  );
});
