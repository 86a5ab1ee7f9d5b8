import { expect, test } from 'vitest';
import { refused, startManagement } from './api.ts';

test('declares, shows and deletes exchanges and queues', async () => {
  const api = await startManagement();
  const delayed = { type: 'x-delayed-message', durable: 'true', arguments: { 'x-delayed-type': 'topic' }, node: 'any' };
  expect([await api.put('/exchanges/%2F/later', delayed), await api.put('/exchanges/%2F/later', delayed)]).toEqual([
    201, 204,
  ]);
  expect(await api.get('/exchanges/%2F/later')).toMatchObject({
    vhost: '/',
    type: delayed.type,
    durable: true,
    auto_delete: false,
  });
  expect(await api.get('/exchanges/%2F/amq.default')).toMatchObject({ name: '', type: 'direct' });
  expect(await api.call('PUT', '/exchanges/%2F/later', {})).toEqual(refused(400, /inequivalent arg 'type'/));
  expect(await api.call('PUT', '/exchanges/%2F/amq.mine', {})).toEqual(refused(401));

  const path = `/queues/%2F/${encodeURIComponent('订单/a b+c')}`;
  expect([await api.put(path), await api.put(path, { arguments: [] })]).toEqual([201, 204]);
  expect(await api.get(path)).toMatchObject({
    name: '订单/a b+c',
    durable: false,
    type: 'classic',
    messages: 0,
  });
  await api.publish('amq.default', '订单/a b+c', 'one');
  expect(await api.call('DELETE', `${path}?if-empty=true`)).toEqual(refused(400, /not empty/));
  await api.delete(`${path}/contents`);
  for (const gone of [`${path}?if-empty=true`, '/exchanges/%2F/later']) {
    expect(await api.delete(gone)).toBe(204);
    expect(await api.call('DELETE', gone)).toEqual(refused(404));
    expect(await api.call('GET', gone)).toEqual(refused(404));
  }
});

test('finds and deletes each binding by the location and the key that it was given', async () => {
  const api = await startManagement();
  await api.put('/queues/%2F/q');
  const between = '/bindings/%2F/e/amq.topic/q/q';
  const given = [
    {},
    { routing_key: 'a.#' },
    { routing_key: '~é /%+*' },
    { arguments: { k: 1 } },
    { arguments: { k: 2 } },
  ];
  const locations = [];
  for (const binding of given) locations.push((await api.call('POST', between, binding)).headers.get('location'));
  expect(locations.slice(0, 2)).toEqual(['q/~', 'q/a.%2523']);
  const keys = (await api.get(between)).map(({ properties_key }) => `q/${encodeURIComponent(properties_key)}`);
  expect(keys.toSorted()).toEqual(locations.toSorted());
  expect(await api.get(`${between}/a.%23`)).toMatchObject({ routing_key: 'a.#', properties_key: 'a.%23' });

  for (const [index, location] of locations.entries()) {
    const path = `/bindings/%2F/e/amq.topic/q/${location}`;
    expect(await api.get(path)).toMatchObject({ routing_key: '', arguments: {}, ...given[index] });
    await api.delete(path);
    expect(await api.call('DELETE', path)).toEqual(refused(404));
  }
  await api.post('/bindings/%2F/e/amq.topic/e/amq.fanout', { routing_key: 'x' });
  const implicit = { source: '', destination: 'q', destination_type: 'queue', routing_key: 'q' };
  const onward = { source: 'amq.topic', destination: 'amq.fanout', destination_type: 'exchange' };
  expect(await api.get('/bindings')).toMatchObject([implicit, onward]);
  expect(await api.get('/queues/%2F/q/bindings')).toMatchObject([implicit]);
  expect(await api.get('/exchanges/%2F/amq.default/bindings/source')).toMatchObject([implicit]);
  expect(await api.get('/exchanges/%2F/amq.topic/bindings/source')).toMatchObject([onward]);
  expect(await api.get('/exchanges/%2F/amq.topic/bindings/destination')).toEqual([]);
  expect(await api.get('/exchanges/%2F/amq.fanout/bindings/destination')).toMatchObject([onward]);
});

