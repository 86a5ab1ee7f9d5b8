import amqp from 'amqplib';
import { expect, test } from 'vitest';
import { connect } from '../../src/client/index.ts';
import { startTarry } from '../support/process.ts';
import { PYTHON, runClient } from './run-client.ts';

const DELAY_SECONDS = 2;

test.each([
  { file: 'with-amqplib.mjs', interpreter: process.execPath, queue: 'node.order-timeouts' },
  { file: 'with-php-amqplib.php', interpreter: 'php', queue: 'php.order-timeouts' },
  { file: 'with-pika.py', interpreter: PYTHON, queue: 'python.order-timeouts' },
])('$file closes the unpaid order after the delay, and only that one', async ({ file, interpreter, queue }) => {
  const { url, httpPort } = await startTarry();

  const lines = await runClient(interpreter, `examples/order-timeout/${file}`, { url, args: [`${DELAY_SECONDS}`] });

  expect(lines.map(({ text }) => text)).toEqual([
    `order 1001 placed, to be checked in ${DELAY_SECONDS}s`,
    `order 1002 placed, to be checked in ${DELAY_SECONDS}s`,
    'order 1001 paid',
    'order 1001 left alone: paid',
    'order 1002 closed: not paid in time',
  ]);
  for (const { afterMs } of lines.slice(-2)) expect(afterMs).toBeGreaterThanOrEqual(DELAY_SECONDS * 1000);

  // A check that was not acked would be back in the queue.
  const connection = await amqp.connect(url);
  const { messageCount } = await (await connection.createChannel()).checkQueue(queue);
  await connection.close();
  expect(messageCount).toBe(0);
  expect(await connect(`http://guest:guest@127.0.0.1:${httpPort}`).advisories()).toEqual([]);
});
