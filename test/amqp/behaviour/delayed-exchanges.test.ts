import { expect, test } from 'vitest';
import { DAY } from '../../support/broker.ts';
import { bodyOf, connectClient, headersOf, historyOf, startClient, typed } from '../../support/client.ts';

const after = (delay, options) => ({ ...options, headers: { 'x-delay': delay } });

async function withExchange(type = 'direct', args = {}) {
  const client = await startClient();
  await client.delayedExchange('later', type, args);
  await client.bind('jobs', 'later', 'job');
  return client;
}

test('x-delay in any numeric form holds a message to the millisecond, and comes out negated', async () => {
  const client = await withExchange();
  const forms = [typed('int8', 100), typed('int16', 100), typed('int32', 100), typed('int64', 100), 100.9, '100'];
  for (const form of forms) await client.publish('later', 'job', '', after(form));
  await client.advance(99);
  expect(await client.counts()).toMatchObject({ scheduled: 6, ready: 0 });
  await client.advance(1);
  expect(await client.drain('jobs', headersOf)).toEqual(Array(6).fill({ 'x-delay': -100 }));
});

test('a message passes unchanged without a positive x-delay, or without a delayed exchange', async () => {
  const client = await withExchange();
  for (const delay of [undefined, 0, -100]) await client.publish('later', 'job', '', after(delay));
  await client.send('jobs', ['', ''], after('unread'));
  const delays = await client.drain('jobs', (message) => headersOf(message)['x-delay']);
  expect(delays).toEqual([undefined, 0, -100, 'unread', 'unread']);
});

test.each([60, 3652])('a delay of %i days is served exactly', async (days) => {
  const client = await withExchange();
  await client.publish('later', 'job', 'patient', after(days * DAY));
  await client.advance(days * DAY - 1);
  expect(await client.drain('jobs')).toEqual([]);
  await client.advance(1);
  expect(await client.drain('jobs', headersOf)).toEqual([{ 'x-delay': -days * DAY }]);
});

test('a bad x-delay or x-delayed-type closes the channel with the cause', async () => {
  const client = await withExchange();
  for (const delay of ['30m', '', true, null, [5], typed('timestamp', 5)]) {
    expect(await client.publishRefusal('later', 'job', after(delay))).toMatch(/^406 x-delay must be .*milliseconds/);
  }
  expect(await client.publishRefusal('later', 'job', after(3700 * DAY))).toMatch(/^406 .*10 years/);
  const declare = (name, type) =>
    client.refusal((channel) =>
      channel.assertExchange(name, 'x-delayed-message', { arguments: { 'x-delayed-type': type } }),
    );
  for (const type of [undefined, 'x-delayed-message', 5])
    expect(await declare('new', type)).toMatch(/^406 .*x-delayed-type/);
  expect(await declare('later', 'topic')).toBe('accepted');
});

test.each([
  ['direct', 'eu.paid', {}, ['wanted']],
  ['topic', '*.paid', {}, ['wanted']],
  ['headers', '', { wanted: true }, ['wanted']],
  ['fanout', '', {}, ['wanted', 'other']],
])('as %s it routes by the bindings of the due time', async (type, key, args, expected) => {
  const client = await startClient();
  await client.delayedExchange('later', type);
  await client.bind('old', 'later', key, args);
  await client.publish('later', 'eu.paid', 'wanted', { headers: { 'x-delay': 10, wanted: true } });
  await client.publish('later', 'eu.sent', 'other', after(10));
  await client.channel.unbindQueue('old', 'later', key, args);
  await client.bind('new', 'later', key, args);
  await client.advance(10);
  expect([await client.drain('old'), await client.drain('new')]).toEqual([[], expected]);
});

test('a mandatory message with no route is returned and not stored', async () => {
  const client = await withExchange();
  await client.publish('later', 'job', 'routable', after(10, { mandatory: true }));
  await client.publish('later', 'absent', 'delayed', after(10, { mandatory: true }));
  await client.publish('later', 'absent', 'undelayed', { mandatory: true });
  expect(client.returned.map(bodyOf)).toEqual(['delayed', 'undelayed']);
  expect(await client.counts()).toMatchObject({ scheduled: 1 });
});

test('its alternate gets only what is due and unroutable', async () => {
  const client = await withExchange('direct', { 'alternate-exchange': 'amq.fanout' });
  await client.bind('strays', 'amq.fanout');
  for (const key of ['job', 'stray']) await client.publish('later', key, key, after(10, { mandatory: true }));
  await client.advance(9);
  expect([await client.drain('strays'), client.returned]).toEqual([[], []]);
  await client.advance(1);
  expect([await client.drain('jobs'), await client.drain('strays')]).toEqual([['job'], ['stray']]);
});

test('reached by a binding or as an alternate, it delays that branch and keeps the name and BCC', async () => {
  const client = await withExchange();
  await client.exchange('front', 'direct', { 'alternate-exchange': 'later' });
  await client.channel.bindExchange('later', 'amq.fanout', '');
  await client.bind('prompt', 'amq.fanout');
  for (const exchange of ['amq.fanout', 'front'])
    await client.publish(exchange, 'other', exchange, after(10, { BCC: 'job' }));
  await client.advance(9);
  expect([await client.drain('prompt', headersOf), await client.drain('jobs')]).toEqual([[{ 'x-delay': 10 }], []]);
  await client.advance(1);
  expect(await client.drain('jobs', ({ fields }) => fields.exchange)).toEqual(['amq.fanout', 'front']);
});

test('it delays a dead letter once, with its history', async () => {
  const client = await startClient();
  await client.delayedExchange('later');
  await client.queue('jobs', { 'x-dead-letter-exchange': 'later' });
  await client.channel.bindQueue('jobs', 'later', 'jobs');
  await client.send('jobs', 'retry', after(10));
  await client.reject('jobs');
  await client.advance(9);
  expect(await client.drain('jobs')).toEqual([]);
  await client.advance(1);
  expect(historyOf(await client.reject('jobs'))).toEqual(['jobs rejected 1']);
  expect(await client.drain('jobs', historyOf)).toEqual([['jobs rejected 2']]);
});

test('a TTL starts when the delay ends', async () => {
  const client = await withExchange();
  await client.publish('later', 'job', '', after(1000, { expiration: '10' }));
  await client.advance(1000);
  await client.advance(9);
  expect(await client.counts()).toMatchObject({ ready: 1 });
  await client.advance(1);
  expect(await client.counts()).toMatchObject({ ready: 0 });
});

test('a scheduled message outlives its publisher, and an exchange that is declared again in time', async () => {
  const client = await withExchange();
  const publisher = await connectClient(client.broker);
  await publisher.publish('later', 'job', 'survivor', after(10));
  await publisher.connection.close();
  await client.channel.deleteExchange('later');
  await client.delayedExchange('later');
  await client.bind('jobs', 'later', 'job');
  await client.advance(10);
  expect(await client.drain('jobs')).toEqual(['survivor']);
});
