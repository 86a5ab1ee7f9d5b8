import { expect, test } from 'vitest';
import { call, startClient } from '../../support/client.ts';

test.each([
  ['amq.direct', 'direct'],
  ['amq.fanout', 'fanout'],
  ['amq.topic', 'topic'],
  ['amq.headers', 'headers'],
  ['amq.match', 'headers'],
])('%s is built in as a %s exchange', async (name, type) => {
  const client = await startClient();
  expect(await client.refusal((channel) => channel.assertExchange(name, type))).toBe('accepted');
  expect(await client.refusal((channel) => channel.deleteExchange(name))).toMatch(/^403 .*reserved prefix/);
});

test('a redeclaration names what differs', async () => {
  const client = await startClient();
  await client.exchange('shop', 'direct', { 'alternate-exchange': 'rest', note: 1 });
  const redeclare = (type, options) =>
    client.refusal((channel) => channel.assertExchange('shop', type, { alternateExchange: 'rest', ...options }));
  expect(await redeclare('direct')).toBe('accepted');
  expect(await redeclare('topic')).toBe(
    "406 inequivalent arg 'type' for exchange 'shop' in vhost '/': received 'topic' but current is 'direct'",
  );
  expect(await redeclare('direct', { durable: false })).toMatch(/^406 .*'durable'/);
  expect(await redeclare('direct', { autoDelete: true })).toMatch(/^406 .*'auto_delete'/);
  expect(await redeclare('direct', { internal: true })).toMatch(/^406 .*'internal'/);
  expect(await redeclare('direct', { alternateExchange: undefined })).toMatch(/received none but current is 'rest'$/);
});

test('requests about exchanges get their reply codes', async () => {
  const client = await startClient();
  await client.queue('orders');
  await client.exchange('inner', 'fanout', {}, { internal: true });
  for (const [action, expected] of [
    [(channel) => channel.assertExchange('shop', 'Direct'), /^406 unknown exchange type 'Direct'/],
    [(channel) => channel.assertExchange('amq.mine', 'direct'), /^403/],
    [(channel) => channel.assertExchange('tarry.mine', 'direct'), /^403/],
    [(channel) => channel.assertExchange('', 'direct'), /^403/],
    [(channel) => channel.deleteExchange(''), /^403/],
    [(channel) => channel.bindQueue('orders', '', 'key'), /^403/],
    [(channel) => channel.bindExchange('', 'amq.direct', 'key'), /^403/],
    [(channel) => channel.publish('inner', '', Buffer.alloc(0)), /^403 .*internal/],
    [(channel) => channel.checkExchange('absent'), /^404 no exchange 'absent' in vhost '\/'/],
    [(channel) => channel.publish('absent', '', Buffer.alloc(0)), /^404/],
    [(channel) => channel.bindQueue('orders', 'absent', ''), /^404/],
    [(channel) => channel.bindExchange('absent', 'inner', ''), /^404/],
    [(channel) => channel.bindQueue('orders', 'amq.match', '', { 'x-match': 'most' }), /^406 .*x-match/],
    [(channel) => channel.deleteExchange('absent'), /^accepted/],
    [(channel) => channel.unbindQueue('absent', 'absent', ''), /^accepted/],
    [(channel) => call(channel, 'exchange.declare', { exchange: 'inner', type: '?', passive: true }), /^accepted/],
  ]) {
    expect(await client.refusal(action), String(action)).toMatch(expected);
  }
});

test('only bindings from an exchange make it used, and deletion removes those in both directions', async () => {
  const client = await startClient();
  await client.exchange('middle', 'fanout');
  await client.channel.bindExchange('middle', 'amq.fanout', '');
  await client.bind('end', 'middle');
  const deleteUnused = () => client.refusal((channel) => channel.deleteExchange('middle', { ifUnused: true }));
  expect(await deleteUnused()).toMatch(/^406 .*in use/);
  await client.channel.deleteExchange('middle');
  await client.exchange('middle', 'fanout');
  await client.publish('middle', '', 'unbound');
  await client.bind('end', 'middle');
  await client.publish('amq.fanout', '', 'cut off');
  expect(await client.drain('end')).toEqual([]);

  await client.channel.unbindQueue('end', 'middle', '');
  await client.channel.bindExchange('middle', 'amq.fanout', '');
  expect(await deleteUnused()).toBe('accepted');
});

test('auto-deletion runs from a queue up a chain of exchanges, and spares one that was never bound', async () => {
  const client = await startClient();
  for (const name of ['top', 'middle', 'unused']) await client.exchange(name, 'fanout', {}, { autoDelete: true });
  await client.queue('end', {}, { autoDelete: true });
  await client.channel.bindExchange('middle', 'top', '');
  await client.channel.bindQueue('end', 'middle', '');
  await client.channel.unbindQueue('end', 'unused', '');
  await (await client.consume('end')).cancel();
  expect(await client.hasExchange('middle')).toBe(false);
  expect(await client.hasExchange('top')).toBe(false);
  expect(await client.hasExchange('unused')).toBe(true);
});
