import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { parseBridges } from '../../src/config/bridges.ts';
import { scrape } from '../metrics/scrape.ts';
import { MINUTE } from '../support/broker.ts';
import { openShell } from './shell.ts';

it('says that there are none', async () => {
  const { run, json } = await openShell();
  expect(await run('bridges --strict')).toEqual({ code: 0, stdout: '', stderr: expect.stringContaining('no bridges') });
  expect(await json('bridges')).toEqual({ bridges: [] });
});

it('shows a sink that cannot reach its far side, without its password', async () => {
  const farSide = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  onTestFinished(() => void farSide.close());
  await once(farSide, 'listening');
  const url = `amqp://ann:hunter2@127.0.0.1:${farSide.address().port}`;
  const sinks = parseBridges(JSON.stringify({ out: { url, exchange: 'events' } }));
  const { broker, client, run, json, fill } = await openShell({ sinks });
  await expect.poll(() => client.bridges()).toMatchObject([{ state: 'failing' }]);
  await fill(3, { queue: 'out' });
  await broker.advance(62 * MINUTE);

  const shown = await json('bridges');
  expect(shown.bridges).toMatchObject([
    { role: 'sink', kind: 'rabbitmq', name: 'out', vhost: '/', lag: { messages: 3, ms: 2 * MINUTE } },
  ]);
  const { code, stdout } = await run('bridges --strict');
  expect(code).toBe(1);
  expect(stdout).toMatch(/^sink +out +\/ +failing +3 for 2m +0 +0 +amqp:\S+$/m);
  expect(stdout).toContain(`\n  ${shown.bridges[0].lastError.message}\n`);
  expect((await run('bridges --strict --vhost other')).code).toBe(0);

  const samples = await scrape(broker);
  const labels = 'role="sink",kind="rabbitmq",name="out",vhost="/"';
  expect(samples).toMatchObject({
    [`tarry_bridge_state{${labels},state="failing"}`]: 1,
    [`tarry_bridge_state{${labels},state="running"}`]: 0,
    [`tarry_bridge_errors_total{${labels}}`]: shown.bridges[0].counts.errors,
    [`tarry_bridge_lag_messages{${labels}}`]: 3,
    [`tarry_bridge_lag_seconds{${labels}}`]: 120,
  });
  expect(JSON.stringify([shown, stdout, samples])).not.toContain('hunter2');
});
