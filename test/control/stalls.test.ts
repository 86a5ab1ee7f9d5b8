/* Work is counted in steps and turns, never timed. Without its bound, each of these would hold the broker for long. */
import { expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../src/client/index.ts';
import { Forwarding } from '../../src/core/engine/forwarding.ts';
import { Properties } from '../../src/core/message/properties.ts';
import { field, Table } from '../../src/core/message/table.ts';
import { indexOf } from '../../src/core/topology/policy-index.ts';
import { httpUrl } from '../cli/run.ts';
import { MINUTE } from '../support/broker.ts';
import { call, range } from '../support/client.ts';
import { startAdmin } from './admin-setup.ts';
import { contentFor } from './setup.ts';

const KEY = Array(128).fill('a').join('.');
const keys = (count) => ({ CC: Array(count).fill(KEY) });
const long = (n) => String(n).padStart(249, 'a');
const limit = (text) => ({ code: 'limit-exceeded', message: expect.stringMatching(text) });
const mostOfOne = (all) => Math.max(...all.map((one) => all.filter((other) => other === one).length));

function spy(object, name) {
  const spied = vi.spyOn(object, name);
  onTestFinished(() => spied.mockRestore());
  return spied;
}

/** A key takes some 13,000 steps there. */
async function startMaze() {
  const client = await startAdmin();
  await client.bind('q', 'amq.topic', `${'#.*.'.repeat(63)}#`);
  const message = (count, more) => ({
    exchange: 'amq.topic',
    routingKey: KEY,
    headers: keys(count),
    body: '',
    ...more,
  });
  return { client, tarry: connect(httpUrl(client.broker)), message };
}

test('a message that takes too many steps to route is refused, over AMQP and HTTP', async () => {
  const { client, tarry, message } = await startMaze();
  const tooMany = /routing the message takes over the limit of 1000000 steps/;
  const publish = (count) => (channel) => {
    channel.publish('amq.topic', KEY, Buffer.from(''), keys(count));
    return channel.checkQueue('q');
  };
  expect(await client.refusal(publish(200))).toMatch(tooMany);
  await expect(tarry.schedule(message(200))).rejects.toMatchObject(limit(tooMany));
  await publish(50)(client.channel);
  expect(await client.drain('q')).toHaveLength(1);
});

test('one that comes to take too many is parked with the cause, and can be replayed', async () => {
  const client = await startAdmin();
  const tarry = connect(httpUrl(client.broker));
  await tarry.schedule({
    exchange: 'amq.topic',
    routingKey: KEY,
    headers: keys(200),
    body: 'x',
    delay: '1m',
    key: 'k',
  });
  const maze = `${'#.*.'.repeat(63)}#`;
  for (const pattern of [maze, '#']) await client.bind('q', 'amq.topic', pattern);
  await client.broker.advance(MINUTE);
  const detail = expect.stringContaining('limit of 1000000 steps');
  expect(await tarry.get({ key: 'k' })).toMatchObject({ state: 'parked', reason: 'no-route', detail });
  await client.channel.unbindQueue('q', 'amq.topic', maze);
  await tarry.reschedule({ key: 'k' }, { delay: 0 });
  await client.broker.idle();
  expect(await client.drain('q')).toEqual(['x']);
});

test('a batch and a transaction have a limit together', async () => {
  const { client, tarry, message } = await startMaze();
  const tooMany = /routing these messages takes over the limit of 10000000 steps/;
  await expect(tarry.scheduleBatch(Array(30).fill(message(50)))).rejects.toMatchObject(limit(tooMany));
  const channel = await client.openChannel();
  await call(channel, 'tx.select');
  for (const _ of range(30)) channel.publish('amq.topic', KEY, Buffer.from(''), keys(50));
  await expect(call(channel, 'tx.commit')).rejects.toThrow(tooMany);
  expect(await client.broker.counts()).toMatchObject({ scheduled: 0, ready: 0 });
});

test('a binding of a headers exchange costs only the headers that are tried', async () => {
  const client = await startAdmin();
  await client.queue('q');
  const others = Object.fromEntries(range(100).map((n) => [`h${n}`, 'x']));
  for (const tenant of range(3)) await client.channel.bindQueue('q', 'amq.headers', '', { a: tenant, ...others });
  const { mock } = spy(Forwarding.prototype, 'route');
  await connect(httpUrl(client.broker)).schedule({ exchange: 'amq.headers', body: '', delay: '1m' });
  expect(mock.results.at(-1).value.steps).toBeLessThan(101);
});

test('messages that are slow to route are spread over steps, when scheduled and when due', async () => {
  const { client } = await startMaze();
  const headers = Table.of({ CC: field.array(Array(50).fill(field.text(KEY))) });
  const content = { ...contentFor(KEY, ''), exchange: 'amq.topic', properties: Properties.of({ headers }) };
  const { mock } = spy(Forwarding.prototype, 'route');
  const { control } = client;
  await Promise.all(range(5).map(() => control.schedule([{ content, when: { delayMs: MINUTE } }])));
  await client.advance(MINUTE);
  expect(await client.counts()).toMatchObject({ ready: 5 });
  // Each attempt at a step has its own.
  expect(mostOfOne(mock.contexts)).toBe(2);
});

test('a change of policy is matched in slices', async () => {
  const client = await startAdmin({ cluster: false });
  await Promise.all(range(20).map((n) => client.queue(long(n))));
  const { admin } = client;
  await admin.putPolicy('low', { pattern: 'a{900}|1$', definition: { 'max-length': 1 } });
  const index = Object.getPrototypeOf(indexOf([]));
  const { groupFor } = index;
  const turns = [];
  let turn;
  spy(index, 'groupFor').mockImplementation(function (name) {
    turn ??= setImmediate(() => (turn = undefined));
    if (name.length > 200) turns.push(turn);
    return groupFor.call(this, name);
  });
  const holders = async () => (await client.admin.describe()).queues.map(({ policy }) => policy?.name).filter(Boolean);
  await admin.putPolicy('high', { pattern: 'a{900}|1\\d$', priority: 1, definition: { 'max-length': 2 } });
  expect((await holders()).sort()).toEqual([...Array(10).fill('high'), 'low']);
  await admin.deletePolicy('high');
  expect(await holders()).toEqual(['low', 'low']);
  expect(turns.length).toBeGreaterThanOrEqual(30);
  expect(mostOfOne(turns)).toBeLessThanOrEqual(2);
});

test('a heavy permission refuses a listing of many long names, and still serves single ones', async () => {
  const client = await startAdmin();
  await Promise.all(range(60).map((n) => client.queue(long(n))));
  await client.broker.addUser('heavy', { '/': '(a?){1000}\\d' }, ['management']);
  await client.broker.addUser('light', { '/': '^a{200}' }, ['management']);
  const as = (user) => connect(httpUrl(client.broker, `${user}:${user}`));
  const tooMany = /permission patterns of user 'heavy' take over the limit of 20000000 steps/;
  await expect(as('heavy').queues.list()).rejects.toMatchObject(limit(tooMany));
  await as('heavy').schedule({ queue: long(59), body: '' });
  expect(await as('light').queues.list()).toHaveLength(60);
});
