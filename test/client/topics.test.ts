import { describe, expect, it, vi } from 'vitest';
import { DAY, HOUR, MINUTE, START } from '../support/broker.ts';
import { behindProxy, collect, loseAnswer, OPEN, until } from './support.ts';

const BILLING = { topic: 'orders', group: 'billing' };
const bodiesOf = (messages) => messages.map(({ body }) => body);
const iso = (afterStartMs) => new Date(START + afterStartMs).toISOString();

describe.each(Object.keys(OPEN))('%s', (kind) => {
  it('gives each consumer group the messages of its tags, also if it comes late', async () => {
    const { tarry, advance } = await OPEN[kind]();
    const { groups } = tarry.topics;
    await tarry.scheduleBatch(['paid', 'sent', undefined].map((tag) => ({ topic: 'orders', tag, body: `${tag}` })));
    await advance(0);
    expect(await groups.put('orders', 'a/b', { tags: ['paid'] })).toEqual({
      name: 'a/b',
      queue: 'orders@a/b',
      created: true,
    });
    await groups.put('orders', 'fresh', { from: 'now' });
    await tarry.schedule({ topic: 'orders', tag: 'paid', key: 'k', delay: '1h', body: 'later' });
    expect(await collect(tarry.list({ topic: 'orders' }))).toMatchObject([{ key: 'k', topic: 'orders', tag: 'paid' }]);
    await advance(HOUR);

    expect(await tarry.topics.list()).toMatchObject([
      { name: 'orders', type: 'any', retention: 3 * DAY, retained: 4, groups: [{ backlog: 2 }, { backlog: 1 }] },
    ]);
    expect(await tarry.queues.peek('orders@fresh')).toMatchObject([{ topic: 'orders', tag: 'paid' }]);
    expect(bodiesOf(await tarry.receive({ topic: 'orders', group: 'a/b' }, { max: 9 }))).toEqual(['paid', 'later']);
    const messages = await tarry.receive(BILLING, { max: 9, wait: '20s' });
    expect(messages.map(({ topic, tag }) => [topic, tag])).toEqual(
      ['paid', 'sent', undefined, 'paid'].map((tag) => ['orders', tag]),
    );
    await tarry.ack(BILLING, messages[0]);
    await tarry.nack(BILLING, messages[1]);
    await tarry.nack(BILLING, messages[2], { deadLetter: true });
    expect(await tarry.extend(BILLING, messages)).toMatchObject({ count: 1 });
    await advance(0);
    expect(await groups.get('orders', 'billing')).toMatchObject({ backlog: 2, leased: 1, retrying: 1, dead: 1 });

    await groups.delete('orders', 'billing');
    expect((await groups.list('orders')).map(({ name }) => name)).toEqual(['a/b', 'fresh']);
    await tarry.topics.delete('orders');
    await expect(tarry.topics.get('orders')).rejects.toMatchObject({ code: 'not-found' });
  });

  it("leaves a worker's retries to the consumer group, however that is named", async () => {
    const { tarry } = await OPEN[kind]();
    await tarry.schedule({ topic: 'orders', body: 'x' });
    await tarry.topics.groups.put('orders', 'audit');
    for (const source of [BILLING, 'orders@audit'])
      tarry.work(source, () => Promise.reject(new Error('no')), { onError() {} });
    // Level 3, and not the worker's own second.
    await until(async () => {
      const retries = await collect(tarry.list());
      expect(retries.filter(({ attempt }) => attempt === 2).map(({ dueAt }) => dueAt)).toEqual([
        iso(10_000),
        iso(10_000),
      ]);
    });
  });

  it('holds a message until it is committed, and keeps its delay', async () => {
    const { tarry, advance } = await OPEN[kind]();
    const { id } = await tarry.schedule({ queue: 'q', body: 'yes', delay: '1m', hold: { producerGroup: 'shop' } });
    await tarry.schedule({ queue: 'q', key: 'no', body: 'no', hold: {} });
    expect(await tarry.get({ id })).toMatchObject({
      state: 'held',
      hold: { producerGroup: 'shop', checks: 0, checksMax: 15, checkEvery: MINUTE, checkAt: iso(6000) },
    });
    expect(await tarry.stats()).toMatchObject({ held: 2, scheduled: 0 });
    expect(await tarry.count({ state: 'held' })).toBe(2);

    expect(await tarry.commit({ id })).toEqual({ id, outcome: 'committed', dueAt: iso(MINUTE), repeated: false });
    expect(await tarry.commit({ id })).toMatchObject({ repeated: true });
    await expect(tarry.rollback({ id })).rejects.toMatchObject({ code: 'conflict' });
    expect(await tarry.rollback({ key: 'no' })).toMatchObject({ outcome: 'rolled-back' });
    await expect(tarry.commit({ key: 'no' })).rejects.toMatchObject({ code: 'not-pending' });
    await advance(MINUTE - 1);
    expect(await tarry.receive('q')).toEqual([]);
    await advance(1);
    expect(bodiesOf(await tarry.receive('q', { max: 9 }))).toEqual(['yes']);
  });

  it("answers its producer group's check-backs, and takes a failure for not knowing", async () => {
    const { tarry, advance } = await OPEN[kind]();
    const hold = { producerGroup: 'shop' };
    await tarry.scheduleBatch(
      ['commit', 'rollback', 'unknown', 'typo', 'throw'].map((body) => ({ queue: 'q', body, hold })),
    );
    await tarry.schedule({ queue: 'q', body: 'theirs', hold: { producerGroup: 'other' } });
    const onError = vi.fn();
    const checker = vi.fn(({ body }) => (body === 'throw' ? Promise.reject(new Error('no database')) : body));
    const worker = tarry.answerCheckBacks(hold, checker, { concurrency: 2, onError });
    await advance(6000);
    await until(() => expect(checker).toHaveBeenCalledTimes(5));
    expect(await worker.stop()).toEqual({ unfinished: 0 });

    expect(onError.mock.calls.map(([error, { body }]) => `${body}: ${error.message}`).sort()).toEqual([
      'throw: no database',
      "typo: checker must return 'commit', 'rollback' or 'unknown'",
    ]);
    expect(bodiesOf(await collect(tarry.list({ state: 'held' })))).toEqual(['unknown', 'typo', 'throw', 'theirs']);
    expect(bodiesOf(await tarry.receive('q', { max: 9, wait: '20s' }))).toEqual(['commit']);
    expect(await tarry.checkBacks({ producerGroup: 'other' })).toMatchObject([{ body: 'theirs', hold: { checks: 1 } }]);

    const waiting = expect(tarry.checkBacks({ wait: '60s' })).rejects.toMatchObject({ code: 'closed' });
    await tarry.close();
    await waiting;
  });
});

it('repeats a commit by id whose answer was lost, and not one by key', async () => {
  const { tarry, faults } = await behindProxy();
  const [{ id }] = await tarry.scheduleBatch(['a', 'b'].map((key) => ({ queue: 'q', key, hold: {} })));
  faults.push(loseAnswer);
  expect(await tarry.commit({ id })).toMatchObject({ outcome: 'committed', repeated: true });
  faults.push(loseAnswer);
  await expect(tarry.commit({ key: 'b' })).rejects.toMatchObject({ outcomeUnknown: true });
});
