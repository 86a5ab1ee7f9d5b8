import { readFileSync } from 'node:fs';
import { Check } from 'typebox/schema';
import { expect, it } from 'vitest';
import { publicPath, ROUTES } from '../../src/api/operations.ts';
import { STATUS_OF } from '../../src/api/problem.ts';
import { startApi } from './api.ts';

it('describes every operation, and each needs a login', async () => {
  const api = await startApi();
  const described = Object.entries(api.document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { operationId, responses }]) => [
      operationId,
      [method.toUpperCase(), path, Number(Object.keys(responses)[0])],
    ]),
  );
  const routes = Object.entries(ROUTES).map(([name, [method, path, status]]) => [
    name,
    [method, publicPath(path), status],
  ]);
  expect(Object.fromEntries(described)).toEqual({ ...Object.fromEntries(routes), backup: ['GET', '/v1/backup', 200] });
  for (const [path, methods] of Object.entries(api.document.paths))
    for (const { parameters = [] } of Object.values(methods))
      expect(parameters.flatMap((one) => (one.in === 'path' ? `{${one.name}}` : []))).toEqual(
        path.match(/\{\w+\}/g) ?? [],
      );
  for (const [method, path] of Object.values(ROUTES)) {
    const answer = await api.call(method, path.replace('{name}', 'x'), undefined, { headers: { authorization: '' } });
    expect(answer.status, `${method} ${path}`).toBe(401);
  }
});

it('gives examples that the server takes', async () => {
  const api = await startApi();
  const { paths, components } = api.document;
  // So that the example of a receive has something to take, and does not wait.
  await api.send({ topic: 'receiveInGroup' });
  let examples = 0;
  for (const [operation, [method, path]] of Object.entries(ROUTES)) {
    const { schema, example } =
      paths[publicPath(path)][method.toLowerCase()].requestBody?.content['application/json'] ?? {};
    if (!example) continue;
    examples++;
    expect(Check({ ...schema, components }, example)).toBe(true);
    expect(Check({ ...schema, components }, { ...example, unknown: 1 })).toBe(false);
    expect((await api.call(method, path.replace('{name}', operation), example)).status, path).not.toBe(400);
  }
  expect(examples).toBeGreaterThan(8);
});

it('serves a page to try it, which loads nothing from other hosts', async () => {
  const api = await startApi();
  const page = await fetch(`${api.origin()}/v1/docs`);
  expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'self';/);
  const links = [...(await page.text()).matchAll(/(?:src|href)="(?!data:)([^"]+)"/g)].map(([, link]) => link);
  expect(links).toHaveLength(3);
  for (const link of links) {
    expect(link).toMatch(/^\/v1\/docs\//);
    const file = await fetch(api.origin() + link);
    expect([file.status, /swagger/i.test(await file.text())]).toEqual([200, true]);
  }
});

it('has every route and problem code in the manual', () => {
  const manual = readFileSync(new URL('../../docs/http.md', import.meta.url), 'utf8');
  for (const [method, path] of Object.values(ROUTES)) expect(manual).toContain(`\`${method} ${publicPath(path)}\``);
  for (const [code, status] of Object.entries(STATUS_OF)) expect(manual).toContain(`| \`${code}\` | ${status}`);
});
