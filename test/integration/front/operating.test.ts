import { once } from 'node:events';
import amqp from 'amqplib';
import { expect, test } from 'vitest';
import { MINUTE } from '../../support/broker.ts';
import { bodyOf } from '../../support/client.ts';
import { newSchema } from '../../support/postgres.ts';
import { certificates } from '../operating/certificates.ts';
import { giveUp } from '../postgres/give-up.ts';
import { delay, publish, startFront } from './harness.ts';

test('a client schedules, publishes and consumes over TLS', async () => {
  const { authority, issue } = await certificates();
  const { cert, key } = issue('front');
  const ports = { plainHost: '127.0.0.1', amqpsPort: 0, httpsPort: 0, frontTlsPort: 0 };
  const { rabbit, broker, ready } = await startFront({ tlsCert: cert, tlsKey: key, ...ports });
  const url = rabbit.urlOf({ port: broker.server.frontTlsPort }).replace('amqp:', 'amqps:');
  const connection = await amqp.connect(url, { ca: authority.pems.cert });
  const channel = await rabbit.channel(connection);
  const [held, prompt] = ['h', 'p'].map((letter) => letter.repeat(3 << 20));
  await Promise.all([publish(channel, 'later', 'k', held, delay(MINUTE)), publish(channel, 'later', 'k', prompt)]);
  await broker.advance(MINUTE);
  await expect.poll(() => ready(), { timeout: 15_000 }).toBe(2);
  for (const body of [prompt, held]) expect(bodyOf(await channel.get('jobs')) === body).toBe(true);
  await connection.close();
});

test('a node that was given up closes its clients, and serves and releases when it has joined again', async () => {
  const store = await newSchema();
  const { broker, connect, rabbit, open, take } = await startFront({ store: store.url });
  const connection = await connect();
  await publish(await rabbit.channel(connection), 'later', 'k', 'before', delay(MINUTE));
  const closed = once(connection, 'close');
  await giveUp(broker, store);
  expect((await closed)[0].message).toContain('320');

  await publish(await open(), 'later', 'k', 'after', delay(MINUTE));
  await broker.advance(MINUTE);
  expect((await take(2)).map(bodyOf)).toEqual(['before', 'after']);
});
