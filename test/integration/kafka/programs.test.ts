import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatKafka, runKafka } from '../../../bench/kafka/run.ts';
import { parseOptions } from '../../../bench/options.ts';
import { describeMachine } from '../../../bench/report.ts';
import { PROJECT_ROOT } from '../../../bench/servers/tarry.ts';
import { sharedKafka } from '../../support/kafka.ts';
import { startTarry, temporaryDirectory } from '../../support/process.ts';
import { runClient } from '../run-client.ts';
import { clientOf } from './kit.ts';

test('the example times out the unpaid order, and only that one', async () => {
  const kafka = await sharedKafka();
  const address = `127.0.0.1:${kafka.port}`;
  const settings = await readFile(join(PROJECT_ROOT, 'examples/kafka/tarry.yaml'), 'utf8');
  const file = join(await temporaryDirectory(), 'tarry.yaml');
  await writeFile(file, settings.replaceAll(/kafka:\/\/.*/g, `kafka://${address}`));
  const node = await startTarry({ args: ['--config', file] });

  const lines = await runClient(process.execPath, 'examples/kafka/order-timeout.mjs', { args: [address, '2s'] });

  expect(lines.map(({ text }) => text)).toEqual([
    'order 1001 placed, to time out in 2s',
    'order 1002 placed, to time out in 2s',
    'order 1001 paid',
    'order 1002 closed: not paid in time',
  ]);
  expect(await kafka.consume('order-timeouts')).toMatchObject([{ key: '1002' }]);
  expect(await clientOf(node).count()).toBe(0);
});

test('the benchmark measures pairs of rounds and memory soundly', async () => {
  const { settings } = parseOptions('--kafka --rounds 1 --round-count 50 --backlog 100'.split(' '));
  const context = { settings, signal: new AbortController().signal, note() {} };

  const report = await runKafka(describeMachine(), context, await sharedKafka());

  const pair = [{ perSecond: expect.any(Number) }, { perSecond: expect.any(Number) }];
  expect(report).toMatchObject({ problems: [], pairs: [pair] });
  expect(report.memory.at(-1)).toEqual({ pending: 100, anonMiB: expect.any(Number) });
  expect(formatKafka(report)).toMatch(/^\| From topic to topic.*^\| 100 /ms);
});
