import { once } from 'node:events';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startTarry, temporaryDirectory } from '../support/process.ts';
import { message } from '../support/raw-client.ts';
import { refusalOf } from './refusal.ts';
import { drainNumbers, numbered, openPublisher, publishConfirmed, upTo } from './traffic.ts';

test('the ready line says where the broker is, and by then it serves', async () => {
  const { logs, amqpPort, httpPort, data, pid } = await startTarry();
  expect(logs).toMatchObject([
    { level: 'info', msg: 'ready', newStore: true, host: '127.0.0.1', amqpPort, httpPort, data, pid },
  ]);
  for (const path of ['healthz', 'readyz']) {
    const response = await fetch(`http://127.0.0.1:${httpPort}/${path}`);
    expect([response.status, await response.json()]).toEqual([200, { status: 'ok' }]);
  }
  await openPublisher(amqpPort);
});

test.for(['amqp', 'http'])('a taken %s port is named, with the flag that changes it', async (what) => {
  const other = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void other.close());
  await once(other, 'listening');
  const { port } = other.address();
  const line = await refusalOf({ data: await temporaryDirectory(), args: [`--${what}-port`, `${port}`] });
  expect(line).toMatch(new RegExp(`127.0.0.1:${port}: the port is already in use.*--${what}-port`));
});

test('a second process on a directory is refused, and the first is unharmed', async () => {
  const first = await startTarry();
  const publish = async (from) => {
    const make = (index) => message(1, 'q', numbered(from + index));
    await publishConfirmed(await openPublisher(first.amqpPort), make, { count: 100 });
  };
  await publish(0);
  expect(await refusalOf({ data: first.data })).toContain(`${first.data} is in use by another process`);
  await publish(100);
  await first.kill();
  expect(await drainNumbers((await startTarry({ data: first.data })).amqpPort)).toEqual(upTo(200));
});

test('a data path that is a file is refused and left alone', async () => {
  const data = join(await temporaryDirectory(), 'notes');
  await writeFile(data, 'mine');
  const line = await refusalOf({ data });
  expect(line).toContain(data);
  expect(line).toContain('not a directory');
  expect(await readFile(data, 'utf8')).toBe('mine');
});

test('a directory of a newer format is refused and left alone', async () => {
  const data = await temporaryDirectory();
  await writeFile(join(data, 'tarry.json'), '{"format":999}');
  expect(await refusalOf({ data })).toMatch(/has format 999.*upgrade Tarry/);
  expect(await readdir(data)).toEqual(['tarry.json']);
  expect(await readFile(join(data, 'tarry.json'), 'utf8')).toBe('{"format":999}');
});
