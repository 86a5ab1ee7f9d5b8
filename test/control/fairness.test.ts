import { expect, test } from 'vitest';
import { SECOND } from '../support/broker.ts';
import { bodyOf, call, range } from '../support/client.ts';
import { start, timed } from './setup.ts';

async function withFanout(width) {
  const client = await start();
  await client.exchange('wide', 'fanout');
  for (const n of range(width)) await client.bind(`q${n}`, 'wide');
  return client;
}

test('a burst through a wide fanout holds up no other lane', async () => {
  const client = await withFanout(10);
  await client.queue('quiet');
  for (const n of range(3000)) client.channel.publish('wide', '', Buffer.from(n), { headers: { 'x-deliver-in': 1 } });
  await client.send('quiet', 'm', { headers: { 'x-deliver-in': 2 } });
  await client.settle();
  client.broker.clock.advance(2);
  expect(await client.control.receive('quiet', { max: 1, leaseMs: 1000 })).toHaveLength(1);
});

test('a rate counts messages and not copies, and is met though a wide fanout takes several steps over them', async () => {
  const client = await withFanout(100);
  await client.broker.session().admin.setRelease({ kind: 'exchange', name: 'wide' }, { perSecond: 1000 });
  for (const n of range(250)) client.channel.publish('wide', '', Buffer.from(n), { headers: { 'x-deliver-in': 1 } });
  await client.settle();
  // One goes when they fall due, and then 100 in each turn, of which a step has room for 41.
  for (const [ms, released] of [
    [1, 1],
    [100, 101],
    [100, 201],
    [SECOND, 250],
  ]) {
    await client.advance(ms);
    expect(await client.counts()).toMatchObject({ scheduled: 250 - released, ready: 100 * released });
  }
  expect(await (await client.consume('q99')).news(bodyOf)).toEqual(range(250));
});

test('messages that expire into a wide fanout keep their order', async () => {
  const client = await withFanout(20);
  await client.queue('waiting', { 'x-message-ttl': 1, 'x-dead-letter-exchange': 'wide' });
  await client.send('waiting', range(1500));
  await client.advance(1);
  expect(await (await client.consume('q7')).news(bodyOf)).toEqual(range(1500));
});

test('a receive that is setting a backlog aside holds up no cancel', async () => {
  const client = await start();
  const { control } = client;
  await client.queue('q');
  await client.send('q', range(12_000), { headers: { 'x-message-group': 'g' } });
  await control.schedule([timed('q', 'k', 1000)]);
  await control.receive('q', { max: 1, leaseMs: 1000 });
  const answers = [];
  await Promise.all([
    control.receive('q', { max: 1, leaseMs: 1000 }).then(() => answers.push('receive')),
    control.overview(),
    control.cancel({ key: 'k' }).then(() => answers.push('cancel')),
  ]);
  expect(answers).toEqual(['cancel', 'receive']);
});

test('a transaction that would make too many copies is refused whole', async () => {
  const client = await withFanout(11);
  const refusal = await client.refusal(async (channel) => {
    await call(channel, 'tx.select');
    for (const n of range(9091)) channel.publish('wide', '', Buffer.from(n));
    await call(channel, 'tx.commit');
  });
  expect([refusal, (await client.counts()).ready]).toEqual([expect.stringMatching(/^406 .*100000 copies/), 0]);
});

test('dead letters whose keys name no queue share one lane, and can still be replayed', async () => {
  const client = await start();
  await client.exchange('x', 'fanout');
  await client.queue('q', { 'x-message-ttl': 0, 'x-dead-letter-exchange': '' });
  await client.channel.bindQueue('q', 'x', '');
  for (const n of range(3)) await client.publish('x', `order.${n}`, n);
  expect((await client.control.overview()).lanes).toEqual([
    { kind: 'queue', name: 'q', scheduled: 0, held: 0, parked: 3, parkedByReason: { 'no-route': 3 } },
  ]);
  await client.queue('order.1');
  await client.control.startJob({ action: 'release', filter: {} });
  expect(await client.drain('order.1')).toEqual(['1']);
});

test('waiting receivers are served in their order, by the step that releases', async () => {
  const client = await start();
  const { control } = client;
  await client.queue('q');
  await control.schedule(['a', 'b'].map((key) => timed('q', key, 5)));
  const patience = new AbortController();
  const waiting = range(3).map(() => control.receive('q', { max: 1, leaseMs: 1000, until: patience.signal }));
  await client.advance(5);
  patience.abort();
  const got = (await Promise.all(waiting)).map((messages) => messages.map(({ message }) => String(message.body)));
  expect(got).toEqual([['a'], ['b'], []]);
});
