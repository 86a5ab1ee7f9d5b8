import amqp from 'amqplib';
import { expect, test } from 'vitest';
import { startTarry } from '../support/process.ts';
import { runClient } from './run-client.ts';

async function runPhp(url: string): Promise<{ afterMs: number }[]> {
  const lines = await runClient('php', 'test/integration/clients/delays.php', { url });
  return lines.map(({ text }) => JSON.parse(text));
}

async function checkQueue(url: string, queue: string): Promise<amqp.Replies.AssertQueue> {
  const connection = await amqp.connect(url);
  const channel = (await connection.createChannel()).on('error', () => {});
  return channel.checkQueue(queue).finally(() => connection.close());
}

test('php-amqplib logs in to /test with AMQPLAIN, and each message comes after its own delay', async () => {
  const { url } = await startTarry({ args: ['--vhosts', '/test'] });

  const received = await runPhp(url);

  const order = { id: 42, gift: true, items: ['茶', 'cup'] };
  expect(received).toEqual([
    { body: 'quick', afterMs: expect.any(Number), headers: { 'x-delay': -300, order } },
    { body: 'slow', afterMs: expect.any(Number), headers: { 'x-delay': -3000, order } },
  ]);
  expect(received[0]?.afterMs).toBeGreaterThanOrEqual(300);
  expect(received[1]?.afterMs).toBeGreaterThanOrEqual(3000);
  expect(await checkQueue(`${url}/%2Ftest`, 'orders')).toMatchObject({ messageCount: 0 });
  await expect(checkQueue(url, 'orders')).rejects.toMatchObject({ code: 404 });
});

test('a wrong AMQPLAIN password is refused with 403', async () => {
  const { url } = await startTarry({ args: ['--vhosts', '/test'] });

  expect(await runPhp(url.replace(':guest@', ':wrong@'))).toEqual([{ refused: 403 }]);
});
