import { expect, test } from 'vitest';
import { HOUR } from '../../support/broker.ts';
import { bodyOf, call, deadTo, marked, range, startClient } from '../../support/client.ts';

async function inTransaction(args) {
  const client = await startClient();
  await client.queue('jobs', args);
  const channel = await client.openChannel();
  await call(channel, 'tx.select');
  return {
    client,
    channel,
    send: (body, options) => channel.sendToQueue('jobs', Buffer.from(body), options),
    commit: () => call(channel, 'tx.commit'),
    rollback: () => call(channel, 'tx.rollback'),
  };
}

test('publishes appear at the commit, and not after a rollback or a close', async () => {
  const { client, channel, send, commit, rollback } = await inTransaction();
  send('undone');
  await rollback();
  send('a');
  await call(channel, 'tx.select');
  send('b');
  expect(await client.drain('jobs')).toEqual([]);
  await commit();
  await commit();
  send('abandoned');
  await channel.close();
  expect(await client.drain('jobs')).toEqual(['a', 'b']);
});

test('an ack frees its prefetch at the commit, and after a rollback can be sent again', async () => {
  const { client, channel, commit, rollback } = await inTransaction();
  await client.send('jobs', range(3));
  const worker = await client.consume('jobs', { channel, prefetch: 1 });
  channel.ack(worker.messages[0]);
  await rollback();
  channel.ack(worker.messages[0]);
  expect(await worker.news()).toEqual(['0']);
  await commit();
  expect(await worker.news()).toEqual(['1']);
  channel.ack(worker.messages[1]);
  await channel.close();
  expect(await client.drain('jobs', marked)).toEqual(['1*', '2']);
});

test('rejections and requeues wait for the commit, and recover leaves them alone', async () => {
  const { client, channel, commit } = await inTransaction(deadTo('dead'));
  await client.queue('dead');
  await client.send('jobs', ['rejected', 'requeued', 'recovered']);
  channel.reject(await channel.get('jobs'), false);
  channel.nack(await channel.get('jobs'));
  await channel.get('jobs');
  await channel.recover();
  expect([await client.drain('jobs'), await client.drain('dead')]).toEqual([['recovered'], []]);
  await commit();
  expect([await client.drain('jobs'), await client.drain('dead')]).toEqual([['requeued'], ['rejected']]);
});

test('routing, returns and delays all start from the commit', async () => {
  const { client, channel, send, commit } = await inTransaction();
  channel.publish('amq.direct', 'late', Buffer.from('bound late'));
  channel.publish('amq.direct', 'never', Buffer.from('returned'), { mandatory: true });
  send('delayed', { headers: { 'x-deliver-in': '1s' } });
  await client.advance(HOUR);
  await client.channel.bindQueue('jobs', 'amq.direct', 'late');
  expect(client.returned).toEqual([]);
  await commit();
  expect(client.returned.map(bodyOf)).toEqual(['returned']);
  await client.advance(999);
  expect(await client.drain('jobs')).toEqual(['bound late']);
  await client.advance(1);
  expect(await client.drain('jobs')).toEqual(['delayed']);
});

test('one refused publish undoes the whole commit', async () => {
  const { client, channel, send, commit } = await inTransaction();
  await client.send('jobs', 'input');
  channel.ack(await channel.get('jobs'));
  send('output');
  send('faulty', { headers: { 'x-deliver-in': 'soon' } });
  await expect(commit()).rejects.toThrow(/406 .*x-deliver-in/);
  expect(await client.drain('jobs', marked)).toEqual(['input*']);
});

test.each([
  ['a missing exchange', 'absent', {}, /^404/],
  ['a bad expiration', '', { expiration: 'soon' }, /^406 expiration/],
])('%s is refused without waiting for the commit', async (_, exchange, options, expected) => {
  const client = await startClient();
  const refusal = await client.refusal(async (channel) => {
    await call(channel, 'tx.select');
    channel.publish(exchange, 'jobs', Buffer.alloc(0), options);
  });
  expect(refusal).toMatch(expected);
});

test('a full queue makes the commit partial, and says so', async () => {
  const { client, send, commit } = await inTransaction({ 'x-max-length': 1, 'x-overflow': 'reject-publish' });
  send('fits');
  send('does not');
  await expect(commit()).rejects.toThrow(/406 .*partial tx completion/);
  expect(await client.drain('jobs')).toEqual(['fits']);
});

test('a channel has transactions or confirms, and must ask for them first', async () => {
  const client = await startClient();
  for (const methods of [
    ['tx.commit'],
    ['tx.rollback'],
    ['tx.select', 'confirm.select'],
    ['confirm.select', 'tx.select'],
  ]) {
    const refusal = await client.refusal(async (channel) => {
      for (const method of methods) await call(channel, method);
    });
    expect(refusal, methods.join()).toMatch(/^406/);
  }
});
