import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { SECOND } from '../../support/broker.ts';
import { button, dialog, go, labelled, link } from './forms.ts';
import { expectAccessible, startConsole } from './harness.ts';
import { times } from './seed.ts';

const keys = (page) => page.locator('tbody a[href*="message="]').allTextContents();

test('sends a message, finds it, reschedules it, cancels it, and then shows its history', async () => {
  const { tarry, open } = await startConsole();
  await tarry.queues.declare('timeouts');
  await tarry.admin.tracing.put({ enabled: true });
  const page = await open('/send?queue=timeouts');
  await labelled(page, 'Body').fill('{"orderId":9007199254740993}');
  await labelled(page, 'Key (optional)').fill('order:42');
  await labelled(page, 'Delay').fill('3M');
  await page.getByRole('alert').filter({ hasText: 'month' }).waitFor();
  await labelled(page, 'Delay').fill('1h30m');
  await expect
    .poll(() => labelled(page, 'When it will be due').textContent())
    .toBe('2030-01-01 09:30:00Asia/Shanghai2030-01-01 01:30:00UTC');
  await button(page, 'Send message').click();
  await link(page, 'View it').waitFor();
  await expectAccessible(page);

  await go(page, '/scheduled?message=order:42');
  const drawer = dialog(page, 'order:42');
  expect(await labelled(drawer, 'Body').textContent()).toBe('{\n  "orderId": 9007199254740993\n}');
  await expectAccessible(page);
  await button(drawer, 'Reschedule').click();
  await labelled(page, 'At a time').check();
  await labelled(page, 'Time').fill('2030-01-02 08:00');
  await button(page, 'Reschedule 1 message').click();
  await drawer.getByText('2030-01-02 08:00:00.000').waitFor();
  expect(await tarry.get({ key: 'order:42' })).toMatchObject({ dueAt: '2030-01-02T00:00:00.000Z' });

  await button(drawer, 'Cancel message').click();
  await button(page, 'Cancel 1 message').click();
  await page.getByText('Nothing is scheduled').waitFor();
  expect(await tarry.count()).toBe(0);
  await go(page, '/scheduled?message=order:42');
  await drawer.getByText('Not pending').waitFor();
  await expect
    .poll(() => drawer.locator('li strong').allTextContents())
    .toEqual(['Scheduled', 'Rescheduled', 'Cancelled']);
});

test('pages and filters, and changes a selection or all that match, and nothing else', async () => {
  const { broker, tarry, open } = await startConsole();
  await tarry.queues.declare('orders');
  await tarry.scheduleBatch([
    ...times(60, (n) => ({ queue: 'orders', key: `order:${n}`, delay: `${n + 1}m` })),
    ...times(5, (n) => ({ queue: 'carts', key: `cart:${n}`, delay: `${n + 2}h` })),
  ]);
  const page = await open('/scheduled');
  await page.getByText('65 messages').waitFor();
  await labelled(page, 'Select order:0').check();
  await labelled(page, 'Select order:1').check();
  await button(page, 'Release now').click();
  await tarry.cancel({ key: 'order:1' });
  await button(page, 'Release 2 messages').click();
  await page.getByText('Too late for 1 message').waitFor();
  expect(await broker.counts()).toMatchObject({ scheduled: 63, ready: 1 });
  await expect.poll(async () => (await keys(page))[0]).toBe('order:2');
  await button(page, 'Next').click();
  await expect.poll(async () => (await keys(page))[0]).toBe('order:52');

  await labelled(page, 'Key begins with').fill('order:');
  await page.waitForURL(/prefix=order:/);
  await labelled(page, 'Due from').fill('2030-01-01T08:08');
  await labelled(page, 'Due before').fill('2030-01-01T08:11');
  await expect.poll(() => keys(page)).toEqual(['order:7', 'order:8', 'order:9']);
  expect(page.url()).toContain('from=2030-01-01T00:08:00.000Z');
  await button(page, 'Select all that match').click();
  await expectAccessible(page);
  await button(page, 'Cancel').click();
  await button(page, 'Cancel 3 messages').click();
  await page.getByRole('status').filter({ hasText: 'Finished3 messages' }).waitFor();
  await page.getByText('No message matches').waitFor();
  expect(await tarry.count()).toBe(60);
});

