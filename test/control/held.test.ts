import { expect, test } from 'vitest';
import { Unavailable } from '../../src/core/errors.ts';
import { idFromNumbers, idToNumbers } from '../../src/core/message/id.ts';
import { DAY, HOUR, MINUTE, SECOND, START } from '../support/broker.ts';
import { range } from '../support/client.ts';
import { contentFor, listAll, outcomeOf, start, timed } from './setup.ts';

const SHOP = { producerGroup: 'shop', max: 100 };
const half = (body, { key, mode, when, queue = 'q', ...hold } = {}) => ({
  content: contentFor(queue, body, { 'x-schedule-key': key, 'x-schedule-mode': mode }),
  when,
  hold: { producerGroup: 'shop', ...hold },
});
const bodiesOf = (messages) => messages.map(({ content }) => String(content.body));
const never = () => new AbortController().signal;

/** `other` is on the second node, if there is one. */
async function begin(...messages) {
  const client = await start();
  const { broker, control } = client;
  await client.queue('q');
  const targets = messages.length > 0 ? (await control.schedule(messages)).map(({ id }) => ({ id })) : [];
  return { client, broker, control, other: broker.session('/', broker.peer).control, targets };
}

test('a held message goes nowhere until it is committed, and keeps its id', async () => {
  const { client, control, other, targets } = await begin(half('kept'), half('undone'), half('open'));
  await client.advance(MINUTE);
  expect((await other.overview()).totals).toEqual({ scheduled: 0, held: 3, ready: 0, leased: 0, parked: 0 });
  expect(await other.resolve(targets[0], 'commit')).toEqual({ ...targets[0], dueAt: START + MINUTE, repeated: false });
  await other.resolve(targets[1], 'rollback');
  await client.settle();
  expect(await control.receive('q', { max: 9, leaseMs: HOUR })).toMatchObject([targets[0]]);
  expect(bodiesOf(await listAll(control, { state: 'held' }))).toEqual(['open']);
  expect([await control.count({}), await control.count({ state: 'scheduled' })]).toEqual([1, 0]);
});

test('a delay counts from the send, and a reschedule commits nothing', async () => {
  const when = { delayMs: HOUR };
  const quiet = { checkAfterMs: DAY };
  const { client, control, targets } = await begin(half('early', { when }), half('late', { when, ...quiet }));
  await client.advance(SECOND);
  expect(await control.resolve(targets[0], 'commit')).toMatchObject({ dueAt: START + HOUR });
  expect(await control.reschedule(targets[1], { delayMs: 0 })).toMatchObject({ hold: { checkAt: START + DAY } });
  await client.advance(HOUR - SECOND - 1);
  expect(await client.drain('q')).toEqual([]);
  await client.advance(1);
  expect(await client.drain('q')).toEqual(['early']);
  await control.resolve(targets[1], 'commit');
  expect(await client.drain('q')).toEqual(['late']);
});

test('the first of a commit and a rollback stands, and may be repeated for an hour, also after a restart', async () => {
  const { client, control, other, targets } = await begin(...range(40).map((body) => half(body)));
  const race = (target, n) => {
    const asks = [() => control.resolve(target, 'commit'), () => other.resolve(target, 'rollback')];
    const started =
      n % 2
        ? asks.map((ask) => ask())
        : asks
            .toReversed()
            .map((ask) => ask())
            .reverse();
    return Promise.all(started.map(outcomeOf));
  };
  const outcomes = await Promise.all(targets.map(race));
  for (const pair of outcomes) expect(pair.toSorted()).toEqual(['conflict', 'ok']);
  const committed = range(40).filter((n) => outcomes[n][0] === 'ok');

  await client.restart();
  const again = (n) => client.control.resolve(targets[n], outcomes[n][0] === 'ok' ? 'commit' : 'rollback');
  expect(await Promise.all([0, 1].map(again))).toMatchObject([{ repeated: true }, { repeated: true }]);
  expect((await client.drain('q')).toSorted()).toEqual(committed.toSorted());
  await client.advance(HOUR);
  expect(await outcomeOf(again(0))).toBe('not-pending');
});

test('what is not held can be neither committed nor rolled back', async () => {
  const { control, targets } = await begin(timed('q', 'plain', HOUR), half('cancelled'));
  await control.cancel(targets[1]);
  for (const target of [...targets, { key: 'plain' }, { id: 'no id' }])
    for (const how of ['commit', 'rollback']) expect(await outcomeOf(control.resolve(target, how))).toBe('not-pending');
  expect(bodiesOf(await listAll(control))).toEqual(['plain']);
});

