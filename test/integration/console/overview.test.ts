import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { MINUTE, START } from '../../support/broker.ts';
import { temporaryDirectory } from '../../support/process.ts';
import { expectAccessible, seed, startConsole } from './harness.ts';

const paramsOf = (page) => Object.fromEntries(new URLSearchParams(page.url().split('?')[1]));
const minutes = (count) => new Date(START + count * MINUTE).toISOString();

test('the overview shows the counts, lateness and advisories, in both languages and themes', async () => {
  const { broker, tarry, open } = await startConsole();
  await seed(broker);
  const { scheduled, parked } = await tarry.stats();
  const page = await open('/');

  await page.getByRole('link', { name: `Scheduled ${scheduled} ` }).waitFor();
  await page.getByRole('link', { name: `Parked ${parked} ` }).waitFor();
  await page.getByText(`${scheduled - 400} messages in the next 24 hours`).waitFor();
  await page.getByText('99th percentile').waitFor();
  await page.getByText('Expired messages vanish').click();
  await page.getByText('The queue "emails.reminders" has a TTL').waitFor();
  await expectAccessible(page);

  await page.getByRole('button', { name: 'Account' }).click();
  await page.getByRole('radio', { name: 'Dark' }).check();
  await page.getByRole('radio', { name: '简体中文' }).check();
  await page.reload();
  await page.getByRole('radio', { name: '40 天' }).check();
  await page.getByText(`未来 40 天内有 ${scheduled} 条消息到期`).waitFor();
  expect(await page.locator('html').getAttribute('data-theme')).toBe('dark');
  await expectAccessible(page);
});

test('dragging over the timeline, or the keyboard, lists the messages of that range', async () => {
  const { tarry, open } = await startConsole();
  await tarry.queues.declare('q');
  await tarry.scheduleBatch([1, 2, 10, 19, 20].map((at) => ({ queue: 'q', key: `minute:${at}`, at: minutes(at) })));
  const page = await open('/?range=hour');
  const timeline = page.getByRole('slider', { name: 'What falls due' });

  const { x, y, width } = await timeline.boundingBox();
  await page.mouse.move(x + (width * 19.5) / 60, y + 50);
  await page.mouse.down();
  await page.mouse.move(x + (width * 10.5) / 60, y + 50);
  await page.mouse.up();
  await page.getByRole('link', { name: 'minute:19' }).waitFor();
  expect(paramsOf(page)).toEqual({ from: minutes(10), before: minutes(20) });

  await page.mouse.move(0, 0);
  await page.goBack();
  await timeline.press('ArrowRight');
  await timeline.press('Shift+ArrowRight');
  expect(await timeline.getAttribute('aria-valuetext')).toBe('2030-01-01 08:01 – 08:03: 2 messages');
  await timeline.press('Enter');
  expect(paramsOf(page)).toEqual({ from: minutes(1), before: minutes(3) });
});

test('each snippet of an empty broker schedules a message, whatever the vhost is called', async () => {
  const { tarry, open } = await startConsole();
  const shop = tarry.withVhost(`it's a "shop" & $more/店`);
  await tarry.admin.vhosts.put(shop.vhost);
  const page = await open('/');
  await page.getByLabel('Vhost').selectOption(shop.vhost);
  const programs = { curl: 'sh', Node: process.execPath, PHP: 'php', Python: 'python3' };
  const directory = await temporaryDirectory();
  const fileOf = (name) => join(directory, name === 'Node' ? 'first.mjs' : name);
  for (const name of Object.keys(programs)) {
    await page.getByRole('tab', { name }).click();
    await writeFile(fileOf(name), await page.getByRole('region', { name, exact: true }).textContent());
  }
  await expectAccessible(page);

  for (const [name, program] of Object.entries(programs)) {
    await shop.cancel({ key: 'order:42' });
    await shop.queues.delete('order-timeouts');
    await promisify(execFile)(program, [fileOf(name)], { env: { PATH: process.env.PATH } });
    expect(await shop.get({ key: 'order:42' }), name).toMatchObject({ body: '42', dueAt: minutes(30) });
    expect(await shop.queues.list(), name).toMatchObject([{ name: 'order-timeouts' }]);
  }
  await page.getByText('1 message in the next 24 hours').waitFor();
});

test('the frame finds a key by keyboard, and on a phone offers a monitoring user only what they may do', async () => {
  const { broker, tarry, open } = await startConsole();
  await broker.addUser('mona', {}, ['monitoring']);
  await tarry.schedule({ queue: `<b>\u202e${'long'.repeat(50)}`, key: 'a/b?c#d', delay: '1h', body: 'the body' });

  const desk = await open('/');
  await desk.getByRole('heading', { name: 'Overview' }).waitFor();
  await desk.keyboard.type('/a/b?c#d\n');
  await desk.getByRole('dialog').getByText('the body').waitFor();

  const phone = await open('/', { user: 'mona', viewport: { width: 375, height: 700 } });
  await phone.getByRole('cell', { name: '<b>\\u202elong' }).waitFor();
  expect(await phone.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  expect(await phone.getByRole('searchbox').count()).toBe(0);
  await phone.getByRole('button', { name: 'Menu' }).click();
  const pages = await phone.getByRole('dialog').getByRole('link').allTextContents();
  expect(pages).toEqual(['Overview', 'Parked', 'Queues', 'Exchanges', 'Topics', 'Topology', 'Connections', 'Bridges']);
  await expectAccessible(phone);
});
