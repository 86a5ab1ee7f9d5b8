import { expect, test } from 'vitest';
import { HOUR } from '../../support/broker.ts';
import { bodyOf, cast, connectClient, deadTo, QUORUM, range, startClient, typed } from '../../support/client.ts';

const declare = (client, name, options) => client.refusal((channel) => channel.assertQueue(name, options));

test('the broker names a queue, and an empty name then stands for it', async () => {
  const client = await startClient();
  expect(await client.refusal((channel) => channel.get(''))).toMatch(/^404/);
  const first = await client.queue('');
  const { queue } = await client.queue('');
  expect(queue).toMatch(/^amq\.gen-/);
  expect(queue).not.toBe(first.queue);
  await client.channel.bindQueue('', 'amq.direct', '');
  await client.publish('amq.direct', queue, 'by name');
  expect(await client.drain('')).toEqual(['by name']);
  expect(await declare(client, queue)).toMatch(/^403 .*reserved prefix/);
  await client.channel.deleteQueue('');
  expect(await client.hasQueue(queue)).toBe(false);
});

test('a name may hold any text up to 255 bytes', async () => {
  const client = await startClient();
  const names = ['订单/é #*', 'two\nlines', 'nul\0', '"quoted"', '__proto__', 'x'.repeat(255)];
  for (const name of names) {
    await client.exchange(name, 'direct');
    await client.bind(name, name, name);
    await client.publish(name, name, name, { headers: { 'x-deliver-in': 1 } });
  }
  await client.restart({ downMs: 1 });
  for (const name of names) expect(await client.drain(name)).toEqual([name]);
});

test('declare, purge and delete count ready messages only, and dead-letter nothing', async () => {
  const client = await startClient();
  await client.queue('dead');
  await client.queue('jobs', deadTo('dead'));
  await client.send('jobs', range(4));
  const worker = await client.consume('jobs', { prefetch: 1 });
  expect(await client.queue('jobs', deadTo('dead'))).toEqual({ queue: 'jobs', messageCount: 3, consumerCount: 1 });
  const remove = (options) => client.refusal((channel) => channel.deleteQueue('jobs', options));
  expect(await remove({ ifEmpty: true })).toMatch(/^406 .*not empty/);
  expect(await remove({ ifUnused: true })).toMatch(/^406 .*in use/);
  expect(await client.channel.purgeQueue('jobs')).toEqual({ messageCount: 3 });
  await worker.channel.close();
  expect(await client.channel.deleteQueue('jobs')).toEqual({ messageCount: 1 });
  expect(await client.channel.deleteQueue('jobs')).toEqual({ messageCount: 0 });
  expect(await client.counts()).toEqual({ scheduled: 0, ready: 0, leased: 0, parked: 0 });
});

test('a redeclaration must repeat the flags and the arguments that the queue understands', async () => {
  const client = await startClient();
  await client.queue('jobs', { 'x-message-ttl': 5 });
  const redeclare = (args, flags) => declare(client, 'jobs', { ...flags, arguments: { 'x-message-ttl': 5, ...args } });
  expect(await redeclare({ 'x-message-ttl': 6 })).toBe(
    "406 inequivalent arg 'x-message-ttl' for queue 'jobs' in vhost '/': received '6' but current is '5'",
  );
  expect(await redeclare({ 'x-message-ttl': '5' })).toMatch(/^406 .*received '"5"' but current is '5'/);
  expect(await redeclare({ 'x-message-ttl': undefined })).toMatch(/^406 .*received none/);
  expect(await redeclare({ 'x-overflow': 'drop-head' })).toMatch(/^406 .*current is none/);
  expect(await redeclare(QUORUM)).toMatch(/^406 .*'x-queue-type'/);
  expect(await redeclare({}, { durable: false })).toMatch(/^406 .*'durable'/);
  expect(await redeclare({}, { autoDelete: true })).toMatch(/^406 .*'auto_delete'/);
  expect(await redeclare({}, { exclusive: true })).toMatch(/^405/);
  expect(await redeclare({ 'x-message-ttl': typed('int64', 5), 'x-queue-type': 'classic' })).toBe('accepted');
  expect(await redeclare({ 'x-delivery-limit': 3, owner: 'shop' })).toBe('accepted');
});

test('a bad argument is refused by name', async () => {
  const client = await startClient();
  for (const [name, ...values] of [
    ['x-message-ttl', -1, '5', 1.5, 315_360_000_001],
    ['x-expires', 0, true],
    ['x-max-length', -1],
    ['x-max-length-bytes', '1'],
    ['x-overflow', 'drop-tail'],
    ['x-dead-letter-exchange', 1, 'x'.repeat(256)],
    ['x-dead-letter-routing-key', 'without an exchange'],
    ['x-max-priority', 256],
    ['x-single-active-consumer', 'true'],
    ['x-queue-type', 'stream'],
    ['x-queue-mode', 'eager'],
    ['x-delivery-limit', 3],
    ['x-max-age', '1D'],
  ]) {
    for (const value of values) {
      expect(await declare(client, 'jobs', { arguments: { [name]: value } })).toMatch(`406 invalid arg '${name}'`);
    }
  }
  expect(await client.hasQueue('jobs')).toBe(false);
});

