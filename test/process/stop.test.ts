import { expect, test } from 'vitest';
import { startTarry } from '../support/process.ts';
import { body, header, message, method, RawClient, repeat } from '../support/raw-client.ts';
import { drainNumbers, numbered, openPublisher, publishConfirmed, upTo } from './traffic.ts';

const FORCED = { name: 'connection.close', replyCode: 320, replyText: expect.stringContaining('shutting down') };

test('SIGTERM under load tells the clients, and keeps exactly what was confirmed', async () => {
  const tarry = await startTarry();
  const publisher = await openPublisher(tarry.amqpPort);
  const consumer = await RawClient.open(tarry.amqpPort);
  await consumer.call(1, 'basic.qos', { prefetchCount: 100 });
  await consumer.call(1, 'basic.consume', { queue: 'q' });

  let stopped;
  const { confirmed, last } = await publishConfirmed(publisher, (index) => message(1, 'q', numbered(index)), {
    count: 200_000,
    onConfirmed: (count) => {
      if (count >= 3000) stopped ??= tarry.stop();
    },
  });
  expect(last).toMatchObject(FORCED);
  expect(await consumer.until('connection.close')).toMatchObject(FORCED);
  for (const client of [publisher, consumer]) client.write(method(0, 'connection.close-ok'));
  expect(await stopped).toEqual({ code: 0, signal: null });
  expect(tarry.logs.map(({ msg }) => msg)).toEqual(['ready', 'stopping', 'stopped']);

  const again = await startTarry({ data: tarry.data });
  expect(again.logs[0]).not.toHaveProperty('newStore');
  expect(await drainNumbers(again.amqpPort)).toEqual(upTo(confirmed));
});

test('no stuck client makes SIGTERM a forced stop', async () => {
  const tarry = await startTarry();
  const publisher = await openPublisher(tarry.amqpPort);
  await publishConfirmed(publisher, (index) => message(1, 'q', numbered(index, 1 << 20)), { count: 32 });
  publisher.write(method(1, 'basic.publish', { routingKey: 'q' }), header(1, 2), body(1, 'x'));

  const deaf = await RawClient.open(tarry.amqpPort);
  await deaf.call(1, 'basic.consume', { queue: 'q' });
  await deaf.expect('basic.deliver');
  deaf.socket.pause();
  const busy = await RawClient.open(tarry.amqpPort);
  busy.write(repeat(15_000, (index) => method(1, 'queue.declare', { queue: `q${index}`, durable: true })));
  await busy.expect('queue.declare-ok');
  await RawClient.connect(tarry.amqpPort);
  (await RawClient.connect(tarry.httpPort)).write(Buffer.from('GET /healthz HTTP/1.1\r\n'));

  expect(await tarry.stop()).toEqual({ code: 0, signal: null });
  expect(await busy.until('connection.close')).toMatchObject(FORCED);
  const again = await startTarry({ data: tarry.data });
  expect(await drainNumbers(again.amqpPort)).toEqual(upTo(32));
});
