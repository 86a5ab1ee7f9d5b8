import { expect, test } from 'vitest';
import { bodyOf, deadTo, range } from '../support/client.ts';
import { seededRandom } from '../support/random.ts';
import { listAll, start } from './setup.ts';

/** A message's group is the first letter of its body, unless that is `-`. */
async function send(client, bodies, options) {
  for (const body of bodies) {
    const headers = body[0] === '-' ? {} : { 'x-message-group': body[0] };
    client.channel.sendToQueue('q', Buffer.from(body), { headers, ...options });
  }
  await client.channel.waitForConfirms();
}

async function consuming(args, bodies) {
  const client = await start();
  await client.queue('q', args);
  await send(client, bodies);
  const consumer = await client.consume('q');
  const last = (body) => consumer.messages.findLast((message) => bodyOf(message) === body);
  return {
    client,
    consumer,
    ack: (body) => consumer.channel.ack(last(body)),
    nack: (body, requeue) => consumer.channel.nack(last(body), false, requeue),
  };
}

test('one message of a group is out at a time, while other groups and loose messages flow', async () => {
  const { client, consumer, ack, nack } = await consuming({}, ['a1', 'a2', 'b1', '-1', 'a3', 'b2', '-2']);
  expect(await consumer.news()).toEqual(['a1', 'b1', '-1', '-2']);
  expect(await client.channel.checkQueue('q')).toMatchObject({ messageCount: 3 });
  expect(await client.channel.get('q')).toBe(false);
  nack('a1', true);
  expect(await consumer.news()).toEqual(['a1*']);
  ack('a1');
  await send(client, ['a4', 'c1']);
  expect((await consumer.news()).sort()).toEqual(['a2', 'c1']);
  nack('a2', false);
  expect(await consumer.news()).toEqual(['a3']);
});

test('a group waits for its retry, across a restart, and goes on if that is cancelled', async () => {
  const { client, nack } = await consuming({ 'x-retry-delays': '1s 1s' }, ['a1', 'a2', 'b1']);
  nack('a1', false);
  await client.restart();
  expect(await client.drain('q')).toEqual(['b1']);
  await client.advance(1000);
  expect(bodyOf(await client.reject('q'))).toBe('a1');
  expect(await client.drain('q')).toEqual([]);
  const [{ id }] = await listAll(client.control);
  await client.control.cancel({ id });
  expect(await client.drain('q')).toEqual(['a2']);
});

test('a priority does not reorder a group', async () => {
  const client = await start();
  await client.queue('q', { 'x-max-priority': 9 });
  await send(client, ['a1'], { priority: 1 });
  await send(client, ['a2', '-'], { priority: 9 });
  expect(await client.drain('q')).toEqual(['-', 'a1', 'a2']);
});

test('messages that wait behind their group expire on time, and a purge leaves the group usable', async () => {
  const { client, consumer, ack } = await consuming(deadTo('dead'), ['a1']);
  await client.queue('dead');
  await send(client, ['a2'], { expiration: '10' });
  await send(client, ['a3']);
  await client.advance(10);
  expect(await client.drain('dead')).toEqual(['a2']);
  expect(await client.channel.purgeQueue('q')).toEqual({ messageCount: 1 });
  await send(client, ['a4']);
  expect(await consumer.news()).toEqual(['a1']);
  ack('a1');
  expect(await consumer.news()).toEqual(['a4']);
});

test('a long backlog in one group holds up no other', async () => {
  const { client, consumer, ack } = await consuming({}, [...range(10_000).map((n) => `a${n}`), 'b']);
  expect(await consumer.news()).toEqual(['a0', 'b']);
  ack('a0');
  await client.restart();
  const again = await client.consume('q');
  expect((await again.news()).sort()).toEqual(['a1*', 'b*']);
  again.channel.ackAll();
  expect(await again.news()).toEqual(['a2']);
});

test.each([1, 2, 3])(
  'under random acks, retries, lapses, expiry and restarts, every group keeps its order (seed %i)',
  async (seed) => {
    const random = seededRandom(seed);
    const client = await start();
    await client.queue('dead');
    await client.queue('q', { 'x-retry-delays': '3 7', 'x-max-length': 25, ...deadTo('dead') });
    /** By group: what has been sent and has neither been acked nor died. */
    const waiting = { a: [], b: [], c: [], d: [] };
    const out = new Map();
    let serial = 0;
    const leave = (body) => expect(waiting[body[0]].splice(waiting[body[0]].indexOf(body), 1)).toEqual([body]);

    async function turn({ sending }) {
      const bodies = range(sending ? random.below(6) : 0).map(() => random.pick(Object.keys(waiting)) + serial++);
      for (const body of bodies) waiting[body[0]].push(body);
      await send(client, bodies, random.chance(0.3) ? { expiration: String(random.below(30)) } : {});
      const settled = [...out]
        .filter(() => random.chance(0.6))
        .map(async ([body, { receipt }]) => {
          const action = random.pick(['ack', 'ack', 'nack', 'dead-letter', 'unsent']);
          out.delete(body);
          expect(await client.control.dispose('q', [receipt], { action })).toEqual({ stale: [] });
          if (action === 'ack') leave(body);
        });
      // In the same step as the settlements.
      const received = await client.control.receive('q', { max: 1 + random.below(4), leaseMs: 12 });
      await Promise.all(settled);
      for (const body of await client.drain('dead')) leave(body);
      for (const one of received) {
        const body = String(one.message.body);
        expect(body).toBe(waiting[body[0]][0]);
        expect(out.has(body)).toBe(false);
        out.set(body, one);
      }
      if (random.chance(0.05)) await client.restart();
      await client.advance(random.below(6));
      for (const [body, { leaseUntil }] of out) if (leaseUntil <= client.broker.clock.now()) out.delete(body);
      for (const body of await client.drain('dead')) leave(body);
    }

    for (let n = 0; n < 80; n++) await turn({ sending: true });
    for (let n = 0; n < 300 && Object.values(waiting).flat().length > 0; n++) await turn({ sending: false });
    expect([Object.values(waiting).flat(), await client.counts()]).toEqual([
      [],
      { scheduled: 0, ready: 0, leased: 0, parked: 0 },
    ]);
    expect(await client.broker.server.broker.storeOf('/').pageMemos({ prefix: '', limit: 9 })).toEqual([]);
  },
);
