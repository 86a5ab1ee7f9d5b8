import { expect, test } from 'vitest';
import { startBroker } from '../../support/broker.ts';
import { connectClient, startClient } from '../../support/client.ts';

test('the same names in two vhosts share nothing', async () => {
  const root = await startClient({ vhosts: ['/', '/test'] });
  const other = await connectClient(root.broker, '/%2Ftest');
  await root.exchange('shop', 'fanout');
  expect(await other.refusal((channel) => channel.checkExchange('shop'))).toBe(
    "404 no exchange 'shop' in vhost '/test'",
  );
  for (const client of [root, other]) {
    await client.bind('dead', 'amq.fanout');
    await client.queue('jobs', { 'x-dead-letter-exchange': 'amq.fanout' });
  }
  await other.send('jobs', 'delayed', { headers: { 'x-deliver-in': 10 } });
  await other.send('jobs', 'expired', { expiration: '10' });
  await other.restart({ downMs: 10 });
  await root.connect();
  expect([await root.drain('jobs'), await root.drain('dead')]).toEqual([[], []]);
  expect([await other.drain('jobs'), await other.drain('dead')]).toEqual([['delayed'], ['expired']]);
});

test('a vhost that is not configured cannot be opened', async () => {
  const broker = await startBroker();
  await expect(broker.connect('/%2Ftest')).rejects.toThrow(/ConnectionClose|530/);
});
