import { expect, test } from 'vitest';
import { DAY, MINUTE } from '../../support/broker.ts';
import { button, dialog, field, go, labelled, link, submit } from './forms.ts';
import { expectAccessible, startConsole } from './harness.ts';
import { times } from './seed.ts';

const cells = (page, name) =>
  page
    .getByRole('row')
    .filter({ has: link(page, name) })
    .getByRole('cell')
    .allTextContents();

test("creates a delayed topic with groups, sends to it, and shows each group's backlog", async () => {
  const { broker, tarry, open } = await startConsole();
  const page = await open('/topics');
  await button(page, 'New topic').click();
  await field(page, 'Name').fill('orders');
  await field(page, 'Type').selectOption('delayed');
  await field(page, 'Retention').fill('7');
  await submit(page, 'Create');
  expect(await tarry.topics.get('orders')).toMatchObject({ type: 'delayed', retention: 7 * DAY });

  await link(page, 'orders').click();
  await button(page, 'New consumer group').click();
  await field(page, 'Name').fill('billing');
  await field(page, 'Tags').fill('paid || a.*');
  await field(page, 'Retries').fill('2');
  await button(page, 'Create').click();
  await page.getByRole('alert').getByText('a.*').waitFor();
  await field(page, 'Tags').fill('paid || refunded');
  await submit(page, 'Create');

  await link(page.getByRole('main'), 'Send').click();
  await labelled(page, 'Tag').fill('paid');
  await labelled(page, 'Body').fill('order 42');
  await labelled(page, 'Now').check();
  await button(page, 'Send message').click();
  await page.getByRole('alert').getByText('delayed').waitFor();
  await labelled(page, 'After a delay').check();
  await button(page, 'Send message').click();
  await link(page, 'View it').waitFor();

  await tarry.scheduleBatch(times(9, (n) => ({ topic: 'orders', tag: n < 6 ? 'refunded' : 'placed', delay: '1h' })));
  await broker.advance(60 * MINUTE);
  await tarry.topics.groups.put('orders', 'audit');
  const billing = { topic: 'orders', group: 'billing' };
  const taken = await tarry.receive(billing, { max: 6 });
  expect(taken[0]).toMatchObject({ body: 'order 42', tag: 'paid' });
  await tarry.nack(billing, taken.slice(0, 1), { deadLetter: true });
  await tarry.nack(billing, taken.slice(1, 3));
  await broker.idle();

  await go(page, '/topics?name=orders');
  await page.reload();
  // Retries, consumers, backlog, leased, retrying and dead letters.
  await expect.poll(() => cells(page, 'billing')).toEqual(['billing', 'paid || refunded', ...'206321', '']);
  expect(await cells(page, 'audit')).toEqual(['audit', 'Every tag', '16', '0', '10', '0', '0', '0', '']);
  await button(page, 'Pause release').click();
  await page.getByText('Release is paused').waitFor();
  expect((await tarry.admin.release.rules()).lanes).toEqual([{ kind: 'exchange', name: 'orders', paused: true }]);
  await expectAccessible(page);
  await link(page.getByRole('table'), '1').click();
  await page.getByRole('row', { name: /Rejected.*orders@billing.*order 42/ }).waitFor();
  await link(page, 'Topics').click();
  await expect.poll(() => cells(page, 'orders')).toEqual(['orders', 'Delayed', '0', '0', '2', '16', '1']);
});

test('edits only what was touched, offers a user only their own groups, and deletes', async () => {
  const { broker, tarry, open } = await startConsole();
  const topic = '<b>&a=#?订单';
  await tarry.topics.put(topic, { retention: 90_061 });
  for (const name of ['mine', 'seen', 'hidden']) await tarry.topics.groups.put(topic, name, { tags: ['a'] });
  await tarry.schedule({ topic, tag: 'a' });
  await broker.addUser('ann', { '/': { configure: '@mine', read: '^[^@]*$|@mine|@seen' } });
  const path = `/topics?name=${encodeURIComponent(topic)}`;

  const ann = await open(path, { user: 'ann' });
  await button(ann, 'Edit mine').click();
  // A consumer subscribes with other tags while the form is open.
  await tarry.topics.groups.put(topic, 'mine', { tags: ['b'] });
  await field(ann, 'Retries').fill('0');
  await submit(ann, 'Save');
  expect(await tarry.topics.groups.get(topic, 'mine')).toMatchObject({ tags: ['b'], retries: 0 });
  expect(await ann.getByRole('table').getByRole('link').allTextContents()).toEqual(['mine', 'seen']);
  expect(await ann.getByRole('button', { name: /^(Edit|Delete)/ }).count()).toBe(2);
  await button(ann, 'Delete mine').click();
  await ann.getByText('Its backlog (1) and its dead letters (0) go for good').waitFor();
  await submit(ann, 'Delete');

  const page = await open(path);
  await button(page, 'Edit').click();
  await field(page, 'Type').selectOption('ordered');
  await submit(page, 'Save');
  expect(await tarry.topics.get(topic)).toMatchObject({
    type: 'ordered',
    retention: 90_061,
    groups: [{ name: 'hidden' }, { name: 'seen' }],
  });
  await button(page, 'Delete').click();
  await submit(page, 'Delete');
  await page.getByText('No topics yet').waitFor();
  expect(await tarry.queues.list()).toEqual([]);
});

test('a recurring schedule can send to a topic', async () => {
  const { broker, tarry, open } = await startConsole();
  const page = await open('/recurring');
  await button(page, 'New schedule').click();
  await field(page, 'Name').fill('digest');
  await field(page, 'Cron expression').fill('1 8 * * *');
  await field(page, 'Topic').check();
  await field(page, 'Topic name').fill('mail');
  await field(page, 'Tag').fill('daily');
  await button(page, 'Create').click();
  await link(dialog(page, 'digest'), 'mail').waitFor();
  await dialog(page, 'digest').getByText('daily').waitFor();
  await button(dialog(page, 'digest'), 'Pause').waitFor();
  await broker.advance(MINUTE);
  expect(await tarry.receive({ topic: 'mail', group: 'late' }, { wait: '10s' })).toMatchObject([{ tag: 'daily' }]);
});
