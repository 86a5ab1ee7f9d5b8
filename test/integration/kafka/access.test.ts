import { expect, it } from 'vitest';
import { HOUR, SECOND } from '../../support/broker.ts';
import { sharedKafka } from '../../support/kafka.ts';
import { startLink } from '../../support/link.ts';
import { statusOf, until, untilState } from '../rabbitmq/kit.ts';
import { clientOf, newRoute, startOn, valuesOf } from './kit.ts';

const secure = ({ user, password, securePort, ca }) => ({
  url: `kafkas://${user}:${password}@127.0.0.1:${securePort}`,
  caFile: ca,
});

it.each(['plain', 'scram-sha-256', 'scram-sha-512'])('works over TLS with %s', async (mechanism) => {
  const route = await newRoute({ both: { ...secure(await sharedKafka()), mechanism } });
  const { broker, holds } = await startOn(route);
  await route.send([route.later('secure')]);
  await holds({ scheduled: 1 });
  await broker.advance(HOUR);
  await holds();
  expect(valuesOf(await route.arrived())).toEqual(['secure']);
});

it('says why it cannot get in, and shows no password', async () => {
  const kafka = await sharedKafka();
  const right = { ...secure(kafka), topic: 'any' };
  const password = 'wrong-secret';
  const { url } = secure({ ...kafka, password });
  const sinks = {
    plain: { ...right, url },
    scram: { ...right, url, mechanism: 'scram-sha-512' },
    untrusted: { ...right, caFile: undefined },
  };
  const { broker } = await startOn({ sinks });
  for (const name of Object.keys(sinks)) await untilState(broker, name, 'failing');
  const bridges = await clientOf(broker.server).bridges();
  expect(Object.fromEntries(bridges.map(({ name, lastError }) => [name, lastError.message]))).toEqual({
    plain: expect.stringMatching(/authentication|password/i),
    scram: expect.stringMatching(/authentication|password/i),
    untrusted: expect.stringMatching(/certificate/),
  });
  expect(JSON.stringify([bridges, broker.log.lines])).not.toMatch(new RegExp(`${password}|${kafka.password}`));
});

it('reports a Kafka that cannot be reached at the start, serves meanwhile, and goes on when it is back', async () => {
  const kafka = await sharedKafka();
  const link = await startLink({ host: '127.0.0.1', port: kafka.port });
  link.reset();
  const route = await newRoute({ both: { url: `kafka://127.0.0.1:${link.port}` } });
  await route.send([route.later('from the topic')]);
  const { broker, holds } = await startOn(route);
  for (const name of ['in', 'out']) await untilState(broker, name, 'failing');
  expect(broker.log.lines).toContainEqual(expect.objectContaining({ level: 'warn', source: 'in' }));

  const tarry = clientOf(broker.server);
  await tarry.queues.declare('other');
  const headers = { 'x-target-topic': route.target };
  await tarry.scheduleBatch(['other', 'out'].map((queue) => ({ queue, delay: '1s', body: 'by HTTP', headers })));
  await broker.advance(SECOND);
  // Only what is meant for Kafka waits, since a cancel for it may be in the topic.
  expect(await broker.counts()).toMatchObject({ scheduled: 1, ready: 1 });
  await tarry.ack('other', await tarry.receive('other'));

  link.mend();
  await until(async () => {
    broker.networkClock.advance(SECOND);
    for (const name of ['in', 'out']) expect(await statusOf(broker, name)).toMatchObject({ state: 'running' });
  });
  // Until the record has been read, the one that is scheduled is the other.
  await until(async () => expect((await statusOf(broker, 'in')).counts.messages).toBe(1));
  await holds({ scheduled: 1 });
  await broker.advance(HOUR);
  await holds();
  expect(valuesOf(await route.arrived())).toEqual(['by HTTP', 'from the topic']);
});
