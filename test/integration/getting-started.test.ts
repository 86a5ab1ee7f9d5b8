import { execFile } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { freePorts } from '../../bench/servers/host.ts';
import { ServerProcess } from '../../bench/servers/server-process.ts';
import { PROJECT_ROOT, TARRY_MAIN, tarryReady } from '../../bench/servers/tarry.ts';
import { fencedBlocks } from '../support/manual.ts';
import { newSchema } from '../support/postgres.ts';
import { temporaryDirectory } from '../support/process.ts';

/** A reader's terminal, in which only the ports differ from the manual's. */
async function openTerminal(variables = {}) {
  const directory = await temporaryDirectory();
  mkdirSync(join(directory, 'bin'));
  symlinkSync(TARRY_MAIN, join(directory, 'bin/tarry'));
  symlinkSync(join(PROJECT_ROOT, 'node_modules'), join(directory, 'node_modules'));
  const [amqpPort, httpPort] = await freePorts(2);
  const env = {
    PATH: `${join(directory, 'bin')}${delimiter}${process.env.PATH}`,
    TZ: 'UTC',
    TARRY_AMQP_PORT: String(amqpPort),
    TARRY_HTTP_PORT: String(httpPort),
    TARRY_URL: `http://127.0.0.1:${httpPort}`,
    AMQP_URL: `amqp://127.0.0.1:${amqpPort}`,
    ...variables,
  };
  let broker;
  const crash = async () => void (await broker?.kill());
  onTestFinished(crash);
  return {
    save: (name, text) => writeFileSync(join(directory, name), text),
    async run(line) {
      const command = `cd '${directory}' && exec ${line.replaceAll('127.0.0.1:15672', `127.0.0.1:${httpPort}`)}`;
      if (/^tarry (serve|migrate)/.test(line)) await crash();
      if (!line.startsWith('tarry serve')) return (await promisify(execFile)('sh', ['-c', command], { env })).stdout;
      broker = new ServerProcess('sh', ['-c', command], { env });
      await tarryReady(broker);
      return '';
    },
  };
}

const withoutTimes = (text) => text.replace(/\d{4}-\d\d-\d\d [\d:]{8} +in \w+ +/g, '').replace(/ +/g, ' ');

test('getting-started.md does what it shows, and its messages end up in PostgreSQL', async () => {
  const terminal = await openTerminal({ DATABASE_URL: (await newSchema()).url });
  for (const { language, text } of fencedBlocks('docs/getting-started.md')) {
    if (language === 'csv') terminal.save('orders.csv', text.replaceAll('2027', `${new Date().getFullYear() + 1}`));
    if (language !== 'console') continue;
    for (const [line, ...shown] of text.split(/^\$ /m).flatMap((step) => (step ? [step.trim().split('\n')] : [])))
      expect(withoutTimes(await terminal.run(line)), line).toContain(withoutTimes(shown.join('\n')));
  }
  const { messages } = JSON.parse(await terminal.run('tarry list --json'));
  expect(messages.map(({ key }) => key)).toEqual(['order:501', 'order:502']);
});

test.each(['README.md', 'README.zh-CN.md'])("%s's example and commands work", async (page) => {
  const terminal = await openTerminal();
  const blocks = fencedBlocks(page);
  await terminal.run('tarry serve');
  terminal.save('first.mjs', blocks.find(({ language }) => language === 'js').text);
  expect(await terminal.run('node first.mjs')).toBe('time to check order 42\n');

  const outputs = [];
  for (const line of blocks.flatMap(({ text }) => text.match(/^tarry (?!demo).*/gm) ?? []))
    outputs.push(await terminal.run(line));
  expect(outputs).toEqual(
    [/order-timeouts/, /^Scheduled/, /order:42/, /^Cancelled/].map((pattern) => expect.stringMatching(pattern)),
  );
});
