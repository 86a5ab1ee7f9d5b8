import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rm, statfs, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { refusalOf } from '../process/refusal.ts';
import { drainNumbers, numbered, openPublisher, publishConfirmed, upTo } from '../process/traffic.ts';
import { startTarry, temporaryDirectory } from '../support/process.ts';
import { message, method, RawClient } from '../support/raw-client.ts';

const MIB = 1 << 20;

/** A tmpfs in a mount namespace of its own, so that it needs no root and cannot outlive the test. */
async function smallDisk() {
  const directory = await temporaryDirectory();
  const script = 'mount -t tmpfs -o size=64m tmpfs "$0" && echo mounted && exec cat';
  const holder = spawn('unshare', ['--map-root-user', '--mount', 'sh', '-c', script, directory]);
  onTestFinished(() => void holder.stdin.destroy());
  const [said] = await Promise.race([once(holder.stdout, 'data'), once(holder.stderr, 'data')]);
  expect(`${said}`, 'this test needs user namespaces').toBe('mounted\n');

  const root = `/proc/${holder.pid}/root${directory}`;
  const filler = join(root, 'filler');
  return {
    data: join(root, 'data'),
    async fill({ leaveBytes }) {
      const { bavail, bsize } = await statfs(root);
      await writeFile(filler, Buffer.alloc(bavail * bsize - leaveBytes));
    },
    free: () => rm(filler),
  };
}

async function expectFailure(tarry, last, cause) {
  expect(last).toMatchObject({ name: 'connection.close', replyCode: 541, replyText: expect.stringMatching(cause) });
  expect(await tarry.exited).toEqual({ code: 1, signal: null });
  expect(tarry.logs.find(({ msg }) => msg === 'the broker failed')?.err.message).toMatch(cause);
}

async function expectKept(data, confirmed) {
  const numbers = await drainNumbers((await startTarry({ data })).amqpPort);
  expect(numbers).toEqual(upTo(Math.max(confirmed, numbers.length)));
}

const limitFiles = ['sh', '-c', 'ulimit -f 1024 && exec "$@"', 'sh'];

test.for([
  ['the body log', 4096, /EFBIG/],
  ['the index', 8, /index.*File too large/],
])('a failed write to %s stops the broker, and loses nothing confirmed', async ([, bytes, cause]) => {
  const tarry = await startTarry({ wrap: limitFiles });
  const publisher = await openPublisher(tarry.amqpPort);
  const bystander = await RawClient.open(tarry.amqpPort);
  const make = (index) => message(1, 'q', numbered(index, bytes));
  const { confirmed, last } = await publishConfirmed(publisher, make, { count: 100_000, window: 50 });
  expect(confirmed).toBeGreaterThan(0);
  await bystander.expect('connection.close', { replyCode: 541 });
  await expectFailure(tarry, last, cause);
  await expectKept(tarry.data, confirmed);
});

test.for([
  ['tx.commit', [method(1, 'tx.select')], method(1, 'tx.commit')],
  ['channel.close', [], method(1, 'channel.close')],
  ['connection.close', [], method(0, 'connection.close')],
])('a publisher that relies on %s hears of a failed write', async ([name, before, after]) => {
  const tarry = await startTarry({ wrap: limitFiles });
  const client = await RawClient.open(tarry.amqpPort);
  await client.call(1, 'queue.declare', { queue: 'q', durable: true });
  client.write(...before, message(1, 'q', Buffer.alloc(2 * MIB)), after);
  if (name === 'tx.commit') await client.expect('tx.select-ok');
  await expectFailure(tarry, await client.next(), /EFBIG/);
});

test('a disk that runs low blocks publishers until there is room', async () => {
  const disk = await smallDisk();
  const tarry = await startTarry({ data: disk.data });
  const readyz = async () => (await fetch(`http://127.0.0.1:${tarry.httpPort}/readyz`)).status;
  const publisher = await openPublisher(tarry.amqpPort);
  await disk.fill({ leaveBytes: 8 * MIB });
  const make = (index) => message(1, 'q', numbered(index, 4096));
  const { confirmed, last } = await publishConfirmed(publisher, make, { count: 4000, window: 1 });
  expect(last).toMatchObject({ name: 'connection.blocked' });
  expect(await readyz()).toBe(503);

  await disk.free();
  await publisher.expect('connection.unblocked');
  await publisher.expect('basic.ack', { deliveryTag: confirmed + 1 });
  expect(await readyz()).toBe(200);
  await tarry.kill();
  expect(tarry.logs.map(({ msg }) => msg)).toContainEqual(expect.stringContaining('the disk is nearly full'));
  await expectKept(disk.data, confirmed + 1);
});

test('a message that the disk has no room for stops the broker, and loses nothing confirmed', async () => {
  const disk = await smallDisk();
  const tarry = await startTarry({ data: disk.data });
  await disk.fill({ leaveBytes: 12 * MIB });
  const make = (index) => message(1, 'q', numbered(index, index < 20 ? 4096 : 16 * MIB));
  const { confirmed, last } = await publishConfirmed(await openPublisher(tarry.amqpPort), make, {
    count: 21,
    window: 1,
  });
  expect(confirmed).toBe(20);
  await expectFailure(tarry, last, /no space left/i);

  expect(await refusalOf({ data: disk.data })).toMatch(/no space left/i);
  await disk.free();
  await expectKept(disk.data, confirmed);
});
