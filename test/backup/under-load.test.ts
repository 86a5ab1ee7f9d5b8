import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connect } from '../../src/client/index.ts';
import { field, Table } from '../../src/core/message/table.ts';
import { startCli } from '../cli/run.ts';
import { drainNumbers, numbered, openPublisher, publishConfirmed, upTo } from '../process/traffic.ts';
import { startTarry, temporaryDirectory } from '../support/process.ts';
import { message } from '../support/raw-client.ts';

test('a backup under load restores all that was confirmed before it began, with no gap and nothing twice', async () => {
  const folder = await temporaryDirectory();
  const [file, data] = [join(folder, 'b.tarry'), join(folder, 'data')];
  const tarry = await startTarry();
  const url = `http://127.0.0.1:${tarry.httpPort}`;
  // Every second one passes through a lane, so the backup meets messages that are on the move.
  const delayed = { properties: { headers: Table.of({ 'x-deliver-in': field.integer(20) }) } };
  const make = (index) => message(1, 'q', numbered(index, 1024), index % 2 ? delayed : {});
  let before;
  let backup;
  let confirmedAtEnd;
  const load = {
    count: 200_000,
    window: 100,
    onConfirmed(confirmed) {
      if (confirmed < 3000) return;
      before ??= confirmed;
      confirmedAtEnd = confirmed;
      backup ??= startCli(['backup', file, '--url', url]).ended.finally(() => tarry.kill());
    },
  };
  await publishConfirmed(await openPublisher(tarry.amqpPort), make, load);
  expect(await backup).toMatchObject({ code: 0, stderr: '' });

  const { counts } = JSON.parse((await startCli(['restore', file, '--data', data, '--json']).ended).stdout);
  const held = counts.scheduled + counts.ready;
  expect(held).toBeGreaterThanOrEqual(before);
  expect(confirmedAtEnd, 'confirms went on during the backup').toBeGreaterThan(held);
  const { amqpPort, httpPort } = await startTarry({ data });
  const client = connect(`http://guest:guest@127.0.0.1:${httpPort}`);
  await expect.poll(() => client.stats(), { timeout: 20_000 }).toMatchObject({ ready: held });
  const numbers = await drainNumbers(amqpPort);
  expect(numbers.sort((a, b) => a - b)).toEqual(upTo(held));
});
