import { expect, test } from 'vitest';
import { SECOND } from '../support/broker.ts';
import { bodyOf, deadTo, headersOf, historyOf, marked, QUORUM } from '../support/client.ts';
import { listAll, start } from './setup.ts';

async function withWorker(args, settings) {
  const client = await start(settings);
  await client.queue('dead');
  await client.queue('q', { ...deadTo('dead'), ...args });
  await client.send('q', 'm');
  return client;
}

/** Nothing comes a millisecond before the delay is over. */
async function after(client, delayMs) {
  await client.advance(delayMs - 1);
  expect(await client.counts()).toMatchObject({ scheduled: 1, ready: 0 });
  await client.advance(1);
  return client.get('q');
}

test.each([
  ['text', '1s 10s 5m', {}],
  ['an array', [1000, '10 s', 'PT5M'], {}],
  ['the levels', 'levels', { delayLevelsMs: [1000, 10_000, 300_000] }],
])(
  'x-retry-delays as %s sends a rejected message back after each delay, then dead-letters it',
  async (_, delays, settings) => {
    const client = await withWorker({ 'x-retry-delays': delays }, settings);
    let message = await client.get('q');
    for (const [index, delayMs] of [1000, 10_000, 300_000].entries()) {
      expect([marked(message), headersOf(message)]).toEqual([index ? 'm*' : 'm', { 'x-attempt': index + 1 }]);
      client.channel.nack(message, false, false);
      if (index === 1) await client.restart();
      message = await after(client, delayMs);
    }
    client.channel.reject(message, false);
    expect(await client.drain('dead', (dead) => [historyOf(dead), headersOf(dead)['x-attempt']])).toEqual([
      [['q rejected 1'], undefined],
    ]);
  },
);

test('a retry goes back to its own queue alone, and a header cannot change its count', async () => {
  const client = await start();
  await client.exchange('x', 'fanout');
  await client.bind('other', 'x');
  await client.queue('q', { 'x-retry-delays': 5 });
  await client.channel.bindQueue('q', 'x', '');
  await client.publish('x', 'key', 'm', { headers: { 'x-attempt': 99 } });
  await client.reject('q');
  await client.advance(5);
  const view = ({ fields, properties }) => [fields.exchange, fields.routingKey, properties.headers['x-attempt']];
  expect([await client.drain('q', view), await client.drain('other')]).toEqual([[['x', 'key', 2]], ['m']]);
});

test('a requeue counts as an attempt but uses up no delay, and a retry does not count towards the delivery limit', async () => {
  const client = await withWorker({ ...QUORUM, 'x-delivery-limit': 1, 'x-retry-delays': '1s 2s' });
  await client.reject('q');
  client.channel.nack(await after(client, SECOND));
  await client.reject('q');
  const fourth = await after(client, 2 * SECOND);
  expect(headersOf(fourth)['x-attempt']).toBe(4);
  client.channel.nack(fourth);
  expect(await client.drain('dead', historyOf)).toEqual([['q delivery_limit 1']]);
});

test('a retry whose queue has gone is parked', async () => {
  const client = await withWorker({ 'x-retry-delays': '1s' });
  await client.reject('q');
  await client.channel.deleteQueue('q');
  await client.advance(SECOND);
  expect(await listAll(client.control)).toMatchObject([{ reason: 'no-route', onlyQueue: 'q' }]);
});

const delayedRetry = (type) => ({
  ...QUORUM,
  'x-delayed-retry-type': type,
  'x-delayed-retry-min': 100,
  'x-delayed-retry-max': 250,
});

test('x-delayed-retry-* waits longer after each failure up to its cap, and no longer after a nack', async () => {
  const client = await withWorker({ ...delayedRetry('all'), 'x-delivery-limit': 5 });
  let message = await client.get('q');
  for (const [how, delayMs] of [
    ['nack', 100],
    ['reject', 100],
    ['reject', 200],
    ['nack', 200],
    ['reject', 250],
  ]) {
    client.channel[how](message);
    message = await after(client, delayMs);
  }
  expect(headersOf(message)['x-delivery-count']).toBe(5);
  client.channel.reject(message);
  expect(await client.drain('dead', historyOf)).toEqual([['q delivery_limit 1']]);
});

test.each([
  ['failed', { nack: 0, reject: 1, close: 1 }],
  ['returned', { nack: 1, reject: 0, close: 0 }],
  ['disabled', { nack: 0, reject: 0, close: 0 }],
])('x-delayed-retry-type %s delays only its kind of requeue', async (type, expected) => {
  const client = await withWorker(delayedRetry(type));
  const scheduled = {};
  for (const how of Object.keys(expected)) {
    const channel = await client.openChannel();
    const message = await client.get('q', channel);
    await (how === 'close' ? channel.close() : channel[how](message));
    scheduled[how] = (await client.counts()).scheduled;
    await client.advance(250);
  }
  expect([scheduled, await client.drain('q', bodyOf)]).toEqual([expected, ['m']]);
});

test.each([
  [{ 'x-retry-delays': '1s soon' }, /x-retry-delays.*soon/],
  [{ 'x-retry-delays': '' }, /lists no delays/],
  [{ 'x-retry-delays': [true] }, /expected delays/],
  [{ 'x-delayed-retry-type': 'all' }, /needs x-delayed-retry-min/],
  [{ 'x-delayed-retry-type': 'some', 'x-delayed-retry-min': 1 }, /one of disabled/],
  [{ ...delayedRetry('all'), 'x-delayed-retry-max': 99 }, /x-delayed-retry-max/],
])('%j is refused', async (args, cause) => {
  const client = await start();
  expect(await client.refusal((channel) => channel.assertQueue('q', { arguments: args }))).toMatch(cause);
});