test('a check-back wakes one member of the producer group, on any node, and comes again until it is answered', async () => {
  const { client, control, other, targets } = await begin(half('a'), half('b', { producerGroup: 'bank' }));
  const giveUp = new AbortController();
  const waiting = [control, other].map((member) => member.checkBacks({ ...SHOP, until: giveUp.signal }));
  await client.advance(6 * SECOND - 1);
  expect(await control.checkBacks(SHOP)).toEqual([]);
  await client.advance(1);
  expect(await Promise.race(waiting)).toMatchObject([{ ...targets[0], hold: { checks: 1, checkAt: START + 66_000 } }]);
  await client.advance(MINUTE);
  expect((await Promise.all(waiting)).map(([{ hold }]) => hold.checks).sort()).toEqual([1, 2]);

  expect(await outcomeOf(other.resolve(targets[0], 'commit', { checks: 1 }))).toBe('not-pending');
  await other.resolve(targets[0], 'commit', { checks: 2 });
  const idle = other.checkBacks({ ...SHOP, until: giveUp.signal });
  await client.advance(MINUTE);
  giveUp.abort();
  expect([await idle, await control.checkBacks({ max: 9 }), await client.drain('q')]).toEqual([[], [], ['a']]);
  expect(bodiesOf(await other.checkBacks({ producerGroup: 'bank', max: 9 }))).toEqual(['b']);
});

test('downtime counts as one check-back, and an offer outlasts a restart', async () => {
  const { client, control } = await begin(half('a'));
  const waiting = control.checkBacks({ ...SHOP, until: never() }).catch((error) => error);
  await client.restart({ downMs: DAY });
  expect(await waiting).toBeInstanceOf(Unavailable);
  await client.restart();
  expect(await client.control.checkBacks(SHOP)).toMatchObject([{ hold: { checks: 1 } }]);
});

test('after its last check-back it is parked, where a replay commits it and its producer may still answer', async () => {
  const { client, control, targets } = await begin(...range(3).map((key) => half(key, { key, checksMax: 2 })));
  for (const ms of [6 * SECOND, MINUTE, MINUTE - 1]) await client.advance(ms);
  expect(await control.count({ state: 'held' })).toBe(3);
  await client.advance(1);
  const detail = expect.stringMatching(/producer group 'shop'.*check-backs: 2/);
  expect(await listAll(control, { reason: 'unresolved' })).toMatchObject(targets.map(({ id }) => ({ id, detail })));
  expect(await control.checkBacks(SHOP)).toEqual([]);
  await control.reschedule({ key: '0' }, { delayMs: 0 });
  await control.resolve(targets[1], 'commit');
  await control.resolve({ key: '2' }, 'rollback');
  expect([await client.drain('q'), await control.count({})]).toEqual([['0', '1'], 0]);
});

test('an answer in the very step of a check-back, or of the parking, wins', async () => {
  const { client, broker, control, targets } = await begin(half('a'), half('b', { checksMax: 0 }));
  await client.settle();
  const answers = targets.map((target) => control.resolve(target, 'commit'));
  broker.clock.advance(6 * SECOND);
  await Promise.all(answers);
  expect([await client.drain('q'), await control.count({}), await control.checkBacks(SHOP)]).toEqual([
    ['a', 'b'],
    0,
    [],
  ]);
});

test('a check-back is taken, made again and answered while all three are under way', async () => {
  const messages = range(60).map((body) => half(body, { key: body, checkAfterMs: 0, checkEveryMs: SECOND }));
  const { client, broker, control, other, targets } = await begin(...messages);
  await client.settle();
  for (let from = 0; from < 60; from += 6) {
    const taking = [control, other].map((member) => member.checkBacks(SHOP));
    broker.clock.advance(SECOND);
    await new Promise(setImmediate);
    await Promise.all([...taking, ...targets.slice(from, from + 6).map((target) => control.resolve(target, 'commit'))]);
  }
  expect(await client.drain('q')).toEqual(range(60));
  expect([await control.count({}), await control.count({ keyPrefix: '' })]).toEqual([0, 0]);
});

test('a held message takes a key from another transaction, but not from a message that a rollback could not bring back', async () => {
  const { client, control } = await begin(timed('q', 'taken', HOUR), half('first', { key: 'k' }));
  await expect(control.schedule([half('x', { key: 'taken' })])).rejects.toMatchObject({ code: 'conflict', index: 0 });
  const together = [timed('q', 'both', HOUR), half('x', { key: 'both' })];
  await expect(control.schedule(together)).rejects.toMatchObject({ code: 'conflict', index: 1 });
  const sent = await control.schedule([half('x', { key: 'taken', mode: 'keep' }), half('second', { key: 'k' })]);
  expect(sent.map(({ outcome }) => outcome)).toEqual(['kept', 'replaced']);
  await Promise.all([control.schedule([half('third', { key: 'new' })]), control.resolve({ key: 'new' }, 'commit')]);
  await control.resolve({ key: 'k' }, 'commit');
  expect(await client.drain('q')).toEqual(['third', 'second']);
});

