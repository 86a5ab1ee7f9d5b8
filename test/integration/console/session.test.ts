import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { button, go, refresh } from './forms.ts';
import { expectAccessible, startConsole } from './harness.ts';

async function logIn(page, user, password) {
  await page.getByLabel('User', { exact: true }).fill(user);
  await page.getByLabel('Password', { exact: true }).fill(password);
  await page.keyboard.press('Enter');
}

/** Another server on this host. */
async function serve(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

test("logs in and out under a proxy's prefix, and comes to the page that was asked for", async () => {
  const { origin, open } = await startConsole();
  const proxy = await serve((incoming, outgoing) => {
    const { url, method, headers } = incoming;
    if (!url.startsWith('/tarry/')) return outgoing.writeHead(404).end();
    const forwarded = request(origin + url.slice('/tarry'.length), { method, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
  });
  const page = await open('/queues', { user: null, base: `${proxy}/tarry/` });
  await logIn(page, 'guest', 'wrong');
  await page.getByRole('alert').waitFor();
  await expectAccessible(page);
  await logIn(page, 'guest', 'guest');
  await page.getByRole('heading', { level: 1, name: 'Queues' }).waitFor();
  expect(await page.context().cookies()).toMatchObject([{ path: '/tarry/v1', httpOnly: true, sameSite: 'Strict' }]);

  await page.reload();
  await page.getByRole('button', { name: /^Account/ }).click();
  await button(page, 'Log out').click();
  await button(page, 'Log in').waitFor();
  expect(await page.context().cookies()).toEqual([]);
});

test('a page on another port can do nothing with the login', async () => {
  const { tarry, origin, open } = await startConsole();
  await tarry.schedule({ queue: 'orders', key: 'kept', delay: '1h' });
  const other = await (await open()).context().newPage();
  await other.goto(await serve((_request, response) => response.end('another application')));
  const outcomes = await other.evaluate((url) => {
    const attempt = (init) => fetch(url, { method: 'POST', credentials: 'include', ...init });
    return Promise.allSettled([attempt({ mode: 'no-cors' }), attempt({ headers: { 'tarry-console': '1' } })]).then(
      (results) => results.map(({ status }) => status),
    );
  }, `${origin}/v1/keys/kept/release`);
  expect(outcomes).toEqual(['fulfilled', 'rejected']);
  expect(await tarry.get({ key: 'kept' })).toMatchObject({ state: 'scheduled', dueAt: '2030-01-01T01:00:00.000Z' });
});

test('says on every page when the broker is away, recovers still logged in, and asks again when the login has ended', async () => {
  const { broker, tarry, open } = await startConsole();
  await broker.addUser('ann', { '/': '.*' }, ['administrator']);
  await tarry.queues.declare('before');
  const page = await open('/', { user: 'ann' });
  // A page's own code cannot be loaded while the broker is away, so each is opened first.
  const paths = await page
    .getByRole('heading', { name: 'Overview' })
    .waitFor()
    .then(() =>
      page
        .getByRole('navigation')
        .getByRole('link')
        .evaluateAll((links) => links.map(({ hash }) => hash)),
    );
  expect(paths.length).toBeGreaterThan(8);
  const visit = async (path) => {
    await go(page, path);
    await page.locator(`nav [aria-current][href="${path}"]`).waitFor();
    await page.getByRole('heading', { level: 1 }).waitFor();
  };
  for (const path of paths) await visit(path);
  await visit('#/queues');
  await page.getByRole('link', { name: 'before' }).waitFor();
  const seen = (locator) =>
    expect
      .poll(async () => {
        await refresh(page);
        return locator.isVisible();
      })
      .toBe(true);

  await broker.server.close();
  const banner = page.getByRole('alert').filter({ hasText: 'The broker is not answering' });
  await seen(banner);
  for (const path of paths) {
    await visit(path);
    await expect.poll(() => page.locator('main .loading').count(), path).toBe(0);
    expect(await page.getByRole('button', { name: 'Reload' }).count(), path).toBe(0);
  }
  await go(page, '/scheduled?prefix=never-loaded');
  await page.getByText('This could not be loaded').waitFor();
  await broker.restart();
  await page.getByText('No message matches').waitFor();
  await tarry.queues.declare('after');
  await visit('#/queues');
  await seen(page.getByRole('link', { name: 'after' }));
  await banner.waitFor({ state: 'hidden' });

  await broker.directory.putUser('ann', { password: null });
  await seen(button(page, 'Log in'));
});
