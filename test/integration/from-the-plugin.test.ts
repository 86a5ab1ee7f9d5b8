/* docs/from-the-plugin.md, with ordinary exchanges standing in for those of the plugin. */
import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { tarry } from '../cli/run.ts';
import { ROOT } from '../project/tree.ts';
import { DAY, HOUR, START } from '../support/broker.ts';
import { temporaryDirectory } from '../support/process.ts';
import { declareDelayed, delay, publish, startFront } from './front/harness.ts';

const SCRIPT = join(ROOT, 'examples/from-the-plugin/replace-exchanges.mjs');

it('replaces the exchanges with their bindings, and takes over what the plugin held', async () => {
  const { rabbit, broker, direct, open, take, ready, scheduled } = await startFront();
  const login = await rabbit.addUser('.*', ['impersonator']);
  await direct.assertExchange('orders', 'topic');
  await direct.assertExchange('feeder', 'fanout', { autoDelete: true });
  await direct.bindExchange('orders', 'feeder', '');
  await direct.bindQueue('jobs', 'orders', 'order.*');
  await direct.assertQueue('audit');
  await direct.bindQueue('audit', 'orders', 'audit');
  await publish(direct, 'orders', 'order.1', 'ready before');

  const exported = () => rabbit.api('GET', `definitions/${rabbit.vhost}`);
  const definitions = await exported();
  const orders = definitions.exchanges.find(({ name }) => name === 'orders');
  Object.assign(orders, { type: 'x-delayed-message', arguments: { 'x-delayed-type': 'topic' } });
  const file = join(await temporaryDirectory(), 'definitions.json');
  await writeFile(file, JSON.stringify(definitions));

  const url = rabbit.urlOf({ ...login, port: broker.server.frontPort });
  for (let run = 0; run < 2; run++) {
    const { stdout } = await promisify(execFile)(process.execPath, [SCRIPT, file, url]);
    expect(stdout).toBe('replaced orders; bindings from it: 2\n');
  }
  expect(new Set((await exported()).bindings)).toEqual(new Set(definitions.bindings));
  expect(await ready()).toBe(1);
  expect((await tarry(broker, ['doctor'])).stdout).toContain('delay-bypassed: exchange orders');

  // What move-messages.erl sends: one message that fell due during the move, and one that is still to come.
  const mover = await open(login);
  const moved = (dueAt) => ({ userId: 'guest', BCC: ['audit'], ...delay(-DAY, { 'x-deliver-at': dueAt }) });
  await publish(mover, 'orders', 'order.2', 'overdue', moved(START - HOUR));
  await publish(mover, 'orders', 'order.3', 'moved', moved(START + 2 * HOUR));
  const client = await open();
  await declareDelayed(client, 'orders', 'topic');
  await publish(client, 'orders', 'order.4', 'new', delay(HOUR));

  const seen = (messages) => messages.map(({ content, properties }) => [`${content}`, properties.headers?.['x-delay']]);
  expect(seen(await take(2))).toEqual([
    ['ready before', undefined],
    ['overdue', -DAY],
  ]);
  expect(await scheduled()).toBe(2);
  await broker.advance(2 * HOUR);
  expect(seen(await take(2))).toEqual([
    ['new', -HOUR],
    ['moved', -DAY],
  ]);
  expect((await take(2, 'audit')).map(({ content }) => `${content}`)).toEqual(['overdue', 'moved']);
});
