import { expect, test } from 'vitest';
import { MINUTE, START } from '../support/broker.ts';
import { call, headersOf, range } from '../support/client.ts';
import { listAll, outcomeOf, start, timed } from './setup.ts';

const keyed = (key, delay, more) => ({ headers: { 'x-schedule-key': key, 'x-deliver-in': delay, ...more } });

async function withQueue(settings) {
  const client = await start(settings);
  await client.queue('q');
  return client;
}

test('a key replaces what is pending under it, unless the mode is keep', async () => {
  const client = await withQueue();
  await client.send('q', ['first', 'second'], keyed('a', 10));
  await client.send('q', 'third', keyed('a', 20));
  await client.send('q', 'ignored', keyed('a', 5, { 'x-schedule-mode': 'keep' }));
  await client.advance(19);
  expect(await client.drain('q')).toEqual([]);
  await client.advance(1);
  expect(await client.drain('q')).toEqual(['third']);
  await client.send('q', 'free again', keyed('a', 0, { 'x-schedule-mode': 'keep' }));
  expect(await client.drain('q')).toEqual(['free again']);
});

test('release makes the key inert, and keeps the group', async () => {
  const client = await withQueue();
  await client.delayedExchange('x');
  await client.bind('q', 'x');
  await client.send('q', 'm', keyed('a', 5, { 'x-schedule-mode': 'keep', 'x-message-group': 'g' }));
  await client.publish('x', '', 'm', { headers: { 'x-delay': 6, 'x-schedule-key': 42 } });
  expect((await client.control.inspect({ key: '42' })).lane).toEqual({ kind: 'exchange', name: 'x' });
  await client.advance(6);
  expect(new Set(await client.drain('q', headersOf))).toEqual(
    new Set([
      { 'x-message-group': 'g', 'x-due-at': START + 5, 'x-released-key': 'a' },
      { 'x-delay': -6, 'x-due-at': START + 6, 'x-released-key': 42 },
    ]),
  );
});

test('tarry.cancel cancels, and returns a mandatory message if nothing was pending', async () => {
  const client = await withQueue();
  await client.send('q', 'paid', keyed('订单:1', MINUTE));
  await client.send('q', 'unpaid', keyed('订单:2', MINUTE));
  for (const attempt of ['hit', 'miss'])
    expect(await client.publish('tarry.cancel', '订单:1', attempt, { mandatory: true })).toBe(true);
  expect(client.returned.map(({ content }) => String(content))).toEqual(['miss']);
  await client.restart({ downMs: MINUTE });
  expect(await client.drain('q')).toEqual(['unpaid']);
});

test('a schedule and its cancel take effect in order, even in one transaction', async () => {
  const client = await withQueue();
  const channel = await client.openChannel();
  await call(channel, 'tx.select');
  channel.sendToQueue('q', Buffer.from('gone'), keyed('a', 1));
  channel.publish('tarry.cancel', 'a', Buffer.alloc(0));
  channel.publish('tarry.cancel', 'b', Buffer.alloc(0));
  channel.sendToQueue('q', Buffer.from('stays'), keyed('b', 1));
  await call(channel, 'tx.commit');
  await client.advance(1);
  expect(await client.drain('q')).toEqual(['stays']);
});

test('a key that cannot name one pending message is refused', async () => {
  const client = await withQueue();
  await client.exchange('front', 'fanout');
  for (const name of ['x', 'y']) {
    await client.delayedExchange(name);
    await client.channel.bindExchange(name, 'front', '');
  }
  const refusal = (exchange, headers) => client.publishRefusal(exchange, 'q', { headers });
  expect(await refusal('', { 'x-schedule-key': 'a' })).toMatch(/^406 .*needs a delay/);
  expect(await refusal('', { 'x-schedule-key': 'a', 'x-delay': 5 })).toMatch(/^406 .*needs a delay/);
  expect(await refusal('x', { 'x-schedule-key': 'a', 'x-delay': 0 })).toMatch(/^406 .*needs a delay/);
  expect(await refusal('front', { 'x-schedule-key': 'a', 'x-delay': 5 })).toMatch(/^406 .*2 delayed exchanges/);
  for (const key of ['', true, 1.5, Buffer.from([0xff])])
    expect(await refusal('', keyed(key, 5).headers)).toMatch(/^406 x-schedule-key must be/);
  expect(await refusal('', keyed('键'.repeat(86), 5).headers)).toMatch(/^406 .*255 bytes/);
  expect(await refusal('', keyed('a', 5, { 'x-schedule-mode': 'skip' }).headers)).toMatch(/^406 .*replace or keep/);
  expect(await refusal('tarry.cancel', { 'x-deliver-in': 5 })).toMatch(/^406 .*acts at once/);
  expect(await client.refusal((channel) => channel.bindQueue('q', 'tarry.cancel', ''))).toMatch(/^403/);
  expect(await client.counts()).toMatchObject({ scheduled: 0, ready: 0 });
});

