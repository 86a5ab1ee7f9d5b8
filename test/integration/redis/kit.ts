import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { connect } from '../../../src/client/index.ts';
import { startCli, words } from '../../cli/run.ts';
import { until } from '../rabbitmq/kit.ts';

export const urlOf = ({ httpPort }) => `http://guest:guest@127.0.0.1:${httpPort}`;

export async function clientOf(node, queue = 'jobs') {
  const client = connect(urlOf(node));
  await client.queues.declare(queue);
  return client;
}

export function runImport(node, url, line, env = {}) {
  return startCli(['import', '--redis', url, '--queue', 'jobs', ...words(line)], {
    env: { TARRY_URL: urlOf(node), ...env },
  }).ended;
}

/** Due times by key. */
export async function pendingIn(client) {
  const pending = {};
  for await (const { key, dueAt } of client.list({ state: 'scheduled' })) pending[key] = Date.parse(dueAt);
  return pending;
}

/** Lets polls and pauses pass. */
export const polling = (broker, check) =>
  until(() => {
    broker.networkClock.advance(100);
    return check();
  });

/** Stands before Tarry's HTTP port, and runs the next of `steps` between the commit of a batch and its answer. */
export async function afterCommits(nodeOf, steps) {
  const server = createServer(async (request, response) => {
    const { method, url } = request;
    const { host, connection, ...headers } = request.headers;
    const body = await buffer(request);
    try {
      const target = `http://127.0.0.1:${nodeOf().httpPort}${url}`;
      const answer = await fetch(target, { method, headers, body: body.length > 0 ? body : undefined });
      const text = await answer.text();
      if (answer.ok && url.includes('/batch') && (await steps.shift()?.()) === 'lose') throw new Error('lost');
      response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') ?? '' }).end(text);
    } catch {
      response.writeHead(500).end();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  return { httpPort: server.address().port };
}
