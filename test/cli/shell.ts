import { expect } from 'vitest';
import { connect } from '../../src/client/index.ts';
import { startBroker } from '../support/broker.ts';
import { httpUrl, startCli, words } from './run.ts';

/** A broker with the queue `orders`, and ways to type commands at it. */
export async function openShell(settings) {
  const broker = await startBroker(settings);
  const client = connect(httpUrl(broker));
  await client.queues.declare('orders');
  const start = (line, options) => startCli(words(line), { env: { TARRY_URL: httpUrl(broker) }, ...options });
  const run = (line, options) => start(line, options).ended;
  const ok = async (line, options) => {
    const { code, stdout, stderr } = await run(line, options);
    expect(code, stderr).toBe(0);
    return stdout;
  };
  return {
    broker,
    client,
    start,
    run,
    ok,
    json: async (line, options) => JSON.parse(await ok(`${line} --json`, options)),
    /** Schedules `k:0` and so on. */
    fill: (count, fields) =>
      client.scheduleBatch(
        Array.from({ length: count }, (_, n) => ({
          queue: 'orders',
          key: `k:${n}`,
          delay: '1h',
          body: `${n}`,
          ...fields,
        })),
      ),
  };
}
