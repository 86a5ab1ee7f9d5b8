import { expect } from 'vitest';

export async function scrapeText(broker, node = broker.server) {
  const headers = { authorization: `Basic ${btoa('guest:guest')}` };
  const response = await fetch(`http://127.0.0.1:${node.httpPort}/metrics`, { headers });
  expect([response.status, response.headers.get('content-type')]).toEqual([200, expect.stringContaining('0.0.4')]);
  return response.text();
}

/** Values by their series, as it is written. */
export async function scrape(broker, node = broker.server) {
  const samples = (await scrapeText(broker, node)).matchAll(/^(\w.*) (\S+)$/gm);
  return Object.fromEntries(Array.from(samples, ([, series, value]) => [series, Number(value)]));
}
