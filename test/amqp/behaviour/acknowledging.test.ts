import { expect, test } from 'vitest';
import { deferred } from '../../../src/core/deferred.ts';
import { DAY } from '../../support/broker.ts';
import { cast, connectClient, marked, range, startClient } from '../../support/client.ts';

async function withJobs(count) {
  const client = await startClient();
  await client.queue('jobs');
  await client.send('jobs', range(count));
  return client;
}

test('get counts what is left, and with no-ack leaves nothing to settle', async () => {
  const client = await withJobs(3);
  expect(await client.drain('jobs', ({ fields }) => [fields.deliveryTag, fields.messageCount])).toEqual([
    [1, 2],
    [2, 1],
    [3, 0],
  ]);
  expect(await client.counts()).toMatchObject({ ready: 0, leased: 0 });
});

test('requeued messages take their old places, in whatever order they come back', async () => {
  const client = await withJobs(4);
  const [first, second, third] = [await client.get('jobs'), await client.get('jobs'), await client.get('jobs')];
  client.channel.nack(third);
  await client.settle();
  client.channel.reject(first, true);
  client.channel.ack(second);
  expect(await client.drain('jobs', marked)).toEqual(['0*', '2*', '3']);
});

test('multiple reaches up to the tag, and tag 0 reaches everything', async () => {
  const client = await withJobs(6);
  const worker = await client.consume('jobs');
  await worker.cancel();
  worker.channel.ack(worker.messages[1], true);
  worker.channel.nack(worker.messages[3], true, true);
  expect(await client.drain('jobs', marked)).toEqual(['2*', '3*']);
  worker.channel.nackAll();
  expect(await client.drain('jobs', marked)).toEqual(['4*', '5*']);
});

test('a tag that is not outstanding closes the channel, which gives its messages back', async () => {
  const client = await withJobs(2);
  const twice = await client.refusal(async (channel) => {
    const message = await channel.get('jobs');
    await channel.get('jobs');
    channel.ack(message);
    channel.ack(message);
  });
  expect(twice).toBe('406 unknown delivery tag 1');
  expect(await client.drain('jobs', marked)).toEqual(['1*']);
  const ack = (fields) => client.refusal((channel) => cast(channel, 'basic.ack', fields));
  expect(await ack({ deliveryTag: 0, multiple: false })).toMatch(/^406/);
  expect(await ack({ deliveryTag: 5, multiple: true })).toMatch(/^406/);
  expect(await ack({ deliveryTag: 0, multiple: true })).toBe('accepted');
});

test('recover sends everything outstanding again, with fresh tags', async () => {
  const client = await withJobs(3);
  const worker = await client.consume('jobs', { prefetch: 2 });
  await worker.channel.recover();
  const seen = await worker.news((message) => `${message.fields.deliveryTag}: ${marked(message)}`);
  expect(seen).toEqual(['1: 0', '2: 1', '3: 0*', '4: 1*']);
});

test('what a broken connection held goes to the next consumer', async () => {
  const client = await withJobs(1);
  const doomed = await connectClient(client.broker);
  await doomed.consume('jobs');
  const redelivery = deferred();
  await client.channel.consume('jobs', redelivery.resolve);
  doomed.connection.connection.stream.destroy();
  expect(marked(await redelivery.promise)).toBe('0*');
});

test('a worker may hold a message for weeks', async () => {
  const client = await withJobs(1);
  const worker = await client.consume('jobs');
  await client.advance(30 * DAY);
  expect(await worker.news()).toEqual(['0']);
  worker.channel.ackAll();
  expect(await client.counts()).toMatchObject({ ready: 0, leased: 0 });
});

test('a message of a deleted queue does not return into its namesake', async () => {
  const client = await withJobs(1);
  const message = await client.get('jobs');
  await client.channel.deleteQueue('jobs');
  await client.queue('jobs');
  client.channel.nack(message);
  expect(await client.drain('jobs')).toEqual([]);
  expect(await client.counts()).toMatchObject({ leased: 0, parked: 0 });
});
