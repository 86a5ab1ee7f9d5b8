import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { onTestFinished, vi } from 'vitest';
import { connect } from '../../src/client/index.ts';
import { ManualClock, openEmbedded } from '../../src/embedded/index.ts';
import { START, startBroker } from '../support/broker.ts';
import { recordingLog } from '../support/log.ts';

const vhosts = ['/', 'other'];

export const urlOf = (port) => `http://guest:guest@127.0.0.1:${port}`;

export function closedAfterTest(tarry) {
  onTestFinished(() => tarry.close({ deadlineMs: 0 }));
  return tarry;
}

/** Each has the queue `q`, and a clock that stands at START. */
export const OPEN = {
  async http() {
    const broker = await startBroker({ vhosts });
    const tarry = closedAfterTest(connect(urlOf(broker.server.httpPort)));
    await tarry.queues.declare('q');
    return { tarry, advance: (ms) => broker.advance(ms) };
  },
  async embedded() {
    const clock = new ManualClock(START);
    const tarry = closedAfterTest(await openEmbedded({ clock, vhosts, log: recordingLog() }));
    await tarry.queues.declare('q');
    return { tarry, clock, advance: (ms) => clock.advance(ms, { waitForHandlers: false }) };
  },
};

export const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });

export async function collect(iterator) {
  const items = [];
  for await (const item of iterator) items.push(item);
  return items;
}

/**
 * A real broker behind a link that the test can spoil, and whose port outlasts a restart. Each of `faults` spoils one
 * request: 'lose-request', 'hang', a status with which to answer, or a function that runs before the answer is lost.
 */
export async function behindProxy(options = {}) {
  const broker = await startBroker();
  const faults = [];
  const requests = [];
  const link = { down: false };
  const proxy = createServer((incoming, outgoing) => {
    const { method, url: path, headers } = incoming;
    const fault = link.down ? 'lose-request' : faults.shift();
    const cut = () => outgoing.destroy();
    requests.push({ method, path, headers });
    if (fault === 'lose-request') return cut();
    if (fault === 'hang') return;
    if (typeof fault === 'number') return outgoing.writeHead(fault, { location: '/elsewhere' }).end('<html>');
    const target = { host: '127.0.0.1', port: broker.server.httpPort, agent: false };
    const upstream = request({ ...target, method, path, headers }, async (answer) => {
      if (!fault) return answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
      await fault();
      cut();
    });
    outgoing.on('close', () => upstream.destroy());
    incoming.pipe(upstream.on('error', cut));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());
  const { port } = proxy.address();
  const direct = connect(urlOf(broker.server.httpPort));
  await direct.queues.declare('q');
  return { broker, direct, tarry: closedAfterTest(connect(urlOf(port), options)), faults, requests, link, port };
}

export const loseAnswer = () => {};
