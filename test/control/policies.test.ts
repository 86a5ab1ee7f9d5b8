import { expect, test } from 'vitest';
import { MINUTE, SECOND } from '../support/broker.ts';
import { deadTo, historyOf, QUORUM, range } from '../support/client.ts';
import { startAdmin } from './admin-setup.ts';

const TO_DEAD = { 'dead-letter-exchange': '', 'dead-letter-routing-key': 'dead' };

test('a policy sets the TTL and dead-lettering of a queue that exists, outlasts a restart, and can be taken away', async () => {
  const client = await startAdmin();
  await client.queue('dead');
  await client.queue('orders');
  await client.send('orders', 'before');
  expect(await client.policy('orders', { 'message-ttl': MINUTE, ...TO_DEAD })).toEqual({ created: true });
  await client.restart();
  // Its own arguments are still what a declaration must repeat.
  await client.queue('orders');
  await client.send('orders', 'during');
  await client.advance(MINUTE - 1);
  expect(await client.drain('dead')).toEqual([]);
  await client.advance(2);
  expect(await client.drain('dead', historyOf)).toEqual([['orders expired 1']]);

  await client.admin.deletePolicy('orders');
  await client.send('orders', 'after');
  await client.advance(2 * MINUTE);
  expect(await client.drain('orders')).toEqual(['before', 'after']);
});

test('a length limit trims a queue at once, and an overflow rule refuses publishers', async () => {
  const client = await startAdmin();
  await client.queue('dead');
  await client.queue('orders');
  await client.send('orders', range(5));
  await client.policy('orders', { 'max-length': 2, ...TO_DEAD });
  expect(await client.drain('dead')).toEqual(['0', '1', '2']);
  expect(await client.policy('orders', { 'max-length': 2, overflow: 'reject-publish' })).toEqual({ created: false });
  expect(await client.publish('', 'orders', 'more')).toBe(false);
  expect(await client.drain('orders')).toEqual(['3', '4']);
});

test('retry delays and a delivery limit hold on a classic queue, which parks what it cannot dead-letter', async () => {
  const client = await startAdmin();
  await client.queue('orders');
  await client.send('orders', 'one');
  await client.policy('orders', { 'retry-delays': ['5s'], 'delivery-limit': 1 });
  await client.reject('orders');
  expect(await client.counts()).toMatchObject({ scheduled: 1, ready: 0 });
  await client.advance(5 * SECOND + 1);
  client.channel.nack(await client.get('orders'));
  client.channel.nack(await client.get('orders'));
  expect(await client.counts()).toMatchObject({ ready: 0, parked: 1 });
});

test('only the first policy that matches counts, whatever the order in which they come and go', async () => {
  const client = await startAdmin();
  await client.queue('a.classic');
  await client.queue('a.quorum', QUORUM);
  await client.exchange('a.exchange', 'direct');
  const put = (name, priority, applyTo, definition = { 'max-length': 9 }) =>
    client.policy(name, definition, { pattern: '^a\\.(?!other)', priority, applyTo });
  const holders = async () => {
    const { queues, exchanges } = await client.admin.describe();
    return [...queues, ...exchanges].flatMap(({ policy }) => policy?.name ?? []).join(' ');
  };
  await put('m', 0, 'all', { 'message-ttl': 5 });
  await put('low', -1, 'all');
  expect(await holders()).toBe('m m m');
  await put('quorum', 2, 'quorum_queues');
  await put('b', 0, 'queues');
  await client.queue('a.other');
  expect(await holders()).toBe('b quorum m');
  expect((await client.admin.describe()).queues[0].rules).toMatchObject({ lengthMax: 9, ttlMs: Infinity });
  await put('b', -2, 'queues');
  await client.admin.deletePolicy('quorum');
  await put('x', 1, 'exchanges');
  expect(await holders()).toBe('m m x');
  await client.admin.deletePolicy('m');
  await client.restart();
  expect(await holders()).toBe('low low x');
  await put('lazy', 5, 'queues', { 'queue-mode': 'lazy' });
  await put('group', 4, 'queues', { 'target-group-size': 3 });
  expect(await holders()).toBe('lazy group x');
  await client.admin.deletePolicy('lazy');
  expect(await holders()).toBe('low group x');
});

test('the lower of two numbers holds, and otherwise the argument', async () => {
  const client = await startAdmin();
  const own = { 'x-message-ttl': 10, 'x-max-length': 90, 'x-overflow': 'drop-head', 'x-retry-delays': '1s' };
  await client.queue('q.1', { ...own, 'x-dead-letter-exchange': 'own' });
  await client.queue('q.2', { ...own, ...QUORUM, ...deadTo('own'), 'x-delivery-limit': -1 });
  await client.queue('q.3', QUORUM);
  await client.policy('q', {
    'message-ttl': 50,
    'max-length': 50,
    overflow: 'reject-publish',
    'dead-letter-routing-key': 'key',
    'delivery-limit': 50,
    'retry-delays': 'levels',
  });
  const merged = { ttlMs: 10, lengthMax: 50, deliveryLimit: 50, retry: { delays: [1000] } };
  expect((await client.admin.describe()).queues.map(({ rules }) => rules)).toMatchObject([
    { ...merged, overflow: 'drop-head', deadLetter: { exchange: 'own', routingKey: 'key' } },
    { ...merged, overflow: 'reject-publish', deadLetter: { exchange: '', routingKey: 'own' } },
    { ttlMs: 50, deliveryLimit: 50, deadLetter: undefined, retry: { delays: 'levels' } },
  ]);
});

