import { expect, test } from 'vitest';
import { bodyOf, headersOf, startClient, typed } from '../../support/client.ts';

test('a direct exchange compares keys exactly, and a fanout not at all', async () => {
  const client = await startClient();
  await client.bind('paid', 'amq.direct', 'paid');
  await client.bind('audit', 'amq.direct', 'paid');
  await client.bind('all', 'amq.fanout', 'one');
  await client.bind('all', 'amq.fanout', 'two');
  for (const key of ['paid', 'Paid', 'paid.late', '']) await client.publish('amq.direct', key, key);
  await client.publish('amq.fanout', 'three', 'once');
  expect(await client.drain('paid')).toEqual(['paid']);
  expect(await client.drain('audit')).toEqual(['paid']);
  expect(await client.drain('all')).toEqual(['once']);
});

test('a binding is known by its key and its arguments, in any order and width', async () => {
  const client = await startClient();
  await client.bind('orders', 'amq.direct', 'key', { a: 1, b: 2 });
  await client.bind('orders', 'amq.direct', 'key', { a: 1, b: 2 });
  await client.channel.unbindQueue('orders', 'amq.direct', 'key');
  await client.publish('amq.direct', 'key', 'bound');
  await client.channel.unbindQueue('orders', 'amq.direct', 'key', { b: 2, a: typed('int64', 1) });
  await client.publish('amq.direct', 'key', 'unbound');
  expect(await client.drain('orders')).toEqual(['bound']);
});

test('topic patterns match word by word', async () => {
  const client = await startClient();
  const keys = ['', 'eu', 'eu.', 'eu.paid', 'eu.de.paid', 'us.paid', 'eu.*'];
  const expected = {
    '': [''],
    '#': keys,
    '#.#': keys,
    '*': ['eu'],
    'eu.*': ['eu.', 'eu.paid', 'eu.*'],
    'eu.#': ['eu', 'eu.', 'eu.paid', 'eu.de.paid', 'eu.*'],
    'eu.#.paid': ['eu.paid', 'eu.de.paid'],
    '*.*.#': ['eu.', 'eu.paid', 'eu.de.paid', 'us.paid', 'eu.*'],
    'e*': [],
  };
  for (const pattern in expected) await client.bind(`for ${pattern}`, 'amq.topic', pattern);
  for (const key of keys) await client.publish('amq.topic', key, key);
  for (const pattern in expected) expect(await client.drain(`for ${pattern}`), pattern).toEqual(expected[pattern]);
});

// Backtracking would try some 10^16 paths here, and the test would time out.
test('a key of 30 words is matched against patterns full of #', async () => {
  const client = await startClient();
  await client.bind('hit', 'amq.topic', `${'#.a.'.repeat(15)}#`);
  await client.bind('hit', 'amq.topic', `${'#.'.repeat(30)}a`);
  await client.bind('miss', 'amq.topic', `${'#.'.repeat(30)}b`);
  await client.publish('amq.topic', Array(30).fill('a').join('.'), 'long');
  expect(await client.drain('hit')).toEqual(['long']);
  expect(await client.drain('miss')).toEqual([]);
});

test('x-match decides how many headers must match, and whether x- headers count', async () => {
  const client = await startClient();
  const messages = { none: {}, a: { a: 1 }, ab: { a: 1, b: 2 }, x: { 'x-c': 3 } };
  const bindings = [
    [{ a: 1, b: 2 }, ['ab']],
    [{ 'x-match': 'any', a: 1, b: 2 }, ['a', 'ab']],
    [{ 'x-match': 'all', 'x-c': 3 }, ['none', 'a', 'ab', 'x']],
    [{ 'x-match': 'any', 'x-c': 3 }, []],
    [{ 'x-match': 'all-with-x', 'x-c': 3 }, ['x']],
    [{ 'x-match': 'any-with-x', 'x-c': 3, b: 2 }, ['ab', 'x']],
    [{ b: null }, ['ab']],
  ];
  for (const [args] of bindings) await client.bind(JSON.stringify(args), 'amq.headers', '', args);
  for (const name in messages) await client.publish('amq.headers', '', name, { headers: messages[name] });
  for (const [args, expected] of bindings) {
    expect(await client.drain(JSON.stringify(args)), JSON.stringify(args)).toEqual(expected);
  }
});

test('header values match across widths, and not across kinds', async () => {
  const client = await startClient();
  const kinds = {
    integer: [typed('int8', 5), typed('int64', 5)],
    float: [typed('float', 5), typed('double', 5)],
    timestamp: [typed('timestamp', 5), typed('timestamp', 5)],
    text: ['5', Buffer.from('5')],
  };
  for (const kind in kinds) await client.bind(kind, 'amq.headers', '', { size: kinds[kind][0] });
  for (const kind in kinds) await client.publish('amq.headers', '', kind, { headers: { size: kinds[kind][1] } });
  for (const kind in kinds) expect(await client.drain(kind)).toEqual([kind]);
});

test('a ring of exchanges filters at each hop, copies once, and shows the first exchange', async () => {
  const client = await startClient();
  await client.exchange('inner', 'topic', {}, { internal: true });
  await client.channel.bindExchange('inner', 'amq.topic', 'eu.*');
  await client.channel.bindExchange('amq.topic', 'inner', '#');
  await client.bind('paid', 'inner', '*.paid');
  for (const key of ['eu.paid', 'eu.sent', 'us.paid']) await client.publish('amq.topic', key, key);
  await client.channel.unbindExchange('inner', 'amq.topic', 'eu.*');
  await client.publish('amq.topic', 'eu.paid', 'unbound');
  expect(await client.drain('paid', (message) => [bodyOf(message), message.fields.exchange])).toEqual([
    ['eu.paid', 'amq.topic'],
  ]);
});

test('alternates are tried in a chain, and a ring of them ends in a return', async () => {
  const client = await startClient();
  for (const [name, next] of ['ab', 'bc', 'ca']) await client.exchange(name, 'direct', { 'alternate-exchange': next });
  await client.bind('near', 'a', 'near');
  await client.bind('far', 'c', 'near');
  await client.bind('far', 'c', 'far');
  for (const key of ['near', 'far', 'nowhere']) await client.publish('a', key, key, { mandatory: true });
  expect(await client.drain('near')).toEqual(['near']);
  expect(await client.drain('far')).toEqual(['far']);
  expect(client.returned.map(bodyOf)).toEqual(['nowhere']);
});

test.each(['absent', ''])("an alternate named '%s' takes nothing", async (alternate) => {
  const client = await startClient();
  await client.exchange('shop', 'direct', { 'alternate-exchange': alternate });
  await client.queue('orders');
  await client.publish('shop', 'orders', 'lost', { mandatory: true });
  expect(client.returned.map(bodyOf)).toEqual(['lost']);
});

test('CC and BCC reach each queue once, and only CC is shown', async () => {
  const client = await startClient();
  for (const queue of ['to', 'copy', 'blind']) await client.queue(queue);
  await client.send('to', 'memo', { CC: ['copy', 'to'], BCC: ['blind', 'copy'] });
  for (const queue of ['to', 'copy', 'blind']) {
    const seen = await client.drain(queue, (message) => [message.fields.routingKey, headersOf(message)]);
    expect(seen).toEqual([['to', { CC: ['copy', 'to'] }]]);
  }
});