test('answers a framework that checks the broker, and lifts a delivery limit by policy', async () => {
  const api = await startManagement();
  expect(await api.get('/overview')).toMatchObject({
    rabbitmq_version: '4.2.5',
    product_name: 'Tarry',
    disable_stats: false,
  });
  expect(await api.get('/feature-flags')).toContainEqual(
    expect.objectContaining({ name: 'stream_queue', state: 'enabled' }),
  );
  await api.put('/queues/%2F/sales', { durable: true, arguments: { 'x-queue-type': 'quorum' } });
  const shown = () => api.get('/queues/%2F/sales?columns=delivery_limit,policy,effective_policy_definition');
  expect(await shown()).toEqual({ delivery_limit: 20, effective_policy_definition: {} });

  const policy = { pattern: 'sales', 'apply-to': 'quorum_queues', priority: 100, definition: { 'delivery-limit': -1 } };
  expect([await api.put('/policies/%2F/all', policy), await api.put('/policies/%2F/all', policy)]).toEqual([201, 204]);
  expect(await shown()).toEqual({
    delivery_limit: 'unlimited',
    policy: 'all',
    effective_policy_definition: policy.definition,
  });
  expect(await api.get('/policies')).toEqual([{ vhost: '/', name: 'all', ...policy }]);
  await api.delete('/policies/%2F/all');
  expect(await api.call('GET', '/policies/%2F/all')).toEqual(refused(404));
});

test('sorts, filters, pages and picks columns', async () => {
  const api = await startManagement();
  for (const [name, length] of Object.entries({ b1: 10, A2: 9, a3: 100 })) {
    await api.put(`/queues/%2F/${name}`, { arguments: { 'x-max-length': length } });
  }
  expect(await api.names('/queues?sort=arguments.x-max-length&sort_reverse=true')).toEqual(['a3', 'b1', 'A2']);
  expect(await api.get('/overview?columns=object_totals.queues,__proto__.x,odd')).toEqual({
    object_totals: { queues: 3 },
  });
  const page = { page: 2, page_size: 1, page_count: 2, item_count: 1, filtered_count: 2, total_count: 3 };
  for (const filter of ['name=a', 'name=^a.$&use_regex=true']) {
    expect(await api.get(`/queues?page=2&page_size=1&columns=name&${filter}`)).toEqual({
      ...page,
      items: [{ name: 'a3' }],
    });
  }
  expect(await api.get('/queues?page=1&name=none')).toMatchObject({ items: [], page_count: 0 });
  for (const query of ['page=0', 'page=2', 'page=1&page_size=501', 'page=1&name=(&use_regex=true']) {
    expect(await api.call('GET', `/queues?${query}`), query).toEqual(refused(400));
  }
});

test('names what is wrong with a request, and changes nothing', async () => {
  const api = await startManagement();
  for (const [method, path, input, expected] of [
    ['PUT', '/queues/%2F/q', '{', refused(400, /not JSON/)],
    ['PUT', '/queues/%2F/q', [], refused(400, /JSON object/)],
    ['PUT', '/queues/%2F/q', { durable: 'maybe' }, refused(400, /^durable must be true or false/)],
    ['PUT', '/queues/%2F/q', { arguments: { big: 'x'.repeat(70_000) } }, refused(400, /limit is 65536/)],
    ['PUT', `/queues/%2F/${'q'.repeat(256)}`, {}, refused(400, /limit is 255/)],
    ['PUT', '/queues/none/q', {}, refused(404, /vhost 'none'/)],
    ['POST', '/queues/%2F/q', {}, refused(405, /GET, PUT, DELETE/)],
    ['POST', '/bindings/%2F/e/amq.topic/e/amq.direct', undefined, refused(400, /JSON object/)],
    ['PUT', '/parameters/shovel/%2F/s', {}, refused(404, /does not serve/)],
    ['PUT', '/policies/%2F/p', { pattern: '', definition: { 'ha-mode': 'all' } }, refused(400, /ha-mode/)],
    ['PUT', '/vhosts/v', { default_queue_type: 'quorum' }, refused(400, /x-queue-type/)],
  ]) {
    expect(await api.call(method, path, input), `${method} ${path}`).toEqual(expected);
  }
  expect([await api.get('/queues'), await api.get('/bindings'), await api.names('/vhosts')]).toEqual([[], [], ['/']]);
});

test("takes JSON of any stated type from a script, but not from a browser's form", async () => {
  const api = await startManagement();
  const form = { 'content-type': 'application/x-www-form-urlencoded' };
  const path = '/bindings/%2F/e/amq.topic/e/amq.direct';
  expect(await api.call('POST', path, {}, { ...form, origin: 'http://example.com' })).toEqual(refused(415));
  expect((await api.call('POST', path, {}, form)).status).toBe(201);
});
