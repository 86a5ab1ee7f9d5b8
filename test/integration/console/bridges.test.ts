import { expect, test } from 'vitest';
import { connect } from '../../../src/client/index.ts';
import { parseBridges } from '../../../src/config/bridges.ts';
import { httpUrl, tarry as run } from '../../cli/run.ts';
import { HOUR, startBroker } from '../../support/broker.ts';
import { rabbitVhost } from '../../support/rabbitmq.ts';
import { declareDelayed, delay, publish } from '../front/harness.ts';
import { expectAccessible, startConsole } from './harness.ts';

test('shows how the bridges are doing, and why they parked a message', async () => {
  const rabbit = await rabbitVhost();
  const direct = await rabbit.channel();
  await direct.assertQueue('intake');
  const { broker, tarry, open } = await startConsole({
    sinks: parseBridges(
      JSON.stringify({
        billing: { url: rabbit.url, exchange: 'missing' },
        locked: { url: rabbit.urlOf({ password: 'wrong' }), exchange: 'events' },
      }),
    ),
    sources: parseBridges(JSON.stringify({ shop: { url: rabbit.url, queue: 'intake', to: 'billing' } })),
  });
  await expect.poll(() => tarry.bridges()).toMatchObject(['running', 'failing', 'running'].map((state) => ({ state })));
  await tarry.scheduleBatch(['billing', 'locked'].map((queue) => ({ queue, delay: '1h', body: 'invoice' })));
  await publish(direct, '', 'intake', 'timeless');
  await broker.advance(HOUR + 90_000);
  await expect.poll(() => tarry.count({ state: 'parked' })).toBe(2);

  const page = await open('/bridges');
  const card = (name) => page.locator('section', { has: page.getByRole('heading', { name }) });
  await expect.poll(() => card('Sink locked Failing').textContent()).toMatch(/Lag1 the first for.*ACCESS_REFUSED/);
  await expectAccessible(page);
  await card('Sink billing Running').getByRole('link', { name: 'See what is parked' }).click();
  const [refused] = (await tarry.page({ reason: 'refused' })).messages;
  await page.getByRole('link', { name: refused.key ?? refused.id }).click();
  await expect.poll(() => page.getByRole('dialog').textContent()).toContain("no exchange 'missing'");

  const [unusable] = (await tarry.page({ reason: 'unusable' })).messages;
  expect(unusable).toMatchObject({
    detail: expect.stringContaining('no time'),
    origin: expect.stringContaining('intake'),
  });
  const { stdout } = await run(broker, ['show', '--id', unusable.id]);
  expect(stdout).toMatch(/^Detail +it has no time.*\nOrigin +.*intake/m);

  const other = await startBroker();
  await run(other, ['import', '-'], { input: (await run(broker, ['export'])).stdout });
  expect((await connect(httpUrl(other)).page({ state: 'parked' })).messages).toEqual(
    (await tarry.page({ state: 'parked' })).messages,
  );
});

test("shows the front's messages as RabbitMQ's, in lists and in the topology", async () => {
  const rabbit = await rabbitVhost();
  const { broker, tarry, open } = await startConsole({ frontPort: 0, frontUpstream: rabbit.url });
  const channel = await rabbit.channel(await rabbit.connect({ port: broker.server.frontPort }));
  await declareDelayed(channel, 'later');
  await publish(channel, 'later', 'k', 'soon', delay(HOUR, { 'x-schedule-key': 'order:1' }));
  await broker.addUser('ann', { [rabbit.vhost]: '.*' }, ['administrator']);

  const there = connect(httpUrl(broker, 'ann:ann'), { vhost: rabbit.vhost });
  const message = await there.get({ key: 'order:1' });
  expect(message).toMatchObject({ front: true, exchange: 'later', routingKey: 'k' });
  expect(message).not.toHaveProperty('queue');
  expect((await there.topology()).front).toEqual({
    queue: 'tarry.front',
    exchanges: [{ name: 'later', type: 'direct', scheduled: 1, held: 0, parked: 0 }],
  });
  expect(await tarry.topology()).not.toHaveProperty('front');

  const page = await open(`/scheduled?vhost=${rabbit.vhost}`, { user: 'ann' });
  const go = (name) => page.getByRole('navigation').getByRole('link', { name }).click();
  await page.getByRole('row', { name: /order:1.*later RabbitMQ k/ }).waitFor();
  await go('Exchanges');
  await page.getByRole('row', { name: 'later direct 1 0' }).waitFor();
  await go('Topology');
  await expect.poll(() => page.getByRole('figure').textContent()).toMatch(/when due.*laterRabbitMQ1/);
  expect(await page.getByText('Dead ends').count()).toBe(0);
  await go('Bridges');
  await page.getByRole('heading', { name: 'Sink tarry.front' }).waitFor();
  await page.getByRole('heading', { name: 'Front Running', exact: true }).waitFor();
});
