import { expect, test } from 'vitest';
import { SECOND } from '../../support/broker.ts';
import { button, dialog, go, labelled, link, submit } from './forms.ts';
import { expectAccessible, startConsole } from './harness.ts';

test('sends a held message, commits and rolls back, and warns that a replay commits', async () => {
  const { broker, tarry, open } = await startConsole();
  await tarry.topics.put('payments', { type: 'transactional' });
  await tarry.topics.groups.put('payments', 'ledger');
  const hold = (key, terms) =>
    tarry.schedule({
      topic: 'payments',
      key,
      body: key,
      hold: { producerGroup: 'shop', checkAfter: SECOND, ...terms },
    });
  await hold('failed');
  await hold('raced');
  await hold('silent', { checksMax: 1, checkEvery: SECOND });
  await broker.advance(SECOND);
  await broker.advance(SECOND);

  const page = await open('/topics?name=payments', { colorScheme: 'dark' });
  await link(page.getByRole('main'), 'Send').click();
  await labelled(page, 'Body').fill('typed');
  await labelled(page, 'Key (optional)').fill('typed');
  await button(page, 'Send message').click();
  await link(page, 'View it').click();
  const drawer = dialog(page, 'typed');
  await drawer.getByText('0 of 15').waitFor();
  await expectAccessible(page);
  await button(drawer, 'Commit').click();
  await button(page, 'Commit 1 message').click();
  await drawer.waitFor({ state: 'detached' });
  await link(page, 'typed').waitFor({ state: 'detached' });

  await page.getByRole('row', { name: /failed.*shop.*1 of 15.*payments/ }).waitFor();
  expect(await button(page, 'Select all that match').count()).toBe(0);
  await labelled(page, 'Select failed').check();
  await labelled(page, 'Select raced').check();
  await button(page, 'Roll back').click();
  await tarry.commit({ key: 'raced' });
  await submit(page, 'Roll back 2 messages');
  await page.getByText('Too late for 1 message').waitFor();
  await page.getByText('Nothing is held').waitFor();

  await go(page, '/parked');
  await labelled(page, 'Select silent').check();
  await button(page, 'Replay').click();
  await page.getByText('This commits what is parked as unresolved').waitFor();
  await submit(page, 'Replay 1 message');
  await broker.idle();
  expect((await tarry.queues.peek('payments@ledger')).map(({ body }) => body)).toEqual(['typed', 'raced', 'silent']);
  expect(await tarry.stats()).toMatchObject({ scheduled: 0, held: 0, parked: 0 });
});
