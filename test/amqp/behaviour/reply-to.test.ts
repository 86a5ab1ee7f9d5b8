import { expect, test } from 'vitest';
import { bodyOf, connectClient, startClient } from '../../support/client.ts';

const REPLY_TO = 'amq.rabbitmq.reply-to';

async function afterRequest() {
  const server = await startClient();
  await server.queue('requests');
  const caller = await connectClient(server.broker);
  const replies = await caller.consume(REPLY_TO, { channel: caller.channel, noAck: true });
  await caller.send('requests', 'ping', { replyTo: REPLY_TO });
  return { server, caller, replies, address: (await server.get('requests')).properties.replyTo };
}

test('a reply reaches the channel that asked, and no other', async () => {
  const { server, caller, replies, address } = await afterRequest();
  const bystander = await caller.consume(REPLY_TO, { noAck: true });
  await server.send(address, 'pong', { mandatory: true });
  expect([await replies.news(), await bystander.news(), server.returned]).toEqual([['pong'], [], []]);
});

test('a reply can be delayed', async () => {
  const { server, replies, address } = await afterRequest();
  await server.send(address, 'pong', { headers: { 'x-deliver-in': 10 } });
  await server.advance(9);
  expect(await replies.news()).toEqual([]);
  await server.advance(1);
  expect(await replies.news()).toEqual(['pong']);
});

test('a server can tell whether the caller is still there', async () => {
  const { server, replies, address } = await afterRequest();
  expect(await server.channel.checkQueue(address)).toMatchObject({ messageCount: 0, consumerCount: 1 });
  expect(await server.refusal((channel) => channel.get(address))).toMatch(/^405/);
  await replies.cancel();
  expect(await server.hasQueue(address)).toBe(false);
  await server.send(address, 'too late', { mandatory: true });
  expect(server.returned.map(bodyOf)).toEqual(['too late']);
});

test('a channel needs exactly one no-ack consumer of replies before it asks', async () => {
  const client = await startClient();
  const listen = (channel, noAck) => channel.consume(REPLY_TO, () => {}, { noAck });
  expect(await client.publishRefusal('', 'requests', { replyTo: REPLY_TO })).toMatch(/^406 consume /);
  expect(await client.refusal((channel) => listen(channel, false))).toMatch(/^406 .*no-ack/);
  const twice = await client.refusal((channel) => listen(channel, true).then(() => listen(channel, true)));
  expect(twice).toMatch(/^406 .*already/);
});
