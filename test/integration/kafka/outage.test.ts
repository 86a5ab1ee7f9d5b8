import { expect, it } from 'vitest';
import { HOLD_MS_MAX } from '../../../src/core/engine/release-holds.ts';
import { HOUR } from '../../support/broker.ts';
import { sharedKafka } from '../../support/kafka.ts';
import { startLink } from '../../support/link.ts';
import { retrying, statusOf, untilState } from '../rabbitmq/kit.ts';
import { cancel, clientOf, newRoute, startOn, valuesOf } from './kit.ts';

it('lets a cancel win that was written while Tarry alone was cut off, and holds back no other queue', async () => {
  const link = await startLink({ host: '127.0.0.1', port: (await sharedKafka()).port });
  const route = await newRoute({ both: { url: `kafka://127.0.0.1:${link.port}` } });
  const { broker, holds } = await startOn(route);
  await route.send([route.keyed('doomed'), route.keyed('wanted')]);
  await holds({ scheduled: 2 });

  // Kafka names its own port, so only a new start goes through the link again.
  link.reset();
  await broker.restart();
  await untilState(broker, 'in', 'failing');
  await route.send([cancel('doomed')]);
  const tarry = clientOf(broker.server);
  await tarry.queues.declare('other');
  await tarry.schedule({ queue: 'other', delay: '1h', body: 'unrelated' });
  broker.networkClock.advance(6 * HOLD_MS_MAX);
  await broker.advance(HOUR);
  expect(await broker.counts()).toMatchObject({ scheduled: 2, ready: 1 });
  await tarry.ack('other', await tarry.receive('other'));

  link.mend();
  await retrying(broker, 'out', async () => expect(await statusOf(broker, 'out')).toMatchObject({ state: 'running' }));
  await holds();
  expect(valuesOf(await route.arrived())).toEqual(['wanted']);
});
