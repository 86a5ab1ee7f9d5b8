/* Drives the built console in Chromium, against a real broker. */
import axe from 'axe-core';
import { expect, onTestFinished } from 'vitest';
import { connect } from '../../../src/client/index.ts';
import { startBroker } from '../../support/broker.ts';
import { browser } from './browser.ts';

export { seed } from './seed.ts';

const PATIENCE_MS = 15_000;

/** `tarry` is a client for `guest`. The ports stay the same over `broker.restart()`. */
export async function startConsole(settings = {}) {
  const [chromium, broker] = await Promise.all([browser(), startBroker(settings)]);
  const { httpPort, amqpPort } = broker.server;
  Object.assign(broker.config, { httpPort, amqpPort });
  const origin = `http://127.0.0.1:${httpPort}`;
  const tarry = connect(`http://guest:guest@127.0.0.1:${httpPort}`);
  onTestFinished(() => tarry.close());

  /** A page at `#path` in a profile of its own. With `user: null` it is logged out. Other options are Playwright's. */
  const open = async (path = '/', { user = 'guest', password = user, base = `${origin}/`, ...options } = {}) => {
    const context = await chromium.newContext({
      locale: 'en-US',
      timezoneId: 'Asia/Shanghai',
      viewport: { width: 1280, height: 800 },
      reducedMotion: 'reduce',
      ...options,
    });
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    const faults = watch(page, new URL(base).origin);
    onTestFinished(async () => {
      await context.close();
      expect(faults, 'faults of the page').toEqual([]);
    });
    if (user !== null) {
      const login = { data: { user, password }, headers: { 'tarry-console': '1' } };
      const answer = await context.request.post(`${base}v1/session`, login);
      expect(answer.status(), await answer.text()).toBe(204);
    }
    await page.goto(`${base}#${path}`);
    return page;
  };
  return { broker, tarry, origin, open };
}

function watch(page, origin) {
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.stack ?? error.message));
  page.on('crash', () => faults.push('the page crashed'));
  // Chromium reports violations of the content security policy here, and also every call that the broker refuses.
  page.on('console', (message) => {
    const isFailedCall = message.text().startsWith('Failed to load resource') && /\/v1\//.test(message.location().url);
    if (message.type() === 'error' && !isFailedCall) faults.push(`${message.text()} (${message.location().url})`);
  });
  page.on('request', (request) => {
    const url = new URL(request.url());
    if (url.protocol !== 'data:' && url.origin !== origin) faults.push(`a request to ${url}`);
  });
  return faults;
}

/** Fails on what axe rates serious or critical, in the page as it is now. */
export async function expectAccessible(page) {
  if (!(await page.evaluate(() => 'axe' in globalThis))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ['violations'], preload: false }));
  const serious = violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html}\n${failureSummary}`));
  expect(serious, 'violations of accessibility').toEqual([]);
}
