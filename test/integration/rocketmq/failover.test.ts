import { expect, test } from 'vitest';
import { freePorts } from '../../../bench/servers/host.ts';
import { deferred } from '../../../src/core/deferred.ts';
import { range } from '../../support/client.ts';
import { newSchema } from '../../support/postgres.ts';
import { startTarry } from '../../support/process.ts';
import { eventually, sharedJvm } from '../../support/rocketmq.ts';
import { clientOf } from './kit.ts';

test('clients that list two nodes as name servers move to the other when theirs is killed', async () => {
  const [ports, { url: store }, jvm] = await Promise.all([freePorts(2), newSchema(), sharedJvm('apache-5')]);
  const nodes = await Promise.all(
    ports.map(async (rocketmqPort) => ({
      rocketmqPort,
      process: await startTarry({ store, args: ['--rocketmq-port', String(rocketmqPort)] }),
    })),
  );
  const settings = { pollNameServerInterval: 100 };
  const [before, after, killed] = [range(8), range(8, 8), deferred()];
  const shop = await jvm.producer(nodes, { settings });
  for (const body of before) await shop.send(body);
  const billing = await jvm.consumer(nodes, { settings, handle: () => killed.promise });
  await billing.receive(before.length);
  // Each client picks a node at random.
  const [{ connection }] = await clientOf(nodes[0].process).consumers();
  const doomed = nodes.find(({ rocketmqPort }) => connection.endsWith(`:${rocketmqPort}`));
  const tarry = clientOf(nodes.find((node) => node !== doomed).process);

  await doomed.process.kill();
  killed.resolve('done');
  // A send fails until the producer has the new route.
  for (const body of after) await eventually(() => shop.send(body)).toBeTruthy();

  await eventually(() => tarry.topics.groups.get('orders', 'billing')).toMatchObject({ backlog: 0, dead: 0 });
  expect(new Set(billing.bodies())).toEqual(new Set([...before, ...after]));
});
