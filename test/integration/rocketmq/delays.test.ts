import { expect, test } from 'vitest';
import { DAY, MINUTE, SECOND, START } from '../../support/broker.ts';
import { bodiesOf, start } from './kit.ts';

/** How each library names a time. 4.9 has no call for it, so programs set Alibaba's property. */
const AT = {
  'apache-4': (time) => ({ properties: { __STARTDELIVERTIME: String(time) } }),
  'apache-5': (time) => ({ settings: { deliverTimeMs: time } }),
  ons: (time) => ({ settings: { startDeliverTime: time } }),
};

test.each([
  { library: 'apache-4', store: 'embedded', settings: { delayTimeLevel: 5 }, delayMs: MINUTE },
  { library: 'apache-4', store: 'PostgreSQL', settings: { delayTimeLevel: 5 }, delayMs: MINUTE },
  { library: 'apache-5', store: 'embedded', settings: { delayTimeLevel: 5 }, delayMs: MINUTE },
  { library: 'apache-5', store: 'embedded', settings: { delayTimeSec: 7 }, delayMs: 7 * SECOND },
  { library: 'apache-5', store: 'embedded', settings: { delayTimeMs: 1234 }, delayMs: 1234 },
  { library: 'apache-5', store: 'embedded', settings: { deliverTimeMs: START + 3 * SECOND }, delayMs: 3 * SECOND },
  { library: 'ons', store: 'embedded', settings: { startDeliverTime: START + 3 * SECOND }, delayMs: 3 * SECOND },
  { library: 'ons', store: 'PostgreSQL', settings: { startDeliverTime: START + 3 * SECOND }, delayMs: 3 * SECOND },
])('$library, $store: $settings arrives after $delayMs ms', async ({ library, store, settings, delayMs }) => {
  const { broker, producer, consumer, reach } = await start({ library, store });
  const [shop, billing] = await Promise.all([producer(), consumer()]);
  const id = await shop.send({ body: 'delayed', settings });

  await broker.advance(delayMs - 1);
  await shop.send('undelayed');
  await billing.receive(1);
  expect(await broker.counts()).toMatchObject({ scheduled: 1 });
  expect(billing.bodies()).toEqual(['undelayed']);

  await broker.advance(1);
  expect((await billing.receive(2))[1]).toMatchObject({ id, body: 'delayed' });
  await reach({ backlog: 0 });
});

test.each([
  { library: 'ons', store: 'embedded' },
  { library: 'apache-4', store: 'embedded' },
  { library: 'apache-5', store: 'PostgreSQL' },
])('$library, $store: a time 40 days ahead survives a restart, and a past one means now', async (choice) => {
  const { broker, producer, consumer } = await start(choice);
  const at = AT[choice.library];
  const shop = await producer();
  await shop.send({ body: 'far', ...at(START + 40 * DAY) });
  await shop.send({ body: 'past', ...at(START - DAY) });
  await shop.close();

  await broker.restart({ downMs: DAY });
  const billing = await consumer();
  await billing.receive(1);
  await broker.advance(39 * DAY - 1);
  expect(await broker.counts()).toMatchObject({ scheduled: 1 });
  await broker.advance(1);

  expect(bodiesOf(await billing.receive(2))).toEqual(['past', 'far']);
});

test('a message that is recalled never arrives, and one that has arrived cannot be recalled', async () => {
  const { broker, producer, released } = await start({ library: 'apache-5' });
  const shop = await producer();
  const send = (body) => shop.send({ body, settings: { delayTimeSec: 60 } });
  const [paid, unpaid] = [await send('paid'), await send('unpaid')];

  await shop.recall(paid);
  await broker.advance(MINUTE);

  await expect(shop.recall(unpaid)).rejects.toThrow(/pending/);
  expect(bodiesOf(await released())).toEqual(['unpaid']);
});

test('a message is cancelled by the schedule key among its properties', async () => {
  const { broker, tarry, producer, released } = await start({ library: 'apache-4' });
  const shop = await producer();
  for (const body of ['paid', 'unpaid']) {
    await shop.send({ body, properties: { 'x-schedule-key': body }, settings: { delayTimeLevel: 16 } });
  }

  expect(await tarry.cancel({ key: 'paid' })).toBe(true);
  await broker.advance(30 * MINUTE);

  expect(bodiesOf(await released())).toEqual(['unpaid']);
});
