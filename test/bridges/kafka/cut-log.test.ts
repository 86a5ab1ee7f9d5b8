import { once } from 'node:events';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Deposed, Partition } from '../../../src/bridges/kafka/partition.ts';
import { Source } from '../../../src/bridges/source.ts';
import { deferred } from '../../../src/core/deferred.ts';
import { start as startClient } from '../../control/setup.ts';
import { MINUTE } from '../../support/broker.ts';
import { partsOf } from '../support.ts';

/** Two nodes' views of one partition. The first has read up to offset 10, in epoch 5. */
async function start() {
  const { broker } = await startClient();
  const running = deferred();
  const run = (context) => {
    running.resolve(context);
    return once(context.signal, 'abort');
  };
  const source = new Source({ kind: 'test', name: 'in', vhost: '/', to: 'q', plan: { run } }, partsOf(broker));
  onTestFinished(() => source.stop());
  const advise = vi.fn();
  const context = { ...(await running.promise), advise };
  const [reader, other] = [0, 1].map(() => new Partition(context, { name: 'delays', id: 'id' }, 0));
  const readUpTo = (end) => {
    const batch = { firstOffset: BigInt(end - 1), lastOffsetDelta: 0, partitionLeaderEpoch: 5, records: [] };
    return reader.take({ records: [batch], abortedTransactions: [], highWatermark: BigInt(end) });
  };
  await reader.startAt(0);
  await readUpTo(10);
  await other.recall();
  const now = vi.spyOn(performance, 'now').mockReturnValue(0);
  onTestFinished(() => now.mockRestore());
  const recoverAt = (ms, epoch) => {
    now.mockReturnValue(ms);
    return other.recover({ start: 0, end: 4, epoch });
  };
  return { advise, readUpTo, recoverAt, stored: () => context.position('id/0') };
}

it('never goes back on the word of a leader that is older than what any node has read', async () => {
  const { advise, recoverAt, stored } = await start();
  for (const ms of [0, 2 * MINUTE, 60 * MINUTE]) await expect(recoverAt(ms, 4)).rejects.toThrow(Deposed);
  expect(await stored()).toBe(10);
  expect(advise).not.toHaveBeenCalled();
});

it.each([5, 6, -1])('goes back when a leader in epoch %i has said for a minute that the log is cut', async (epoch) => {
  const { advise, recoverAt, stored } = await start();
  for (const ms of [0, MINUTE - 1]) await expect(recoverAt(ms, epoch)).rejects.toThrow('log ends before that');
  await recoverAt(MINUTE, epoch);
  expect(await stored()).toBe(4);
  expect(advise).toHaveBeenCalledExactlyOnceWith(expect.objectContaining({ code: 'records-missed' }));
});

it('starts that minute again when another node has read further', async () => {
  const { readUpTo, recoverAt, stored } = await start();
  await expect(recoverAt(0, -1)).rejects.toThrow('log ends before that');
  await readUpTo(20);
  await recoverAt(MINUTE, -1);
  await expect(recoverAt(MINUTE, -1)).rejects.toThrow('log ends before that');
  expect(await stored()).toBe(20);
});
