import { expect, test } from 'vitest';
import { button, field, submit } from './forms.ts';
import { expectAccessible, seed, startConsole } from './harness.ts';

test('builds a route, sees its dead end go, and takes it down again', async () => {
  const { tarry, open } = await startConsole();
  const page = await open('/queues');
  await button(page, 'New queue').click();
  await field(page, 'Name').fill('wait');
  await field(page, 'Message TTL').fill('1.5');
  await field(page, 'Dead letters').selectOption('exchange');
  await field(page, 'Dead-letter exchange').fill('later');
  await field(page, 'Retry delays').fill('10s soon');
  await button(page, 'Create').click();
  await page.getByRole('alert').getByText('soon').waitFor();
  await expectAccessible(page);
  await field(page, 'Retry delays').fill('10s 1m');
  await submit(page, 'Create');
  expect((await tarry.queues.get('wait')).arguments).toEqual({
    'x-message-ttl': 90_000,
    'x-retry-delays': '10s 1m',
    'x-dead-letter-exchange': 'later',
  });

  await page.getByRole('link', { name: 'Topology' }).click();
  await page
    .getByRole('figure')
    .getByRole('link', { name: /later.*Dead end.*Does not exist/ })
    .waitFor();
  await page.getByRole('row', { name: /later.*it does not exist/ }).waitFor();
  await expectAccessible(page);

  await tarry.queues.declare('work');
  await page.getByRole('link', { name: 'Exchanges' }).click();
  await button(page, 'New exchange').click();
  await field(page, 'Name').fill('later');
  await field(page, 'Type').selectOption('topic');
  await page.getByLabel(/^Delayed/).check();
  await submit(page, 'Create');
  await page.getByRole('link', { name: 'later' }).click();
  await button(page, 'Add binding').click();
  await field(page, 'To queue').fill('work');
  await field(page, 'Routing key').fill('#');
  await submit(page, 'Bind');

  await page.getByRole('link', { name: 'Show route' }).click();
  await page.getByRole('radio', { name: 'Text' }).check();
  await page.getByRole('row', { name: /wait.*after 1m 30s.*later/ }).waitFor();
  await page.getByRole('row', { name: /later.*x-delay.*#.*work/ }).waitFor();
  await page.getByRole('heading', { name: 'Dead ends' }).waitFor({ state: 'detached' });

  await page.getByRole('link', { name: 'Open exchange' }).click();
  await button(page, 'Unbind').click();
  await submit(page, 'Unbind');
  expect((await tarry.topology()).bindings).toEqual([]);
  await button(page, 'Delete').click();
  await submit(page, 'Delete');
  await page.getByText('No exchanges of your own yet').waitFor();
});

test('peeks, pauses, purges and deletes a queue whose name is markup', async () => {
  const { broker, tarry, open } = await startConsole();
  const name = '<img src=x>&a=#/\u202e';
  await tarry.queues.declare(name);
  await tarry.schedule({ queue: name, key: 'order:1', delay: 1000, body: '<b>first</b>' });
  await broker.advance(1000);
  const page = await open('/queues');
  await page.getByRole('link', { name: '<img src=x>&a=#/\\u202e' }).click();
  await page.getByRole('link', { name: 'order:1' }).click();
  await page.getByRole('dialog').getByText('<b>first</b>').waitFor();
  await page.keyboard.press('Escape');
  expect(await tarry.queues.peek(name)).toMatchObject([{ deliveries: 0 }]);

  await button(page, 'Pause release').click();
  await page.getByText('Release is paused').waitFor();
  expect((await tarry.admin.release.rules()).lanes).toEqual([{ kind: 'queue', name, paused: true }]);
  await expectAccessible(page);
  await button(page, 'Resume release').click();
  await button(page, 'Pause release').waitFor();

  await button(page, 'Purge').click();
  await submit(page, 'Purge');
  await page.getByText('Nothing is ready').waitFor();
  await button(page, 'Delete').click();
  await submit(page, 'Delete');
  expect(await tarry.queues.list()).toEqual([]);
});

test('shows a monitoring user consumers and bindings, and offers nothing to do', async () => {
  const { broker, open } = await startConsole();
  await seed(broker);
  const page = await open('/queues?name=orders.paid', { user: 'mona', locale: 'zh-CN' });
  const main = page.getByRole('main');
  await main.getByRole('row', { name: /shop\.events.*order\.paid/ }).waitFor();
  expect(await main.getByRole('button').count()).toBe(0);
  expect(await main.getByRole('tab').allTextContents()).toEqual(['绑定1', '消费者1', '设置']);
  await main.getByRole('tab', { name: '消费者' }).click();
  await main.getByRole('row', { name: /fulfilment-1.*活跃.*guest/ }).waitFor();
  await page.getByRole('link', { name: '连接', exact: true }).click();
  await main.getByRole('row', { name: /guest.*127\.0\.0\.1/ }).waitFor();
});
