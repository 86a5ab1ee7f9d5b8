import { MQClient } from '@aliyunmq/mq-http-sdk';
import { expect, test } from 'vitest';
import { connect } from '../../../src/client/index.ts';
import { button, field, link, submit } from './forms.ts';
import { expectAccessible, startConsole } from './harness.ts';

test('lets a new user in with a permission and a token, and out again', async () => {
  const { tarry, origin, open } = await startConsole();
  const page = await open('/admin');
  expect(await button(page, 'Delete guest').isDisabled()).toBe(true);
  await button(page, 'New user').click();
  await field(page, 'Name').fill('shop');
  await page.getByLabel(/^management/).check();
  await expectAccessible(page);
  await submit(page, 'Create');

  await page.getByRole('tab', { name: 'Permissions' }).click();
  await button(page, 'Grant permission').click();
  await field(page, 'User').fill('shop');
  await field(page, 'Read').fill('^orders\\.');
  await submit(page, 'Save');

  await page.getByRole('tab', { name: 'Tokens' }).click();
  await button(page, 'New token').click();
  await field(page, 'What it is for').fill('checkout');
  await field(page, 'User').fill('shop');
  await button(page, 'Create').click();
  const shop = connect(origin, { token: await field(page, 'Token').textContent() });
  await submit(page, 'Done');
  expect(await shop.whoami()).toEqual({
    user: 'shop',
    roles: ['management'],
    permission: { configure: '', write: '', read: '^orders\\.' },
  });

  await button(page, 'Delete the token checkout').click();
  await submit(page, 'Delete');
  await expect(shop.whoami()).rejects.toMatchObject({ code: 'unauthorized' });
  await shop.close();

  await page.getByRole('tab', { name: 'History' }).click();
  await page.getByLabel('Keep history').check();
  await page.getByLabel('Keep it for').fill('7');
  await button(page, 'Save').click();
  await expect.poll(() => tarry.admin.tracing.get()).toEqual({ enabled: true, retention: 7 * 86_400_000 });
});

test('a policymaker edits a policy, and what was not touched stays as it was', async () => {
  const { broker, tarry, open } = await startConsole();
  await broker.addUser('pat', { '/': '.*' }, ['policymaker']);
  const definition = { 'retry-delays': [1000, '1m'], 'max-length': 5 };
  await tarry.admin.policies.put('orders', { pattern: '^orders', definition });
  const page = await open('/admin', { user: 'pat' });
  await button(page, 'Edit orders').click();
  await field(page, 'Value').last().fill('50');
  await button(page, 'Add a rule').click();
  await field(page, 'Rule').last().fill('dead-letter-exchange');
  await field(page, 'Value').last().fill('404');
  await submit(page, 'Save');
  expect((await tarry.admin.policies.get('orders')).definition).toEqual({
    ...definition,
    'max-length': 50,
    'dead-letter-exchange': '404',
  });
  expect(await page.getByRole('tab').allTextContents()).toEqual(['Policies', 'Tokens', 'Access keys']);
});

test("a user with no role makes access keys that Alibaba's SDK signs with, and deletes one", async () => {
  const { broker, tarry, open } = await startConsole({ aliyunPort: 0 });
  await tarry.admin.vhosts.put('shop');
  await broker.addUser('ann', { '/': '.*', shop: '.*' });
  const publish = (id, secret) =>
    new MQClient(`http://127.0.0.1:${broker.server.aliyunPort}`, id, secret)
      .getProducer('', 'orders')
      .publishMessage('paid');
  const page = await open('/topics?vhost=shop', { user: 'ann' });
  await page.getByRole('button', { name: /^Account/ }).click();
  await link(page, 'Tokens and access keys').click();
  await page.getByRole('tab', { name: 'Access keys' }).click();
  await button(page, 'New access key').click();
  await field(page, 'What it is for').fill('checkout');
  await button(page, 'Create').click();
  const made = [await field(page, 'Access key id').textContent(), await field(page, 'Secret').textContent()];
  await submit(page, 'Done');
  await publish(...made);
  await page.getByRole('row', { name: /checkout.*ann.*shop/ }).waitFor();
  expect(await page.content()).not.toContain(made[1]);

  const own = ['LTAIown', 'a-secret-of-long-standing'];
  await button(page, 'New access key').click();
  await field(page, 'What it is for').fill('billing');
  await page.getByRole('checkbox').check();
  await field(page, 'Access key id').fill(own[0]);
  await field(page, 'Secret').fill('short');
  await button(page, 'Create').click();
  await page.getByRole('alert').getByText('16').waitFor();
  await field(page, 'Secret').fill(own[1]);
  await submit(page, 'Create');

  await button(page, 'Delete the access key checkout').click();
  await submit(page, 'Delete');
  await expect(publish(...made)).rejects.toMatchObject({ Code: 'InvalidAccessKeyId' });
  await publish(...own);
  await broker.idle();
  expect(await tarry.withVhost('shop').topics.get('orders')).toMatchObject({ retained: 2 });
});