test('expires counts from when the policy came, and ends when it goes', async () => {
  const client = await startAdmin();
  for (const name of ['a.idle', 'a.consumed', 'b.spared']) await client.queue(name);
  await client.consume('a.consumed');
  await client.advance(10 * MINUTE);
  await client.policy('a', { expires: MINUTE });
  await client.policy('b', { expires: MINUTE });
  await client.queue('a.new');
  const names = async () => (await client.admin.describe()).queues.map(({ definition }) => definition.name);
  await client.advance(MINUTE - 1);
  expect(await names()).toHaveLength(4);
  await client.admin.deletePolicy('b');
  await client.advance(2);
  expect(await names()).toEqual(['a.consumed', 'b.spared']);
  expect(await client.core.storeOf('/').pageMemos({ prefix: 'unused:', limit: 9 })).toEqual([]);
});

test('an exchange takes its alternate from a policy, unless it has its own', async () => {
  const client = await startAdmin();
  await client.bind('by-policy', 'amq.fanout');
  await client.bind('by-argument', 'amq.topic', '#');
  await client.exchange('x.plain', 'direct');
  await client.exchange('x.own', 'direct', { 'alternate-exchange': 'amq.topic' });
  await client.policy('all', { 'alternate-exchange': 'amq.fanout' }, { pattern: '' });
  for (const exchange of ['x.plain', 'x.own', '']) await client.publish(exchange, 'nowhere', exchange);
  expect(await client.drain('by-policy')).toEqual(['x.plain']);
  expect(await client.drain('by-argument')).toEqual(['x.own']);
});

test('a policy that cannot be honoured is refused by name, and changes nothing', async () => {
  const client = await startAdmin();
  await client.policy('p', { 'max-length': 1 });
  for (const [definition, options, complaint] of [
    [{ 'ha-mode': 'all' }, {}, /cannot honour the key "ha-mode"; the keys are message-ttl, /],
    [{ 'x-message-ttl': 1 }, {}, /"x-message-ttl"; write "message-ttl"/],
    [{ 'message-ttl': '60000' }, {}, /'message-ttl' for policy 'p' in vhost '\/': expected an integer/],
    [{ 'max-length': 1.5 }, {}, /"max-length".* a whole number/],
    [{ expires: null }, {}, /"expires"/],
    [{ 'retry-delays': 'soon' }, {}, /'retry-delays'/],
    [{ 'delayed-retry-type': 'all' }, {}, /it needs delayed-retry-min/],
    [{}, { applyTo: 'streams' }, /cannot apply to "streams"/],
    [{}, { priority: 0.5 }, /priority/],
    [{}, { pattern: '(' }, /pattern/],
  ]) {
    await expect(client.policy('p', definition, options)).rejects.toThrow(complaint);
  }
  await expect(client.policy('', {})).rejects.toThrow(/needs a name/);
  await expect(client.admin.deletePolicy('other')).rejects.toMatchObject({ code: 'not-found' });
  expect(await client.admin.policies()).toEqual([
    { name: 'p', pattern: '^p', applyTo: 'all', priority: 0, definition: { 'max-length': 1 } },
  ]);
});

test('patterns that would take too long to match are refused, as is the name that would make them so', async () => {
  const client = await startAdmin();
  const put = (name, pattern) => client.policy(name, {}, { pattern });
  const heavy = 'x.{3050}';
  await put('one', heavy);
  await expect(put('two', heavy)).rejects.toThrow(/would weigh 12\d{3}, past the limit of 10000: simplify/);
  await client.admin.deletePolicy('one');
  // No name meets both of these, and any may meet the third.
  for (const name of ['a', 'b']) await put(name, `^${name}${heavy}`);
  await expect(put('any', heavy)).rejects.toThrow(/would weigh/);

  const long = (n) => String(n).padEnd(249, '-');
  for (const n of range(32)) await client.queue(long(n));
  const tooMuch = /policy patterns of vhost '\/' would take over the limit of 50000000 steps/;
  expect(await client.refusal((channel) => channel.assertQueue(long(32)))).toMatch(tooMuch);
  await client.restart();
  expect(await client.refusal((channel) => channel.assertExchange(long(32), 'direct'))).toMatch(tooMuch);
  await client.queue(long(0));
  await expect(put('c', '^cx.{4000}')).rejects.toThrow(tooMuch);
  await client.channel.deleteQueue(long(0));
  await client.queue(long(32));
});

test('the size of all patterns together is limited', async () => {
  const client = await startAdmin();
  const put = (n) => client.policy(`p${n}`, {}, { pattern: `^${n}-x{3990}` });
  for (const n of range(25)) await put(n);
  await expect(put(25)).rejects.toThrow(/past the limit of 100000: shorten/);
  await put(0);
});
