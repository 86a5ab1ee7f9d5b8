import { Admin } from '@platformatic/kafka';
import { expect, it, onTestFinished } from 'vitest';
import { HOUR } from '../../support/broker.ts';
import { numbers, until } from '../rabbitmq/kit.ts';
import { newRoute, startOn, valuesOf } from './kit.ts';

it('reads a delay topic from its start when it is made again, and follows it when it grows', async () => {
  const route = await newRoute();
  const { kafka, delay, later, send } = route;
  const admin = new Admin({ clientId: 'test', bootstrapBrokers: [`127.0.0.1:${kafka.port}`] });
  onTestFinished(() => admin.close());
  const { broker, holds } = await startOn(route);
  await send([later('old')]);
  await route.untilGroup({ members: [1], lag: 0 });

  await admin.deleteTopics({ topics: [delay] });
  await until(() => kafka.topic('', { name: delay }));
  await until(() => send([later('first'), later('second')]));
  await holds({ scheduled: 3 });

  await admin.createPartitions({ topics: [{ name: delay, count: 2, assignments: null }], validateOnly: false });
  await route.untilGroup({ members: [2] });
  const keys = numbers(10);
  const places = await send(keys.map((key) => ({ key, ...later(key) })));
  expect(new Set(places.map(({ partition }) => partition)).size).toBe(2);
  await holds({ scheduled: 13 });
  await broker.advance(HOUR);
  await holds();
  expect(valuesOf(await route.arrived()).sort()).toEqual([...keys, 'first', 'old', 'second'].sort());
});