test('an exclusive queue takes only messages from other connections, and ends with its own', async () => {
  const owner = await startClient();
  const other = await connectClient(owner.broker);
  await owner.queue('mine', {}, { exclusive: true });
  await owner.channel.bindQueue('mine', 'amq.direct', 'key');
  for (const action of [
    (channel) => channel.checkQueue('mine'),
    (channel) => channel.assertQueue('mine', { exclusive: true }),
    (channel) => channel.get('mine'),
    (channel) => channel.consume('mine', () => {}),
    (channel) => channel.purgeQueue('mine'),
    (channel) => channel.deleteQueue('mine'),
    (channel) => channel.bindQueue('mine', 'amq.direct', 'another'),
    (channel) => channel.unbindQueue('mine', 'amq.direct', 'key'),
  ]) {
    expect(await other.refusal(action), String(action)).toMatch(/^405 cannot obtain exclusive access to locked queue/);
  }
  expect(await other.refusal((channel) => channel.unbindQueue('mine', 'amq.direct', 'unbound'))).toBe('accepted');
  await other.send('mine', 'hello');
  await owner.channel.close();
  expect(await (await owner.consume('mine')).news()).toEqual(['hello']);
  await owner.connection.close();
  expect(await other.hasQueue('mine')).toBe(false);
});

test('an auto-delete queue waits for a consumer to come, and for all to go', async () => {
  const client = await startClient();
  await client.queue('feed', {}, { autoDelete: true });
  await client.drain('feed');
  const [one, two] = [await client.consume('feed'), await client.consume('feed')];
  await one.cancel();
  expect(await client.hasQueue('feed')).toBe(true);
  await two.channel.close();
  expect(await client.hasQueue('feed')).toBe(false);
});

test.each([
  ['a passive declare', 1000, (client) => client.channel.checkQueue('brief')],
  ['a declare', 1000, (client) => client.queue('brief', { 'x-expires': 1000 })],
  ['a get', 1000, (client) => client.drain('brief')],
  ['a publish', 400, (client) => client.send('brief', 'unread')],
  ['a binding', 400, (client) => client.channel.bindQueue('brief', 'amq.direct', '')],
])('after %s at 600 of its 1000 ms, a queue expires in %i ms', async (_, leftMs, touch) => {
  const client = await startClient();
  await client.queue('brief', { 'x-expires': 1000 });
  await client.advance(600);
  await touch(client);
  await client.advance(leftMs - 1);
  await client.send('brief', 'in time', { mandatory: true });
  await client.advance(1);
  await client.send('brief', 'too late', { mandatory: true });
  expect(client.returned.map(bodyOf)).toEqual(['too late']);
});

test('x-expires counts from the last consumer, and what goes with the queue is logged', async () => {
  const client = await startClient();
  await client.queue('dead');
  await client.queue('brief', { 'x-expires': 1000, ...deadTo('dead') });
  const consumer = await client.consume('brief');
  await client.advance(HOUR);
  await consumer.cancel();
  await client.send('brief', range(2));
  await client.advance(999);
  expect(await client.counts()).toMatchObject({ ready: 2 });
  await client.advance(1);
  expect(await client.counts()).toMatchObject({ ready: 0, parked: 0 });
  expect(client.broker.log.lines).toContainEqual(expect.objectContaining({ level: 'warn', queue: 'brief', count: 2 }));
});

test('priorities are capped, count only where declared, and hold for a requeued message', async () => {
  const client = await startClient();
  await client.queue('ranked', { 'x-max-priority': 3 });
  await client.queue('plain');
  await client.send('ranked', 'back', { priority: 1 });
  const held = await client.get('ranked');
  for (const priority of [undefined, 1, 3, 9, 0]) await client.send('ranked', `${priority}`, { priority, CC: 'plain' });
  client.channel.nack(held);
  expect(await client.drain('ranked')).toEqual(['3', '9', 'back', '1', 'undefined', '0']);
  expect(await client.drain('plain')).toEqual(['undefined', '1', '3', '9', '0']);
});

test('methods sent with no-wait take effect in order and get no reply', async () => {
  const client = await startClient();
  const channel = await client.openChannel();
  const quietly = (name, fields) => cast(channel, name, { nowait: true, ...fields });
  quietly('exchange.declare', { exchange: 'shop', type: 'fanout' });
  quietly('queue.declare', { queue: 'jobs' });
  quietly('queue.bind', { queue: '', exchange: 'shop' });
  channel.publish('shop', '', Buffer.from('job'));
  expect(await channel.checkQueue('jobs')).toMatchObject({ messageCount: 1 });
  quietly('queue.purge', { queue: 'jobs' });
  quietly('basic.consume', { queue: 'jobs', consumerTag: 'worker' });
  expect(await channel.checkQueue('jobs')).toMatchObject({ messageCount: 0, consumerCount: 1 });
  quietly('basic.cancel', { consumerTag: 'worker' });
  quietly('queue.delete', { queue: 'jobs', ifUnused: true });
  quietly('exchange.delete', { exchange: 'shop' });
  expect([await client.hasQueue('jobs'), await client.hasExchange('shop')]).toEqual([false, false]);
  expect(channel.failure).toBeUndefined();
});
