import { expect, onTestFinished, test, vi } from 'vitest';
import { SECOND } from '../../support/broker.ts';
import { button, go, labelled, link, refresh, submit } from './forms.ts';
import { startConsole } from './harness.ts';
import { times } from './seed.ts';

const deadTo = (queue) => ({ 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': queue });

test('discards what is parked and what is dead, but not work that was only delayed', async () => {
  const { broker, tarry, open } = await startConsole();
  const queues = { dead: {}, work: deadTo('dead'), idle: {}, wait: deadTo('idle') };
  for (const [name, rules] of Object.entries(queues)) await tarry.queues.declare(name, { arguments: rules });
  await tarry.scheduleBatch([
    ...times(2, (n) => ({ queue: 'missing', key: `lost:${n}`, delay: SECOND })),
    { queue: 'work', body: 'failed' },
    { queue: 'wait', body: 'delayed', ttl: SECOND },
  ]);
  await tarry.nack('work', await tarry.receive('work'), { deadLetter: true });
  await broker.advance(SECOND);

  const page = await open('/parked');
  await labelled(page, 'Select lost:1').check();
  await button(page, 'Discard').click();
  await submit(page, 'Discard 1 message');
  expect((await tarry.page()).messages).toMatchObject([{ key: 'lost:0' }]);

  await go(page, '/parked?tab=dead&queue=dead');
  await button(page, 'Discard all').click();
  await submit(page, 'Discard 1 message');
  await labelled(page, 'Dead-letter queue').selectOption('idle');
  await link(page, 'Open the queue').waitFor();
  expect(await button(page, 'Discard all').count()).toBe(0);
  expect(await broker.counts()).toMatchObject({ ready: 1, parked: 1 });

  await go(page, '/parked?tab=dead&queue=gone');
  await page.getByText('No dead letters lead to gone').waitFor();
});

test('changes all that match only with a count, and stops the job', async () => {
  const { broker, tarry, open } = await startConsole();
  await tarry.scheduleBatch(times(3, (n) => ({ queue: 'orders', key: `order:${n}`, delay: '1h' })));
  const page = await open('/scheduled?prefix=order:');
  await button(page, 'Select all that match').click();
  await page.route('**/v1/messages/count*', (route) => route.abort());
  await button(page, 'Cancel').click();
  await page.getByRole('dialog').getByRole('alert').waitFor();
  expect(await button(page, 'Cancel all matching messages').isDisabled()).toBe(true);
  await page.unrouteAll();
  await button(page, 'Cancel 3 messages').waitFor();

  // The job waits for its first page until it has been stopped.
  const store = broker.server.broker.storeOf('/');
  const pageByKey = store.pageByKey.bind(store);
  let goOn;
  const stopped = new Promise((resolve) => (goOn = resolve));
  onTestFinished(() => goOn());
  vi.spyOn(store, 'pageByKey').mockImplementation((query) => stopped.then(() => pageByKey(query)));
  await submit(page, 'Cancel 3 messages');
  await button(page, 'Stop').click();
  await page.getByRole('status').filter({ hasText: 'Stopped0 of 3 messages' }).waitFor();
  goOn();
  expect(await broker.counts()).toMatchObject({ scheduled: 3 });
});

test('asks once for a large topology where it is not the subject, and confirms a purge with a fresh count', async () => {
  const { tarry, open } = await startConsole();
  await tarry.admin.definitions.import({ queues: times(1001, (n) => ({ vhost: '/', name: `q${n}`, durable: true })) });
  const page = await open('/send?queue=q7');
  await page.locator('datalist option[value=q7]').waitFor({ state: 'attached' });
  const asked = [];
  page.on('request', (request) => request.url().includes('/v1/topology') && asked.push(request.url()));
  await labelled(page, 'Now').check();
  await button(page, 'Send message').click();
  await link(page, 'View it').waitFor();
  await go(page, '/parked');
  await page.getByText('Nothing is parked').waitFor();
  await refresh(page);
  expect(asked).toEqual([]);

  // The topology stays as it was before the message was sent.
  await page.route('**/v1/topology*', () => {});
  await go(page, '/queues?name=q7');
  await button(page, 'Purge').click();
  await page.getByText('Its ready messages (1)').waitFor();
});
