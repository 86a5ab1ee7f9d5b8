import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { parseOptions } from '../../../bench/options.ts';
import { describeMachine } from '../../../bench/report.ts';
import { formatRocketMq, runRocketMq } from '../../../bench/rocketmq/run.ts';
import { PROJECT_ROOT } from '../../../bench/servers/tarry.ts';
import { startTarry } from '../../support/process.ts';
import { javaArguments } from '../../support/rocketmq.ts';

const EXAMPLES = join(PROJECT_ROOT, 'examples/rocketmq');

test('each Java example prints what its page says', async ({ signal }) => {
  const { logs } = await startTarry({ args: ['--rocketmq-port', '0'] });
  const address = `127.0.0.1:${logs.find(({ msg }) => msg === 'ready').rocketmqPort}`;

  const names = (await readdir(EXAMPLES)).flatMap((file) => /^(\w+)\.java$/.exec(file)?.[1] ?? []);
  const page = await readFile(join(EXAMPLES, 'README.md'), 'utf8');
  const promised = [...page.matchAll(/^(\w+).*:\n\n((?: {4}.*\n)+)/gm)].filter(([, name]) => names.includes(name));

  const outputs = names.map(async (name) => {
    const args = await javaArguments(name.startsWith('Alibaba') ? 'ons' : 'apache-5', name);
    const { stdout } = await promisify(execFile)('java', [...args, address], {
      signal,
      timeout: 60_000,
      killSignal: 'SIGKILL',
    });
    return [name, stdout];
  });
  await Promise.allSettled(outputs);

  expect(names).toHaveLength(5);
  expect(Object.fromEntries(await Promise.all(outputs))).toEqual(
    Object.fromEntries(promised.map(([, name, lines]) => [name, lines.replace(/^ {4}/gm, '')])),
  );
});

test('the benchmark measures pairs of rounds and memory soundly', async () => {
  const { settings } = parseOptions('--rocketmq --rounds 1 --round-count 50 --backlog 100'.split(' '));

  const report = await runRocketMq(describeMachine(), { settings, signal: new AbortController().signal, note() {} });

  const round = { perSecond: expect.any(Number), serverCpuUsPerMessage: expect.any(Number) };
  expect(report).toMatchObject({ problems: [], pairs: [[round, round]] });
  expect(report.memory.at(-1)).toEqual({ pending: 100, amqp: expect.any(Number), remoting: expect.any(Number) });
  expect(formatRocketMq(report)).toMatch(/^\| Server's CPU.*^\| 100 /ms);
});
