import { describe, expect, test } from 'vitest';
import { freePorts } from '../../../bench/servers/host.ts';
import { deferred } from '../../../src/core/deferred.ts';
import { range } from '../../support/client.ts';
import { newSchema } from '../../support/postgres.ts';
import { startTarry } from '../../support/process.ts';
import { eventually, LIBRARIES, privateJvm, sharedJvm } from '../../support/rocketmq.ts';
import { clientOf, quickRetries, start } from './kit.ts';

const never = () => new Promise(() => {});
const distinct = (bodies) => [...new Set(bodies)].sort();

describe.each([
  { library: 'apache-4', store: 'embedded' },
  { library: 'apache-5', store: 'PostgreSQL' },
])('$library, $store', (choice) => {
  test('killing one of two push consumers loses nothing', async () => {
    const [doomed, { broker, producer, consumer, reach }] = await Promise.all([
      privateJvm(choice.library),
      start(choice),
    ]);
    const [shop, sent] = [await producer(), range(40)];
    const finished = sent.filter((body) => body % 3 > 0);
    const victim = await doomed.consumer(broker.server, {
      handle: ({ body }) => (finished.includes(body) ? 'done' : never()),
    });
    for (const body of sent.slice(0, 20)) await shop.send(body);
    await victim.receive(20);
    const survivor = await consumer();
    for (const body of sent.slice(20)) await shop.send(body);

    await doomed.kill();

    await reach({ backlog: 0, dead: 0 });
    const done = [...victim.bodies().filter((body) => finished.includes(body)), ...survivor.bodies()];
    expect(distinct(done)).toEqual(sent.toSorted());
  });
});

// The other libraries take 30 s to give up a pull that a killed broker has left unanswered.
describe.each([
  { library: 'apache-5', store: 'embedded' },
  { library: 'apache-5', store: 'PostgreSQL' },
])('$library, $store', (choice) => {
  test('killing the broker loses nothing, and a commit from before the kill acks nothing', async () => {
    const [rocketmqPort] = await freePorts(1);
    const store = choice.store === 'PostgreSQL' ? (await newSchema()).url : undefined;
    const options = { store, args: ['--rocketmq-port', String(rocketmqPort)] };
    const [jvm, node] = await Promise.all([sharedJvm(choice.library), startTarry(options)]);
    const shop = await jvm.producer({ rocketmqPort });
    const [before, after] = [range(16), range(16, 16)];
    for (const body of before) await shop.send(body);
    // What it took before the kill it finishes afterwards, and commits. The rest it keeps until the test lets go.
    const [killed, counted] = [deferred(), deferred()];
    let verdict = killed.promise;
    const billing = await jvm.consumer(
      { rocketmqPort },
      {
        handle: () => verdict,
        settings: { pullTimeDelayMillsWhenException: 50, consumeThreadMin: 64, consumeThreadMax: 64 },
      },
    );
    await billing.receive(before.length);

    await node.kill();
    verdict = counted.promise;
    killed.resolve('done');
    const tarry = clientOf(await startTarry({ ...options, data: node.data }));
    for (const body of after) await shop.send(body);

    const group = () => tarry.topics.groups.get('orders', 'billing');
    await eventually(() => distinct(billing.bodies().slice(before.length))).toEqual([...before, ...after].sort());
    expect(await group()).toMatchObject({ backlog: before.length + after.length });
    counted.resolve('done');
    await eventually(group).toMatchObject({ backlog: 0, dead: 0 });
  });
});

test.each(LIBRARIES)('%s: an orderly consumer keeps its order through a restart during a failure', async (library) => {
  const [rocketmqPort] = await freePorts(1);
  const { broker, producer, consumer, reach, freeze, thaw } = await start({ library, rocketmqPort });
  const [shop, steps, done] = [await producer({ orderly: true }), range(8), []];
  for (const body of steps) await shop.send({ body, orderKey: 'a' });
  let restarted = false;
  // The copy from before the restart would succeed only when it is too late.
  const handle = ({ body, retries }) => {
    if (body === '1' && !(retries === 0 ? restarted : done.includes('2'))) return 'later';
    done.push(body);
    return 'done';
  };
  const billing = await consumer({ orderly: true, handle, settings: quickRetries(library) });
  await billing.receive(2);
  // A pull that crosses the end of its connection is lost, so let them all come to rest.
  freeze();
  await billing.receive(billing.received.length + 10);

  await broker.restart();
  restarted = true;
  thaw();

  await reach({ backlog: 0, dead: 0 });
  expect(done).toEqual(steps);
});
