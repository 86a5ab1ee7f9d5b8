import { expect, it } from 'vitest';
import { startBroker } from '../support/broker.ts';

async function start() {
  const { httpPort } = (await startBroker()).server;
  return (path, headers) => fetch(`http://127.0.0.1:${httpPort}/${path}`, { headers });
}

it('serves the page under a strict policy, and its assets compressed and for good', async () => {
  const get = await start();
  const page = await get('');
  expect(Object.fromEntries(page.headers)).toMatchObject({
    'cache-control': 'no-cache',
    'content-security-policy': expect.stringMatching(/^default-src 'none'; .*frame-ancestors 'none'/),
    'content-type': 'text/html; charset=utf-8',
    'x-content-type-options': 'nosniff',
  });
  expect(page.headers.get('content-security-policy')).not.toMatch(/unsafe|\*|http/);

  const [, script] = /src="\.\/(assets\/[^"]+\.js)"/.exec(await page.text());
  const [packed, plain] = [await get(script), await get(script, { 'accept-encoding': 'gzip;q=0, identity' })];
  expect(Object.fromEntries(packed.headers)).toMatchObject({
    'cache-control': expect.stringContaining('immutable'),
    'content-encoding': 'gzip',
    'content-type': 'text/javascript; charset=utf-8',
    vary: 'accept-encoding',
  });
  expect(plain.headers.get('content-encoding')).toBeNull();
  expect(await packed.text()).toBe(await plain.text());
});

it('ships the licences of what it bundles', async () => {
  const text = await (await (await start())('licenses.txt')).text();
  for (const library of ['react-dom', 'uplot', '@tanstack/react-query']) expect(text).toContain(`## ${library} `);
});

it.each(['gone.js', '..%2Findex.html', '..%2F..%2Fserver.js', '%00.js', 'x'.repeat(300)])(
  'has no asset %s, and lets nobody cache that',
  async (name) => {
    const { status, headers } = await (await start())(`assets/${name}`);
    expect([status, headers.get('cache-control')]).toEqual([404, null]);
  },
);