test('replays what is parked for one reason, and dead letters, in Chinese', async () => {
  const { broker, tarry, open } = await startConsole();
  await tarry.queues.declare('dead');
  await tarry.queues.declare('work', {
    arguments: { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': 'dead' },
  });
  // A TTL that serves as a delay makes a dead-letter target of the working queue too.
  await tarry.queues.declare('wait', {
    arguments: { 'x-message-ttl': 1000, 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': 'work' },
  });
  await tarry.exchanges.declare('gone');
  await tarry.scheduleBatch([
    ...times(2, (n) => ({ queue: 'late', key: `late:${n}`, delay: SECOND })),
    { exchange: 'gone', key: 'lost', delay: SECOND },
    { queue: 'work', key: 'failed', delay: SECOND, body: 'failing' },
  ]);
  await tarry.exchanges.delete('gone');
  await broker.advance(SECOND);
  await tarry.nack('work', await tarry.receive('work'), { deadLetter: true });
  await tarry.queues.declare('late');
  await tarry.scheduleBatch(times(2, () => ({ queue: 'work', body: 'new' })));

  const page = await open('/parked', { locale: 'zh-CN', colorScheme: 'dark' });
  await page.getByText('创建或绑定队列，然后重放。').waitFor();
  await link(page, '无法路由').click();
  await expect.poll(() => keys(page)).toEqual(['late:0', 'late:1']);
  await expectAccessible(page);
  await button(page, '选择所有匹配项').click();
  await button(page, '重放').click();
  await button(page, '重放 2 条消息').click();
  await page.getByText('已完成').waitFor();
  await broker.idle();
  expect(await tarry.queues.get('late')).toMatchObject({ ready: 2 });
  expect(await tarry.get({ key: 'lost' })).toMatchObject({ reason: 'no-exchange' });

  await page.getByRole('tab', { name: /^死信\s*1$/ }).click();
  await link(page, 'failed').click();
  await dialog(page, 'failed').getByText('被拒绝').waitFor();
  expect(await labelled(dialog(page, 'failed'), '消息体').textContent()).toBe('failing');
  await page.keyboard.press('Escape');
  await button(page, '全部重放').click();
  await button(page, '重放 1 条消息').click();
  await page.getByText('这个队列里没有死信').waitFor();
  expect((await tarry.queues.peek('work')).map(({ body }) => body)).toEqual(['new', 'new', 'failing']);
});

test('shows hostile text as text, and only the start of 16 MiB, and offers a reader no change', async () => {
  const { broker, tarry, open } = await startConsole();
  const markup = '<img src=x onerror=alert(1)>';
  const large = Buffer.alloc(16 * 1024 * 1024, 0xfe);
  await tarry.schedule({
    queue: markup,
    key: `${markup}\u202e&#`,
    delay: '1h',
    body: `${markup}\0`,
    headers: { [markup]: markup },
  });
  await tarry.schedule({ queue: 'files', key: 'large', delay: '2h', body: large });
  await broker.addUser('reader', { '/': { read: '.*' } });
  const page = await open('/scheduled', { user: 'reader', viewport: { width: 390, height: 800 } });

  await link(page, `${markup}\\u202e&#`).click();
  const drawer = page.getByRole('dialog');
  expect(await labelled(drawer, 'Body').textContent()).toBe(`${markup}\\u0000`);
  await drawer.getByText(`"${markup}"`).waitFor();
  expect(await page.locator('img[src=x]').count()).toBe(0);
  expect(await page.getByRole('button', { name: /Cancel|Resch|Release|Select/ }).count()).toBe(0);
  expect(await page.getByRole('checkbox').count()).toBe(0);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);

  await go(page, '/scheduled?message=large');
  await drawer.getByText('This is the first 64 KiB of 16 MiB.').waitFor();
  const rows = (await labelled(drawer, 'Body').textContent()).split('\n');
  expect([rows.length, rows.at(-1)]).toEqual([4096, `fff0 ${' fe'.repeat(16)}  ${'.'.repeat(16)}`]);
  const [download] = await Promise.all([page.waitForEvent('download'), button(drawer, 'Download').click()]);
  expect(large.equals(await readFile(await download.path()))).toBe(true);
});

test('creates, pauses and deletes a recurring schedule, and replaces none', async () => {
  const { tarry, open } = await startConsole();
  await tarry.schedules.put('taken', { every: '1h', message: { queue: 'jobs' } });
  const page = await open('/recurring');
  await button(page, 'New schedule').click();
  await labelled(page, 'Name').fill('taken');
  await labelled(page, 'Queue name').fill('jobs');
  await labelled(page, 'Cron expression').fill('30 9 * * *');
  await button(page, 'Create').click();
  await page.getByText('A schedule with this name exists').waitFor();
  await expectAccessible(page);
  await labelled(page, 'Name').fill('digest');
  await button(page, 'Create').click();

  const drawer = dialog(page, 'digest');
  await expect
    .poll(() => labelled(drawer, 'Next runs').locator('time').allTextContents())
    .toEqual(times(5, (n) => `2030-01-0${n + 1} 09:30:00`));
  await button(drawer, 'Pause').click();
  await button(drawer, 'Resume').waitFor();
  expect(await tarry.schedules.get('digest')).toMatchObject({ state: 'paused' });
  await button(drawer, 'Delete').click();
  await button(dialog(page, 'Delete digest?'), 'Delete').click();
  await link(page, 'digest').waitFor({ state: 'detached' });
  await expect(tarry.schedules.get('digest')).rejects.toMatchObject({ code: 'not-found' });
  expect(await tarry.schedules.get('taken')).toMatchObject({ every: 3_600_000 });
});
