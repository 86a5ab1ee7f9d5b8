import { expect, it } from 'vitest';
import { privateKafka } from '../../support/kafka.ts';
import { newSchema } from '../../support/postgres.ts';
import { numbers, until } from '../rabbitmq/kit.ts';
import { cancel, expectScheduledOnce, headerOf, newRoute, spawnOn } from './kit.ts';

/** Sends waves of records. Most have no `x-schedule-key`, which would hide a second scheduling. The rest are cancelled. */
function traffic(route) {
  const wanted = [];
  return {
    wanted,
    wave(count, headers) {
      const values = numbers(count).map((number) => `${wanted.length}+${number}`);
      wanted.push(...values);
      const doomed = values.slice(0, 50).map((value) => `cancelled ${value}`);
      return route.send([
        ...doomed.map((key) => route.keyed(key)),
        ...values.map((value) => ({ key: value, ...route.later(value, headers) })),
        ...doomed.map(cancel),
      ]);
    },
  };
}

const untilHolds = ({ tarry }, scheduled) =>
  until(async () => expect(await tarry.stats()).toMatchObject({ scheduled, ready: 0, leased: 0, parked: 0 }));

async function releaseAll({ tarry }) {
  await tarry.jobs.wait((await tarry.jobs.start({ action: 'release', filter: {} })).id);
}

it('schedules once, and sends nothing early, when Tarry is killed while it reads and while it sends', async () => {
  const route = await newRoute({ partitions: 3, configs: { 'message.timestamp.type': 'LogAppendTime' } });
  const { wave, wanted } = traffic(route);
  await wave(8000);
  const reading = await spawnOn(route);
  await reading.untilMoved('in');
  await reading.kill();

  const sending = await spawnOn(route, { data: reading.data });
  await untilHolds(sending, wanted.length);
  await sending.tarry.jobs.start({ action: 'release', filter: {} });
  await sending.untilMoved('out');
  await sending.kill();

  const last = await spawnOn(route, { data: reading.data });
  await releaseAll(last);
  const dueAt = Date.now() + 1500;
  await wave(10, { 'x-deliver-in': undefined, 'x-deliver-at': String(dueAt), timed: 'yes' });
  const timed = async () => (await route.arrived()).filter((record) => headerOf(record, 'timed'));
  await until(async () => expect(await timed()).toHaveLength(10));
  for (const { timestamp } of await timed()) expect(timestamp).toBeGreaterThanOrEqual(dueAt);
  await untilHolds(last, 0);
  expectScheduledOnce(await route.arrived(), wanted);
});

it('schedules once when partitions move between two nodes, and when one is killed', async () => {
  const route = await newRoute({ partitions: 4, source: { sessionTimeout: '3s' } });
  const { wave, wanted } = traffic(route);
  const { url: store } = await newSchema();
  const first = await spawnOn(route, { store });
  await route.untilGroup({ members: [4] });

  /** Keeps records coming until it has happened. */
  const during = async (event) => {
    let over = false;
    const ended = event.finally(() => {
      over = true;
    });
    ended.catch(() => {});
    while (!over && wanted.length < 20_000) await wave(100);
    return ended;
  };
  const second = await during(spawnOn(route, { store }));
  await during(route.untilGroup({ members: [2, 2] }));
  await wave(2000);
  await second.untilMoved('in');
  await first.kill();
  await wave(500);
  await route.untilGroup({ members: [4], lag: 0 });

  await untilHolds(second, wanted.length);
  await releaseAll(second);
  await untilHolds(second, 0);
  expectScheduledOnce(await route.arrived(), wanted);
});

it('loses nothing when Kafka is killed while Tarry sends', async () => {
  const kafka = await privateKafka();
  const route = await newRoute({ kafka, partitions: 3 });
  const { wave, wanted } = traffic(route);
  const node = await spawnOn(route);
  await wave(8000);
  await route.untilGroup({ lag: 0 });
  await untilHolds(node, wanted.length);

  const released = releaseAll(node);
  await node.untilMoved('out');
  await kafka.kill();
  await released;
  // Whatever the kill has caught, this one falls due while Kafka is away.
  wanted.push('meanwhile');
  await node.tarry.schedule({ queue: 'out', body: 'meanwhile', headers: { 'x-target-topic': route.target } });
  await until(async () =>
    expect(await node.tarry.bridges()).toMatchObject([{ state: 'failing' }, { state: 'failing' }]),
  );

  await kafka.start();
  await wave(100);
  await route.untilGroup({ lag: 0 });
  await untilHolds(node, 100);
  await releaseAll(node);
  await untilHolds(node, 0);
  expectScheduledOnce(await route.arrived(), wanted);
});
