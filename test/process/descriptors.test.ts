import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { startTarry } from '../support/process.ts';
import { message } from '../support/raw-client.ts';
import { drainNumbers, numbered, openPublisher, publishConfirmed, upTo } from './traffic.ts';

const LIMIT = 128;

test.runIf(process.platform === 'linux')('connections cannot take the descriptors that the store needs', async () => {
  const tarry = await startTarry({ wrap: ['sh', '-c', `ulimit -n ${LIMIT} && exec "$@"`, 'sh'] });
  const publisher = await openPublisher(tarry.amqpPort);
  const crowd = upTo(LIMIT).map((index) => connect(index % 2 ? tarry.amqpPort : tarry.httpPort, '127.0.0.1'));
  const leave = () => crowd.map((socket) => socket.destroy());
  onTestFinished(() => void leave());
  await Promise.race(crowd.map((socket) => once(socket.resume(), 'close')));

  // The first body needs a new file.
  const published = await publishConfirmed(publisher, (index) => message(1, 'q', numbered(index)), { count: 10 });
  expect(published).toEqual({ confirmed: 10 });
  const warnings = () => tarry.logs.filter(({ msg }) => msg?.includes('ulimit -n'));
  await expect.poll(warnings, { timeout: 15_000 }).toMatchObject([{ openFilesMax: LIMIT }]);

  leave();
  await expect.poll(() => drainNumbers(tarry.amqpPort), { timeout: 15_000, interval: 200 }).toEqual(upTo(10));
});
