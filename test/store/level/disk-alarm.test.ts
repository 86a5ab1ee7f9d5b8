import { once } from 'node:events';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connect } from '../../../src/client/index.ts';
import { httpUrl, tarry } from '../../cli/run.ts';
import { MINUTE } from '../../support/broker.ts';
import { startClient } from '../../support/client.ts';
import { temporaryDirectory } from '../../support/process.ts';

test('under the disk alarm publishers wait, while releasing, consuming, cancelling and backing up go on', async () => {
  const client = await startClient();
  const { broker } = client;
  await client.queue('q');
  for (const key of ['due', 'by-amqp', 'by-http']) {
    await client.send('q', key, { headers: { 'x-deliver-in': '1m', 'x-schedule-key': key } });
  }
  await client.send('q', 'ready');
  broker.config.diskFreeBytesMin = Number.MAX_SAFE_INTEGER;
  await client.restart();
  expect(broker.log.takeErrors()).toMatchObject([{ msg: expect.stringContaining('the disk is nearly full') }]);

  const publisher = await broker.channel();
  publisher.sendToQueue('q', Buffer.from('blocked'));
  expect(await once(publisher.connection, 'blocked')).toEqual(['the disk is nearly full']);
  const http = connect(httpUrl(broker), { retries: 0 });
  await expect(http.schedule({ queue: 'q', body: 'refused' })).rejects.toMatchObject({ code: 'not-ready' });

  expect(await http.cancel({ key: 'by-http' })).toBe(true);
  expect(await client.publish('tarry.cancel', 'by-amqp', '')).toBe(true);
  expect(await http.ack('q', await http.receive('q'))).toMatchObject({ count: 1 });
  const consumer = await client.consume('q');
  await client.advance(MINUTE);
  expect(await consumer.news()).toEqual(['due']);
  consumer.channel.ackAll();
  expect(await client.counts()).toEqual({ scheduled: 0, ready: 0, leased: 0, parked: 0 });
  expect(await tarry(broker, ['backup', join(await temporaryDirectory(), 'b.tarry')])).toMatchObject({ code: 0 });
});