test('answering takes write, and the check-backs of other senders take read as well', async () => {
  const { client, broker, targets } = await begin(half('of guest'));
  const controlOf = async (user, permission) => {
    await broker.addUser(user, { '/': permission });
    const node = (broker.peer ?? broker.server).broker;
    return node.openSession(await node.logIn({ user, password: user }, { address: '::1' }), '/').control;
  };
  const writer = await controlOf('writer', { write: '^q$' });
  const reader = await controlOf('reader', { read: '^q$', write: '^other$' });
  const both = await controlOf('both', '^q$');
  await writer.schedule([half('of writer')]);
  await client.advance(6 * SECOND);
  expect(await outcomeOf(reader.checkBacks({ ...SHOP, lane: { kind: 'queue', name: 'q' } }))).toBe('access-refused');
  const seen = [];
  for (const asker of [reader, client.broker.session().control]) {
    seen.push(await asker.checkBacks({ ...SHOP, lane: { kind: 'queue', name: 'other' } }));
  }
  for (const asker of [reader, writer, both]) seen.push(await asker.checkBacks({ ...SHOP, max: 1 }));
  expect(seen.map(bodiesOf)).toEqual([[], [], [], ['of writer'], ['of guest']]);
  expect(await outcomeOf(reader.resolve(targets[0], 'commit'))).toBe('access-refused');
  await writer.resolve(targets[0], 'commit');
  await client.settle();
  expect(await outcomeOf(reader.resolve(targets[0], 'commit'))).toBe('not-pending');
});

test('an export is restored as held, and a job cancels held messages', async () => {
  const { client, control, targets } = await begin(half('a', { key: 'k', when: { delayMs: HOUR } }));
  await client.advance(6 * SECOND);
  const [exported] = await listAll(control);
  const { content, ...restore } = exported;
  await control.resolve(targets[0], 'rollback');
  await control.schedule([{ content, restore: JSON.parse(JSON.stringify(restore)) }]);
  expect(await control.inspect(targets[0])).toMatchObject(restore);
  expect(await control.resolve(targets[0], 'commit')).toMatchObject({ dueAt: START + HOUR, repeated: false });

  await control.schedule([half('b')]);
  await control.startJob({ action: 'cancel', filter: { state: 'held' } });
  await expect.poll(async () => bodiesOf(await listAll(control))).toEqual(['a']);
});

test('held messages count against the limit of pending ones, and have a history', async () => {
  const { client, broker, control } = await begin();
  const { admin, history } = broker.session();
  await admin.setLimits({ pending: 1 });
  await admin.setTracing({ on: true, retentionMs: HOUR });
  await control.schedule([half('a', { key: 'k' })]);
  expect(await outcomeOf(control.schedule([half('b')]))).toBe('limit-exceeded');
  await client.advance(6 * SECOND);
  await control.resolve({ key: 'k' }, 'commit');
  await client.settle();
  expect((await history.trace('k')).messages[0].events).toMatchObject([
    { type: 'held', by: 'guest' },
    { type: 'checked', attempt: 1 },
    { type: 'committed', by: 'guest' },
    { type: 'released', lateMs: 0 },
  ]);
});

test('terms that are out of bounds are refused, and the batch with them', async () => {
  const { control } = await begin();
  const bad = [{ producerGroup: '' }, { producerGroup: 'x'.repeat(256) }, { checkAfterMs: -1 }, { checkEveryMs: 999 }];
  for (const terms of [...bad, { checksMax: 1.5 }, { checksMax: 100_001 }])
    expect(await outcomeOf(control.schedule([half('good'), half('bad', terms)]))).toBe('invalid-argument');
  expect(await control.count({})).toBe(0);
});

test('an id fits in two numbers of 63 bits', () => {
  const widest = [2 ** 32, 2 ** 46, 2 ** 48].map((n) => (n - 1).toString(36)).join('-');
  expect(idToNumbers(widest)).toEqual([2n ** 63n - 1n, 2n ** 63n - 1n]);
  for (const id of [widest, '0-0-1', '1abcdef-o5xk2m00-9zk1m2n3']) expect(idFromNumbers(...idToNumbers(id))).toBe(id);
});