test('keys and ids belong to their vhost', async () => {
  const client = await withQueue({ vhosts: ['/', '/test'] });
  const [{ id }] = await client.control.schedule([timed('q', 'a', 5)]);
  const other = client.controlOf('/test');
  for (const target of [{ id }, { key: 'a' }]) expect(await outcomeOf(other.cancel(target))).toBe('not-pending');
  expect([await listAll(other), await listAll(other, { keyPrefix: '' }), await other.count({})]).toEqual([[], [], 0]);
});

test('the id survives reschedules, parking, a restart and a replay, and the consumer sees it', async () => {
  const client = await start();
  const [{ id }] = await client.control.schedule([timed('later', 'a', 5)]);
  await client.control.reschedule({ key: 'a' }, { delayMs: 50 });
  expect(await client.control.reschedule({ id }, { delayMs: 20 })).toMatchObject({ id, key: 'a', dueAt: START + 20 });
  await client.restart({ downMs: 30 });
  expect(await client.control.inspect({ key: 'a' })).toMatchObject({ id, reason: 'no-route', dueAt: START + 20 });
  await client.queue('later');
  await client.control.reschedule({ id }, { delayMs: 0 });
  await client.settle();
  expect(await client.control.receive('later', { max: 5, leaseMs: 1000 })).toMatchObject([{ id, attempt: 1 }]);
  for (const target of [{ id }, { key: 'a' }])
    expect(await outcomeOf(client.control.cancel(target))).toBe('not-pending');
});

test('what a full queue refused is replayed there alone', async () => {
  const client = await start();
  await client.exchange('x', 'fanout');
  await client.bind('roomy', 'x');
  await client.queue('full', { 'x-max-length': 1, 'x-overflow': 'reject-publish' });
  await client.channel.bindQueue('full', 'x', '');
  await client.send('full', 'old');
  await client.publish('x', '', 'new', keyed('a', 0));
  expect(await client.drain('full')).toEqual(['old']);
  await client.control.reschedule({ key: 'a' }, { delayMs: 0 });
  expect([await client.drain('full'), await client.drain('roomy')]).toEqual([['new'], ['new']]);
});

test('lists page by due time or by key, under every filter', async () => {
  const client = await withQueue();
  const { control } = client;
  await control.schedule(range(30).map((n) => timed(n % 3 ? 'q' : 'missing', `k${n.padStart(2, '0')}`, 30 - n)));
  await client.advance(6);
  const keys = async (filter) => {
    const found = (await listAll(control, filter, 4)).map(({ key }) => Number(key.slice(1)));
    expect(await control.count(filter)).toBe(found.length);
    return found;
  };
  expect(await keys({})).toEqual([27, 24, ...range(24).map((n) => 23 - n)]);
  expect(await keys({ state: 'parked' })).toEqual([27, 24]);
  expect(await keys({ state: 'scheduled', lane: { kind: 'queue', name: 'missing' } })).toEqual([
    21, 18, 15, 12, 9, 6, 3, 0,
  ]);
  expect(await keys({ dueFrom: START + 10, dueBefore: START + 15 })).toEqual([20, 19, 18, 17, 16]);
  expect(await keys({ keyPrefix: 'k2' })).toEqual([20, 21, 22, 23, 24, 27]);
  expect(await keys({ keyPrefix: 'k', lane: { kind: 'queue', name: 'q' }, dueBefore: START + 10 })).toEqual([22, 23]);
  expect(await outcomeOf(control.list({}, { limit: 1, cursor: 'nonsense' }))).toBe('invalid-argument');
});

test('a keyed message that every queue refused is parked once, so that its cancel is decisive', async () => {
  const client = await start();
  await client.exchange('x', 'fanout');
  for (const name of ['a', 'b']) {
    await client.queue(name, { 'x-max-length': 0, 'x-overflow': 'reject-publish' });
    await client.channel.bindQueue(name, 'x', '');
  }
  await client.publish('x', '', 'm', keyed('k', 0));
  expect(await client.counts()).toMatchObject({ parked: 1 });
  await client.control.cancel({ key: 'k' });
  expect(await client.counts()).toMatchObject({ parked: 0 });
});
