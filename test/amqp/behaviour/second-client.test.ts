import { AMQPClient } from '@cloudamqp/amqp-client';
import { expect, onTestFinished, test } from 'vitest';
import { deferred } from '../../../src/core/deferred.ts';
import { HOUR, MINUTE, START, startBroker } from '../../support/broker.ts';
import { deadTo } from '../../support/client.ts';

/** This client shares no code with amqplib, and chooses other wire types. */
async function connect() {
  const broker = await startBroker();
  const connection = await new AMQPClient(broker.url).connect();
  onTestFinished(() => connection.close());
  const channel = await connection.channel();
  await channel.queueDeclare('jobs');
  return { broker, connection, channel };
}

test('an order is closed on time through a delayed exchange', async () => {
  const { broker, channel } = await connect();
  await channel.confirmSelect();
  await channel.exchangeDeclare('later', 'x-delayed-message', {}, { 'x-delayed-type': 'topic' });
  await channel.queueBind('jobs', 'later', 'order.*');
  await channel.basicPublish('later', 'order.close', '42', { headers: { 'x-delay': 30 * MINUTE } });
  await broker.advance(30 * MINUTE - 1);
  expect(await channel.basicGet('jobs')).toBeNull();
  const delivery = deferred();
  await channel.basicConsume('jobs', { noAck: false }, delivery.resolve);
  await broker.advance(1);
  const message = await delivery.promise;
  expect([message.bodyString(), message.properties.headers]).toEqual(['42', { 'x-delay': -30 * MINUTE }]);
  await message.ack();
  await channel.close();
  expect(await broker.counts()).toMatchObject({ ready: 0, leased: 0 });
});

test('a Date works as x-deliver-at, and the time of a death comes back as one', async () => {
  const { broker, channel } = await connect();
  await channel.confirmSelect();
  await channel.queueDeclare('hold', {}, { 'x-message-ttl': 0, ...deadTo('jobs') });
  const at = new Date(START + HOUR);
  await channel.basicPublish('', 'hold', 'reminder', { headers: { 'x-deliver-at': at } });
  await broker.advance(HOUR - 1);
  expect(await channel.basicGet('jobs')).toBeNull();
  await broker.advance(1);
  const { headers } = (await channel.basicGet('jobs')).properties;
  expect(headers).toMatchObject({ 'x-due-at': START + HOUR, 'x-death': [{ count: 1, reason: 'expired', time: at }] });
});

test('transactions commit and roll back', async () => {
  const { channel } = await connect();
  await channel.txSelect();
  await channel.basicPublish('', 'jobs', 'undone');
  await channel.txRollback();
  await channel.basicPublish('', 'jobs', 'done');
  await channel.txCommit();
  const message = await channel.basicGet('jobs');
  expect([message.bodyString(), message.messageCount]).toEqual(['done', 0]);
});

test('returns, nacks and refusals reach the caller', async () => {
  const { channel } = await connect();
  await channel.confirmSelect();
  const returned = [];
  channel.onReturn = (message) => returned.push([message.replyCode, message.bodyString()]);
  await channel.basicPublish('', 'absent', 'back', {}, true);
  expect(returned).toEqual([[312, 'back']]);
  await channel.queueDeclare('full', {}, { 'x-max-length': 0, 'x-overflow': 'reject-publish' });
  await expect(channel.basicPublish('', 'full', '')).rejects.toThrow(/rejected/);
  await expect(channel.queueDeclare('absent', { passive: true })).rejects.toThrow(/NOT_FOUND - no queue 'absent'/);
});
