import { describe, expect, test } from 'vitest';
import { HOLD_DEFAULTS } from '../../../src/core/message/hold.ts';
import { MINUTE, SECOND } from '../../support/broker.ts';
import { eventually, privateJvm } from '../../support/rocketmq.ts';
import { bodiesOf, EMBEDDED, start } from './kit.ts';

const heldIn = (tarry) => async () => (await tarry.stats()).held;

describe.each(EMBEDDED)('$library', (choice) => {
  test('only what is committed is released, at once or when it is checked back', async () => {
    const { broker, tarry, producer, consumer, released } = await start(choice);
    const shop = await producer({ check: ({ keys }) => keys });
    const ids = {};
    for (const outcome of ['commit', 'rollback']) {
      ids[outcome] = await shop.sendInTransaction({ body: `late ${outcome}`, keys: outcome }, 'unknown');
    }
    const rollback = shop.sendInTransaction('rollback', 'rollback');
    // Alibaba's client reports a rollback by throwing.
    await (choice.library === 'ons' ? expect(rollback).rejects.toThrow(/rollback/) : rollback);
    await shop.sendInTransaction('commit', 'commit');

    const billing = await consumer();
    await billing.receive(1);
    await eventually(heldIn(tarry)).toBe(2);
    expect(shop.checked).toEqual([]);
    await broker.advance(HOLD_DEFAULTS.checkAfterMs);
    await eventually(heldIn(tarry)).toBe(0);

    expect(shop.checked.map(({ id, topic }) => [id, topic]).sort()).toEqual(
      Object.values(ids)
        .map((id) => [id, 'orders'])
        .sort(),
    );
    expect(bodiesOf(await released())).toEqual(['commit', 'late commit']);
    expect(await billing.receive(2)).toMatchObject([{ body: 'commit' }, { body: 'late commit', id: ids.commit }]);
  });
});

test.each([
  { library: 'apache-4', store: 'embedded' },
  { library: 'apache-5', store: 'embedded' },
  { library: 'ons', store: 'PostgreSQL' },
])(
  '$library, $store: a producer that dies before commit is checked back through another of its group',
  async (choice) => {
    const [doomed, { broker, jvm, tarry, released }] = await Promise.all([privateJvm(choice.library), start(choice)]);
    const check = () => 'commit';
    const id = await (await doomed.producer(broker.server, { check })).sendInTransaction('paid', 'unknown');
    await doomed.kill();
    await eventually(() => tarry.connections()).toEqual([]);

    // A client tells only those brokers of its groups that it has had a reason to contact.
    const join = async (group) => {
      const producer = await jvm.producer(broker.peer ?? broker.server, { check, group, topic: 'other' });
      await producer.sendInTransaction('hello', 'commit');
      return producer;
    };
    const [colleague, stranger] = await Promise.all([join('shop'), join('library')]);
    await eventually(heldIn(tarry)).toBe(1);
    await broker.advance(HOLD_DEFAULTS.checkAfterMs);

    await eventually(heldIn(tarry)).toBe(0);
    expect(colleague.checked).toMatchObject([{ id, topic: 'orders', body: 'paid' }]);
    expect(stranger.checked).toEqual([]);
    expect(await released()).toMatchObject([{ messageId: id, body: 'paid' }]);
  },
);

test('a producer that never knows is asked up to the limit, and the message is parked', async () => {
  const { broker, tarry, producer, released } = await start({ library: 'apache-4' });
  const shop = await producer({ check: () => 'unknown' });
  await shop.sendInTransaction({ body: 'doubtful', properties: { CHECK_IMMUNITY_TIME_IN_SECONDS: '60' } }, 'unknown');

  await broker.advance(MINUTE - 1);
  expect(shop.checked).toEqual([]);
  for (let checks = 1; checks <= HOLD_DEFAULTS.checksMax; checks++) {
    await broker.advance(checks === 1 ? 1 : HOLD_DEFAULTS.checkEveryMs);
    await eventually(() => shop.checked).toHaveLength(checks);
  }
  await broker.advance(HOLD_DEFAULTS.checkEveryMs);

  expect(await tarry.stats()).toMatchObject({ held: 0, parked: 1 });
  expect(await released()).toEqual([]);
});

test('a committed message still waits for its deliver time', async () => {
  const { broker, tarry, producer, released } = await start({ library: 'ons' });
  const shop = await producer({ check: () => 'unknown' });
  const settings = { startDeliverTime: broker.clock.now() + 3 * SECOND };

  await shop.sendInTransaction({ body: 'later', settings }, 'commit');

  await eventually(() => tarry.stats()).toMatchObject({ held: 0, scheduled: 1 });
  await broker.advance(3 * SECOND);
  expect(bodiesOf(await released())).toEqual(['later']);
});
